#include "tune/persist.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/files.h"
#include "model/boot_options.h"
#include "tune/writes.h"

/* modprobe reads only names that end in .conf. */
#define DRAFT_PATH PERSIST_PATH ".new"
#define HEADING "# Written by 'kvmlens tune'; 'kvmlens tune revert' takes its lines out again.\n"
#define MAX_FILE_SIZE 262144
#define ALL_FILES "{/etc,/run,/usr/local/lib,/lib}/modprobe.d/*.conf"

void persist_read(const char *name, char value[TUNABLE_VALUE_SIZE])
{
	char *text = read_file(PERSIST_PATH, MAX_FILE_SIZE, NULL);

	modprobe_find(text ?: "", name, value);
	free(text);
}

static bool replace_file(const char *text)
{
	if (!make_folder(PERSIST_FOLDER) || (unlink(DRAFT_PATH) && errno != ENOENT))
		return false;
	if (!strcmp(text, HEADING))
		return (!unlink(PERSIST_PATH) || errno == ENOENT) && sync_folder(PERSIST_FOLDER);

	int fd = open(DRAFT_PATH, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0)
		return false;

	bool replaced = !fchmod(fd, 0644) && write_durably(fd, text) &&
			!rename(DRAFT_PATH, PERSIST_PATH) && sync_folder(PERSIST_FOLDER);
	int error = errno;

	close(fd);
	if (!replaced)
		unlink(DRAFT_PATH);
	errno = error;
	return replaced;
}

bool persist_write(const struct persisted *values, size_t count, struct tune_problem *problem)
{
	size_t size = 0;
	char *text = read_file(PERSIST_PATH, MAX_FILE_SIZE, &size);

	if (text ? size == MAX_FILE_SIZE || strlen(text) != size : file_exists(PERSIST_PATH)) {
		free(text);
		return failed(problem, "cannot read " PERSIST_PATH " as text, so it is left alone");
	}
	text = text ?: allocated(strdup(HEADING));
	for (size_t i = 0; i < count; i++) {
		char *edited = modprobe_with(text, values[i].name, values[i].value);

		free(text);
		text = edited;
	}

	bool written = replace_file(text) || failed(problem, "cannot write " PERSIST_PATH ": %m");

	free(text);
	return written;
}

void persist_each_rival(const char *name,
			void (*found)(void *context, const char *name, const char *place,
				      const char *value),
			void *context)
{
	char value[TUNABLE_VALUE_SIZE], *text = read_file("/proc/cmdline", MAX_FILE_SIZE, NULL);
	glob_t files = { 0 };

	if (text && cmdline_find(text, name, value))
		found(context, name, "the kernel's command line", value);
	free(text);
	glob(ALL_FILES, GLOB_BRACE, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i];

		text = read_file(path, MAX_FILE_SIZE, NULL);
		if (text && strcmp(path, PERSIST_PATH) != 0 && modprobe_find(text, name, value))
			found(context, name, path, value);
		free(text);
	}
	globfree(&files);
}
