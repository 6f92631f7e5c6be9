#include "model/boot_options.h"

#include <stdio.h>
#include <string.h>

#include "model/vec.h"

struct word {
	const char *text;
	int length; /* 0 at the end of the line */
};

/* A backslash joins two lines. */
static struct word word_after(struct word last)
{
	const char *at = last.text + last.length, *end;
	bool quoted = false;

	while (*at == ' ' || *at == '\t' || *at == '\r' || !strncmp(at, "\\\n", 2))
		at += *at == '\\' ? 2 : 1;
	for (end = at; *end && *end != '\n' && strncmp(end, "\\\n", 2) != 0; end++) {
		if (!quoted && strchr(" \t\r", *end))
			break;
		quoted ^= *end == '"';
	}
	return (struct word){ at, (int)(end - at) };
}

static const char *next_line(const char *line)
{
	struct word word = { line, 0 };

	do
		word = word_after(word);
	while (word.length);
	return word.text + !!*word.text;
}

static bool is_word(struct word word, const char *wanted, size_t length)
{
	if ((size_t)word.length != length)
		return false;
	for (size_t i = 0; i < length; i++)
		if ((word.text[i] == '-' ? '_' : word.text[i]) != wanted[i])
			return false;
	return true;
}

/* A name without a value turns a switch on. */
static bool assigns(struct word word, const char *name, char value[TUNABLE_VALUE_SIZE])
{
	const char *equals = memchr(word.text, '=', word.length);
	int length = equals ? (int)(equals - word.text) : word.length;

	if (!is_word((struct word){ word.text, length }, name, strlen(name)))
		return false;
	snprintf(value, TUNABLE_VALUE_SIZE, "%.*s", equals ? word.length - length - 1 : 1,
		 equals ? equals + 1 : "Y");
	return true;
}

/* The module's word, if the line gives options to that of the name; else an empty one. */
static struct word module_of_line(const char *line, const char *name)
{
	struct word command = word_after((struct word){ line, 0 }), module = word_after(command);

	if (!is_word(command, "options", strlen("options")) ||
	    !is_word(module, name, strcspn(name, ".")))
		module.length = 0;
	return module;
}

static const char *bare(const char *name)
{
	return name + strcspn(name, ".") + 1;
}

bool modprobe_find(const char *text, const char *name, char value[TUNABLE_VALUE_SIZE])
{
	bool found = false;

	*value = '\0';
	for (const char *line = text; *line; line = next_line(line))
		for (struct word word = module_of_line(line, name); word.length;) {
			word = word_after(word);
			found |= assigns(word, bare(name), value);
		}
	return found;
}

bool cmdline_find(const char *text, const char *name, char value[TUNABLE_VALUE_SIZE])
{
	bool found = false;

	*value = '\0';
	for (struct word word = word_after((struct word){ text, 0 }); word.length;
	     word = word_after(word))
		found |= assigns(word, name, value);
	return found;
}

/* Someone may have added options to a line of ours, and those stay. */
static void copy_line_without(FILE *out, const char *line, const char *name)
{
	struct word module = module_of_line(line, name);
	char value[TUNABLE_VALUE_SIZE];
	bool any = false;

	if (!module.length) {
		int length = (int)(next_line(line) - line);

		fprintf(out, "%.*s%s", length, line, line[length - 1] == '\n' ? "" : "\n");
		return;
	}
	for (struct word word = word_after(module); word.length; word = word_after(word)) {
		if (assigns(word, bare(name), value))
			continue;
		if (!any)
			fprintf(out, "options %.*s", module.length, module.text);
		fprintf(out, " %.*s", word.length, word.text);
		any = true;
	}
	if (any)
		fputc('\n', out);
}

char *modprobe_with(const char *text, const char *name, const char *value)
{
	char *result = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&result, &size));

	for (const char *line = text; *line; line = next_line(line))
		copy_line_without(out, line, name);
	if (*value)
		fprintf(out, "options %.*s %s=%s\n", (int)strcspn(name, "."), name, bare(name),
			value);
	return allocated(fclose(out) ? NULL : result);
}
