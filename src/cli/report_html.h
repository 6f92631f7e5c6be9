#pragma once

#include "cli/options.h"

/* `report --format html`. Returns the exit status. */
int report_html(const struct options *options);
