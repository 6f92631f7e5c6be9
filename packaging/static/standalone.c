/*
 * Only in the static binary. glibc and ncurses read files at run time, which a host may lack or
 * have in another version; the linker's --wrap sends those calls here.
 */
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WRAP(name) real_##name __asm__("__real_" #name), own_##name __asm__("__wrap_" #name)

/* glibc's own open(), with which it reads locales. */
int real_open(const char *path, int flags, mode_t mode) __asm__("__real___open_nocancel");
int own_open(const char *path, int flags, mode_t mode) __asm__("__wrap___open_nocancel");
typeof(setlocale) WRAP(setlocale);
typeof(newterm) WRAP(newterm);
void *own_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");

extern const char carried_locale[], carried_locale_end[], carried_terminfo[];

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Only the encoding matters to us, and any but these two would load a module of the host's. */
char *own_setlocale(int category, const char *name)
{
	if (name && !*name) {
		name = variable("LC_ALL") ?: variable("LC_CTYPE") ?: variable("LANG") ?: "C";
		name = strcasestr(name, "UTF-8") || strcasestr(name, "UTF8") ? "C.UTF-8" : "C";
	}
	return real_setlocale(category, name);
}

static int open_carried_locale(void)
{
	ssize_t size = carried_locale_end - carried_locale;
	int fd = memfd_create("LC_CTYPE", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, carried_locale, size, 0) != size) {
		close(fd);
		return -1;
	}
	return fd;
}

int own_open(const char *path, int flags, mode_t mode)
{
	if (!strcmp(basename(path), "LC_CTYPE"))
		return open_carried_locale();
	if (!strcmp(basename(path), "locale-archive")) {
		errno = ENOENT;
		return -1;
	}
	return real_open(path, flags, mode);
}

/* The text is "name entry name entry ...", with a NUL after each word and two at the end. */
static const char *carried_terminal(const char *wanted)
{
	for (const char *name = carried_terminfo, *entry; *name; name = strchr(entry, '\0') + 1) {
		entry = strchr(name, '\0') + 1;
		if (!strcmp(name, wanted))
			return entry;
	}
	return NULL;
}

/* ncurses takes a whole entry in place of a folder, but looks no further after one. */
SCREEN *own_newterm(const char *type, FILE *out, FILE *in)
{
	const char *entry = carried_terminal(type ?: variable("TERM") ?: "");

	if (!entry || variable("TERMINFO"))
		return real_newterm(type, out, in);
	setenv("TERMINFO", entry, true);

	SCREEN *screen = real_newterm(type, out, in);

	unsetenv("TERMINFO"); /* or a command that we run would inherit it */
	return screen;
}

/* On the Linux console ncurses loads libgpm, which would bring in the host's libc beside ours. */
void *own_dlopen(const char *path, int flags)
{
	(void)path, (void)flags;
	return NULL;
}
