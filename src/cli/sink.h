/* Where a subcommand's data goes: the file of -o, or else stdout. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Each says what went wrong, if anything did. */
FILE *sink_open(const char *path);
bool sink_flush(FILE *sink, const char *path);
bool sink_close(FILE *sink, const char *path);
