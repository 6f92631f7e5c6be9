#include "cli/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/vec.h"

/* node_exporter runs as a user of its own, and reads whatever ends in .prom. */
#define MODE 0644
#define DRAFT_SUFFIX ".tmp-XXXXXX"

/* Closes the descriptor. */
static bool fill(int fd, const char *text, size_t length)
{
	FILE *file = allocated(fdopen(fd, "w"));
	bool written = !fchmod(fd, MODE) && fwrite(text, 1, length, file) == length;

	return !fclose(file) && written;
}

static const char *write_draft(const char *path, const char *text, size_t length, bool keep)
{
	struct stat status;

	/* Renaming would replace a device or a link, and not write to it. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		return "it is not a regular file";

	char *draft = format_text("%s" DRAFT_SUFFIX, path);
	int fd = mkostemp(draft, O_CLOEXEC);
	bool done = fd >= 0 && fill(fd, text, length) && !(keep && rename(draft, path));
	const char *problem = done ? NULL : strerror(errno);

	if (fd >= 0 && !(done && keep))
		unlink(draft);
	free(draft);
	return problem;
}

const char *textfile_check(const char *path)
{
	return write_draft(path, "", 0, false);
}

const char *textfile_replace(const char *path, const char *text, size_t length)
{
	return write_draft(path, text, length, true);
}
