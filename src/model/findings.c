#include "model/findings.h"

#include <stdio.h>

const char *const severity_names[] = { "info", "medium", "high" };
const char *const where_names[] = { "host", "kernel", "vm-config", "guest" };

struct assignment finding_assignment(const struct finding *finding)
{
	struct assignment assignment;

	snprintf(assignment.text, sizeof(assignment.text), "%s=%s", finding->setting,
		 finding->value);
	return assignment;
}

const struct finding *advice_headline(const struct advice *advice)
{
	vec_each(finding, advice->findings)
		if (finding->severity > SEVERITY_INFO)
			return finding;
	return NULL;
}

void finding_free(struct finding *finding)
{
	free(finding->evidence);
	free(finding->action);
	free(finding->gain);
}

void advice_free(struct advice *advice)
{
	vec_each(finding, advice->findings)
		finding_free(finding);
	vec_free(advice->findings);
	vec_free(advice->checks);
	*advice = (struct advice){ 0 };
}
