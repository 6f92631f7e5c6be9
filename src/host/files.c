#include "host/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/vec.h"

char *read_file(const char *path, size_t limit, size_t *length)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	char *text = NULL;
	size_t size = 0;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode)) {
		ssize_t got;

		text = allocated(malloc(limit + 1));
		while (size < limit && (got = read(fd, text + size, limit - size)) > 0)
			size += got;
		text[size] = '\0';
	}
	close(fd);
	if (length)
		*length = size;
	return text;
}

bool is_same_file(const char *path, const char *other_path)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other_path, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

uint64_t own_namespace(const char *kind)
{
	char path[64];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
	return stat(path, &status) ? 0 : status.st_ino;
}

enum answer read_switch(const char *path)
{
	char *text = read_file(path, 16, NULL);
	enum answer answer = ANSWER_UNKNOWN;

	if (text && *text)
		answer = strchr("0Nn", *text) ? ANSWER_NO : ANSWER_YES;
	free(text);
	return answer;
}
