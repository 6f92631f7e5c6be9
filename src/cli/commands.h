/* A list of subcommands: kvmlens's own, or those of tune. */
#pragma once

struct command {
	const char *name, *summary;
	int (*run)(int argc, char **argv);
};

struct commands {
	const char *title, *purpose, *notes;
	const struct command *all; /* the first is the default; the last has no name */
};

/* Runs the one that argv[1] names, or prints the help. Returns the exit status. */
int commands_run(const struct commands *commands, int argc, char **argv);
