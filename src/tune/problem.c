#include "tune/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void problem_set(struct tune_problem *problem, bool is_usage, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem->text, sizeof(problem->text), format, arguments);
	va_end(arguments);
	problem->is_usage = is_usage;
}

void problem_add(struct tune_problem *problem, const char *format, ...)
{
	size_t used = strlen(problem->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem->text + used, sizeof(problem->text) - used, format, arguments);
	va_end(arguments);
}
