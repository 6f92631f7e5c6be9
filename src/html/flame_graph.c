#include "html/flame_graph.h"

#include <string.h>

#include "html/markup.h"
#include "html/page.h"
#include "util/text.h"
#include "util/units.h"

/* A frame with less than one part in this many is not drawn, which bounds the page's size. */
#define FINEST_PART 2000
#define WIDTH_STEPS 100000

struct line {
	char *text; /* VM;REASON;outer;...;leaf; */
	uint64_t ns;
};

struct graph {
	FILE *out;
	enum run_state state;
	uint64_t whole_ns, frames;
};

static int by_text(const void *left, const void *right)
{
	return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

static void open_frame(struct graph *graph, const char *name, uint64_t ns, uint64_t parent_ns,
		       const char *class)
{
	/* Widths are rounded down, or the last frame of a row could wrap. */
	uint64_t width = (unsigned __int128)ns * WIDTH_STEPS / parent_ns;
	char *id = format_text("%s-%lu", run_state_names[graph->state], graph->frames++);

	fprintf(graph->out,
		"<div class=\"frame\" id=\"%s\" style=\"--w:%.3f%%\"><a class=\"%s\" href=\"#%s\"",
		id, (double)width * 100 / WIDTH_STEPS, class, id);
	html(graph->out, " title=\"$: $$, $\"><bdi>$</bdi></a>", name,
	     graph->state == ON_CPU ? "about " : "", say_duration(ns).text,
	     say_share(share_of(ns, graph->whole_ns)).text, name);
	free(id);
}

static const char *class_of(const char *name, size_t depth)
{
	static const char *const shades[] = { "w0", "w1", "w2", "w3" };

	if (depth < 2)
		return "label";
	return strstr(name, "_kvmlens_") ? "own" : shades[strlen(name) % COUNT_OF(shades)];
}

/* The lines are sorted, and share their text up to the offset. */
// NOLINTNEXTLINE(misc-no-recursion): STACK_DEPTH bounds it
static void print_frames(struct graph *graph, const struct line *line, const struct line *end,
			 size_t offset, size_t depth, uint64_t parent_ns)
{
	for (const struct line *next = line; line < end; line = next) {
		const char *start = line->text + offset;
		size_t length = strcspn(start, ";");
		uint64_t ns = 0;

		for (; next < end && !strncmp(next->text + offset, start, length + 1); next++)
			ns += next->ns;
		if (!*start || !ns || ns < graph->whole_ns / FINEST_PART)
			continue;

		char *name = format_text("%.*s", (int)length, start);

		open_frame(graph, name, ns, parent_ns, class_of(name, depth));
		free(name);
		print_frames(graph, line, next, offset + length + 1, depth + 1, ns);
		fputs("</div>\n", graph->out);
	}
}

static void print_graph(FILE *out, const struct profile *profile, enum run_state state)
{
	struct graph graph = { out, state };
	VEC(struct line) lines = { 0 };

	vec_each(reason, profile->reasons) {
		char *label = profile_label(reason);

		vec_each(stack, reason->states[state].stacks)
			*vec_push(lines) = (struct line){
				format_text("%s;%s;", label, stack_text(profile, stack)), stack->ns
			};
		graph.whole_ns += reason->states[state].ns;
		free(label);
	}
	if (lines.count && graph.whole_ns) {
		html(out, "<section><h2>$ $</h2>\n",
		     state == ON_CPU ? "On a CPU for about" : "Asleep for",
		     say_duration(graph.whole_ns).text);
		qsort(lines.items, lines.count, sizeof(*lines.items), by_text);
		open_frame(&graph, "all", graph.whole_ns, graph.whole_ns, "label");
		print_frames(&graph, lines.items, lines.items + lines.count, 0, 0, graph.whole_ns);
		fputs("</div></section>\n", out);
	}
	vec_each(line, lines)
		free(line->text);
	vec_free(lines);
}

void html_print_flame_graphs(FILE *out, const struct profile *profile, const char *release)
{
	const struct snapshot *snapshot = profile->snapshot;
	locale_t before = uselocale(text_file_locale());
	char *remarks = profile_remarks(profile);

	html_print_head(out, "Stacks of KVM exits", snapshot);
	html(out,
	     "<body class=\"wide\">\n<header><h1>Stacks of KVM exits on <bdi>$</bdi></h1>\n<p>$ from $ &#183; Linux $ &#183; $</p>\n",
	     snapshot->host.name, say_duration(snapshot->duration_ns).text,
	     say_instant(snapshot->start_ns).text, snapshot->host.kernel,
	     isa_of(snapshot->host.isa)->module);
	for (char *rest = remarks, *line; (line = strsep(&rest, "\n")) && *line;)
		html(out, "<p class=\"aside\">$</p>\n", line);
	fputs("<p class=\"aside\">Each frame lies under its caller, and is as wide as its time. Click a frame to zoom in, and one above it to zoom out. Grey frames are kvmlens's own hooks.</p></header>\n<main>\n",
	      out);
	for (enum run_state state = 0; state < RUN_STATES; state++)
		print_graph(out, profile, state);
	html(out,
	     "</main>\n<footer><p class=\"aside\">Made by kvmlens $.</p></footer></body></html>\n",
	     release);
	free(remarks);
	uselocale(before);
}
