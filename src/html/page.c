#include "html/page.h"

#include <string.h>
#include <sys/param.h>

#include "html/markup.h"
#include "html/plot.h"
#include "output/remarks.h"
#include "util/text.h"

#define SETTINGS_SHOWN 300

/* style.css as a string. It must hold no < or &, so that the page stays well-formed XML. */
extern const char html_style[];
__asm__(".pushsection .rodata\n"
	".globl html_style\n"
	"html_style: .incbin \"src/html/style.css\"\n"
	".byte 0\n"
	".popsection");

void html_print_head(FILE *out, const char *title, const struct snapshot *snapshot)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\"/>\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n",
	      out);
	html(out, "<title>$ on $, ", title, snapshot->host.name);
	fprintf(out, "%.19sZ</title>\n<style>\n%s</style></head>\n",
		say_instant(snapshot->start_ns).text, html_style);
}

static void print_filter(FILE *out, const struct filter *filter)
{
	if (!filter->vms.count && !filter->vcpus.count && !filter->reasons.count)
		return;
	fputs("<p class=\"notice\">This shows only:", out);
	vec_each(vm, filter->vms)
		html(out, " <code>--vm $</code>", *vm);
	vec_each(reason, filter->reasons)
		html(out, " <code>--reason $</code>", *reason);
	for (size_t first = 0, last; first < filter->vcpus.count; first = last + 1) {
		const uint64_t *ids = filter->vcpus.items;

		for (last = first;
		     last + 1 < filter->vcpus.count && ids[last + 1] == ids[last] + 1;)
			last++;
		fprintf(out, " <code>--vcpu %lu", ids[first]);
		if (last > first)
			fprintf(out, "-%lu", ids[last]);
		fputs("</code>", out);
	}
	fputs("</p>\n", out);
}

static void print_notices(FILE *out, const struct html_page *page)
{
	if (page->is_damaged)
		fputs("<p class=\"notice\">The recording is damaged after the part that is shown.</p>\n",
		      out);
	else if (page->is_cut)
		fputs("<p class=\"notice\">The recording was cut short, or was still being written. Only its whole intervals count.</p>\n",
		      out);
	if (page->timeline->clock.count) {
		char *steps = clock_steps_text(&page->timeline->clock);

		html(out,
		     "<p class=\"notice\">The wall clock $. The charts show the time that passed.</p>\n",
		     steps);
		free(steps);
	}
	if (page->snapshot->has_chosen_vms)
		fputs("<p class=\"notice\">Only the VMs that <code>--vm</code> chose were recorded.</p>\n",
		      out);
	if (snapshot_lost(page->snapshot))
		fputs("<p class=\"notice\">Some exits were <a href=\"#losses\">lost</a>, so the figures are incomplete.</p>\n",
		      out);
	if (page->timeline->stalls.count)
		html(out,
		     "<p class=\"notice\">An exit of VM <b><bdi>$</bdi></b> <a href=\"#unfinished\">stalled</a> for $ $.</p>\n",
		     page->timeline->stalls.items->vm,
		     page->timeline->stalls.items->exit.began_unseen ? "about" : "at least",
		     say_duration(page->timeline->stalls.items->exit.age_ns).text);
	print_filter(out, page->filter);
}

static void print_header(FILE *out, const struct html_page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	uint64_t end_ns = page->timeline->clock.end_ns;
	struct phrase start = say_instant(snapshot->start_ns), end = say_instant(end_ns);
	size_t intervals = page->timeline->intervals;

	html(out, "<header><h1>KVM exits on <bdi>$</bdi></h1>\n<p>$ from ", snapshot->host.name,
	     say_duration(snapshot->duration_ns).text);
	fprintf(out, "%.10s %s to ", start.text, say_clock(snapshot->start_ns, false).text);
	if (strncmp(start.text, end.text, DATE_LENGTH) != 0)
		fprintf(out, "%.10s ", end.text);
	fprintf(out, "%s UTC, in %s", say_clock(end_ns, false).text, say_count(intervals).text);
	if (intervals < page->recorded_intervals)
		fprintf(out, " of the recording's %s", say_count(page->recorded_intervals).text);
	html(out,
	     " interval$</p>\n<p class=\"aside\">Linux $ &#183; $ &#183; $ &#183; $ CPU$</p>\n",
	     page->recorded_intervals == 1 ? "" : "s", snapshot->host.kernel,
	     isa_of(snapshot->host.isa)->module, snapshot->host.cpu_model,
	     say_count(snapshot->host.cpus).text, snapshot->host.cpus == 1 ? "" : "s");
	print_notices(out, page);
	fputs("</header>\n", out);
}

