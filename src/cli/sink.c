#include "cli/sink.h"

#include <err.h>

static bool checked(bool succeeded, const char *path)
{
	if (!succeeded)
		warn("cannot write %s", path ?: "the output");
	return succeeded;
}

FILE *sink_open(const char *path)
{
	FILE *sink = path ? fopen(path, "we") : stdout;

	checked(sink, path);
	return sink;
}

bool sink_flush(FILE *sink, const char *path)
{
	bool succeeded = checked(!fflush(sink) && !ferror(sink), path);

	clearerr(sink);
	return succeeded;
}

bool sink_close(FILE *sink, const char *path)
{
	bool flushed = sink_flush(sink, path);

	return (!path || checked(!fclose(sink), path)) && flushed;
}
