#include "cli/report_html.h"

#include <err.h>

#include "cli/cli.h"

int report_html(const struct options *options)
{
	warnx("%s: HTML is not built yet", options->recording);
	return STATUS_FAILED;
}