static void print_totals(FILE *out, const struct report *vms)
{
	static const struct {
		enum column_id column;
		const char *label;
	} tiles[] = {
		{ COLUMN_EXITS, "exits" },
		{ COLUMN_RATE, "exits a second" },
		{ COLUMN_STALL_SHARE, "of vCPU time stalled" },
		{ COLUMN_P50, "median stall" },
		{ COLUMN_P99, "99th percentile" },
		{ COLUMN_MAX, "longest finished stall" },
	};

	html(out, "<ul class=\"totals\"><li><b>$</b> VM$, $ vCPU$</li>",
	     say_count(vms->groups.count).text, vms->groups.count == 1 ? "" : "s",
	     say_count(vms->total.vcpus).text, vms->total.vcpus == 1 ? "" : "s");
	for (size_t i = 0; i < COUNT_OF(tiles); i++) {
		char *text = column_text(tiles[i].column, vms, &vms->total);

		if (vms->snapshot->timed || !columns[tiles[i].column].needs_timing)
			html(out, "<li><b>$</b> $</li>", text, tiles[i].label);
		free(text);
	}
	if (!vms->snapshot->timed)
		fputs("<li><b>unknown</b> times: only counts were recorded</li>", out);
	fputs("</ul>\n", out);
}

static void print_settings(FILE *out, const struct inventory *inventory)
{
	size_t shown = MIN(inventory->items.count, SETTINGS_SHOWN);

	if (!shown)
		return;
	fputs("<details id=\"settings\"><summary>The host's microcode, mitigations and settings at the end</summary><dl>\n",
	      out);
	for (size_t i = 0; i < shown; i++)
		html(out, "<dt>$</dt><dd>$</dd>\n", inventory->items.items[i].name,
		     inventory->items.items[i].value);
	fputs("</dl>", out);
	if (shown < inventory->items.count)
		fprintf(out, "<p class=\"aside\">And %zu more.</p>",
			inventory->items.count - shown);
	fputs("</details>\n", out);
}

static void print_glossary(FILE *out)
{
	fputs("<details><summary>How to read this page</summary>\n"
	      "<p>An exit lasts until its vCPU enters the guest again. <b>Stall</b> is time that the guest wanted and did not get; STALL% is its share of the time of the row's vCPUs. Rates and CPU% are over the whole span, and 100% is one CPU. Percentiles are of single exits' stall, and within 12.5%. ? is unknown, and - does not apply. The cause 'other' has the exits that found no row of their own.</p><dl>\n",
	      out);
	for (int part = 0; part < PARTS; part++)
		html(out, "<dt><i class=\"$\"></i>$</dt><dd>The vCPU is $.$</dd>\n",
		     parts[part].name, parts[part].name, parts[part].meaning,
		     part < STALL_PARTS ? " This is stall." : "");
	fputs("<dt><i class=\"guest\"></i>guest</dt><dd>The vCPU runs the guest. The hardware's world switch and the mitigation work around it count here too.</dd></dl></details>\n",
	      out);
}

/* The page goes to other people, who have no use for the name of the folder. */
static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : strcmp(path, "-") != 0 ? path : "stdin";
}

void html_print_page(FILE *out, const struct html_page *page)
{
	locale_t before = uselocale(text_file_locale());
	struct report vms;

	report_build(&vms, page->snapshot, page->filter, WHOLE_HOST, BY_VM);
	order_report(&vms, page->order);
	html_print_head(out, "KVM exits", page->snapshot);
	fputs("<body>\n", out);
	print_header(out, page);
	fputs("<main>\n", out);
	if (vms.groups.count) {
		print_totals(out, &vms);
		html_print_why(out, page);
		html_print_findings(out, page);
		html_print_charts(out, page);
		html_print_tables(out, page, &vms);
	} else {
		html(out, "<section><h2>VMs</h2><p>$</p></section>\n",
		     page->snapshot->vms.count ? remark_empty(&vms)
					       : "No VM was seen in this time.");
	}
	html_print_stalls_and_losses(out, page);
	fputs("</main>\n<footer>\n", out);
	print_settings(out, page->inventory);
	print_glossary(out);
	html(out, "<p class=\"aside\">Made by kvmlens $ from <bdi>$</bdi>.</p>\n", page->release,
	     base_name(page->file));
	fputs("</footer></body></html>\n", out);
	report_free(&vms);
	uselocale(before);
}
