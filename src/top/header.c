/* The lines above the lists: the host, its totals, any stalls and losses, and where the user is. */
#include "output/remarks.h"
#include "top/screen.h"
#include "util/text.h"
#include "util/units.h"

static void write_untrusted(struct pen *pen, enum look look, const char *raw, int most)
{
	char *safe = text_for_terminal(raw), *fitted = text_fit(safe, most);

	pen_write(pen, look, "%s", fitted);
	free(fitted);
	free(safe);
}

static void draw_host(struct pen *pen, const struct top *top)
{
	const struct snapshot *snapshot = top->here.snapshot;
	const struct host_facts *host = &top->last.host;
	char span[64], facts[256];

	if (!top->last.duration_ns) {
		pen_write(pen, LOOK_STRONG, "kvmlens");
		return;
	}

	int span_width = snprintf(span, sizeof(span), "%s%s %s", top->paused ? "PAUSED  " : "",
				  snapshot == &top->last ? "last" : "total of",
				  say_duration(snapshot->duration_ns).text);

	snprintf(facts, sizeof(facts), "  %s  %u CPU%s  Linux %s", isa_of(host->isa)->module,
		 host->cpus, host->cpus == 1 ? "" : "s", host->kernel);
	pen_write(pen, LOOK_LABEL, "kvmlens ");
	write_untrusted(pen, LOOK_STRONG, host->name, COLS / 4);
	write_untrusted(pen, LOOK_PLAIN, facts, COLS - pen->x - span_width - 2);
	pen_pad(pen, LOOK_PLAIN, COLS - span_width);
	pen_write(pen, top->paused ? LOOK_ALERT : LOOK_PLAIN, "%s", span);
}

/* The exit hook times a sample of its own runs; the entry hook is taken to cost the same. */
static uint64_t hook_share(const struct top *top)
{
	const struct snapshot *last = &top->last, *totals = &top->totals;

	if (!totals->hook_samples)
		return UNKNOWN;
	return share_of(2 * snapshot_exits(last) * (totals->hook_ns / totals->hook_samples),
			last->duration_ns);
}

static void write_figure(struct pen *pen, const char *label, enum look look, struct phrase value,
			 const char *unit)
{
	if (pen->x + text_width(label) + text_width(value.text) + text_width(unit) > COLS) {
		pen->x = COLS;
		return;
	}
	pen_write(pen, LOOK_LABEL, "%s", label);
	pen_write(pen, look, "%s", value.text);
	pen_write(pen, LOOK_LABEL, "%s", unit);
}

static void draw_totals(struct pen *pen, const struct top *top)
{
	const struct report *host = top_host(top);
	uint64_t lost = snapshot_lost(&top->totals), hooks = hook_share(top);

	if (!top->last.duration_ns)
		return;
	write_figure(pen, "Exits ", LOOK_STRONG,
		     say_rate(column_cell(COLUMN_RATE, host, &host->total).number), "/s");
	if (!top->last.timed)
		write_figure(pen, "  Stall ", LOOK_STRONG, (struct phrase){ "?" },
			     " (counting only)");
	else if (host->total.wall_ns)
		write_figure(pen, "  Stall ", LOOK_STRONG,
			     say_share(column_cell(COLUMN_STALL_SHARE, host, &host->total).number),
			     " of vCPU time");
	write_figure(pen, "  Lost ", lost ? LOOK_ALERT : LOOK_STRONG, say_count(lost), "");
	if (top->playback.steps)
		return;
	write_figure(pen, "  Own CPU ", LOOK_STRONG, say_share(top->own_cpu_share), "");
	if (hooks != UNKNOWN)
		write_figure(pen, " + hooks ~", LOOK_STRONG, say_share(hooks), "");
}

static void draw_alerts(struct pen *pen, const struct top *top)
{
	const struct report *host = top_host(top);

	if (host->unfinished.count) {
		char *line = remark_unfinished(host, host->unfinished.items);

		write_untrusted(pen, LOOK_ALERT, line,
				COLS - (host->unfinished.count > 1 ? 12 : 0));
		if (host->unfinished.count > 1)
			pen_write(pen, LOOK_ALERT, " +%zu more", host->unfinished.count - 1);
		free(line);
		next_line(pen);
	}
	if (top_lacks_causes(top)) {
		pen_write(pen, LOOK_ALERT, "Causes are unknown: they were not recorded.");
		next_line(pen);
	}
	if (*top->warning) {
		write_untrusted(pen, LOOK_ALERT, top->warning, COLS);
		next_line(pen);
	}
	if (top->last.gaps % (1 << GAPS)) {
		write_untrusted(pen, LOOK_ALERT, gap_texts[__builtin_ctz(top->last.gaps)].meaning,
				COLS);
		next_line(pen);
	}
	for (int why = 0; why < SHOWN_LOSSES; why++)
		if (is_loss(top->totals.lost[why])) {
			pen_write(pen, LOOK_ALERT, "Lost: %s %s",
				  say_count(top->totals.lost[why]).text, loss_texts[why].meaning);
			next_line(pen);
			break;
		}
}

static void write_fact(struct pen *pen, const char *label, const char *value)
{
	if (*value && pen->x + text_width(label) + text_width(value) + 2 <= COLS) {
		pen_write(pen, LOOK_LABEL, "%s", label);
		write_untrusted(pen, LOOK_PLAIN, value, COLS - pen->x);
		pen->x += 2;
	}
}

static void draw_vm_facts(struct pen *pen, const struct report *report)
{
	const struct group *total = &report->total;
	const struct vm_identity *vm = &total->vm->identity;
	char pid[16];

	snprintf(pid, sizeof(pid), "%u", vm->pid);
	write_fact(pen, "pid ", pid);
	write_fact(pen, "CPU: vCPUs ",
		   say_share(column_cell(COLUMN_VCPU_CPU_SHARE, report, total).number).text);
	write_fact(pen, "other threads ",
		   say_share(column_cell(COLUMN_OTHER_CPU_SHARE, report, total).number).text);
	write_fact(pen, "VMM ", vm->vmm);
	write_fact(pen, "on ", vm->platform);
	next_line(pen);
	write_fact(pen, "tenant ", vm->tenant);
	write_fact(pen, "domain ", *vm->display_name ? vm->name : "");
	write_fact(pen, "UUID ", vm->uuid);

	const char *apicv_name = isa_of(report->snapshot->host.isa)->apicv_name;
	char *label = format_text("%s ", apicv_name ?: "");
	char *apicv = column_text(COLUMN_APICV, report, total);

	write_fact(pen, label, apicv_name ? apicv : "");
	free(label);
	free(apicv);
	if (pen->x)
		next_line(pen);
}

static void draw_path(struct pen *pen, struct top *top)
{
	static const char *const page_names[] = {
		[PAGE_DISPATCH] = "dispatch", [PAGE_ADVICE] = "advice", [PAGE_WHY] = "why"
	};
	const struct report *report = &top->here;
	struct group_key group_key = report->total.group_key;

	pen_write(pen, LOOK_LABEL, "host");
	if (report->total.vm) {
		char *name = column_text(COLUMN_KNOWN_AS, report, &report->total);

		pen_write(pen, LOOK_LABEL, " > ");
		write_untrusted(pen, LOOK_STRONG, name, COLS / 2);
		free(name);
	}
	if (group_key.vcpu != ANY) {
		pen_write(pen, LOOK_LABEL, " > ");
		pen_write(pen, LOOK_STRONG, "vCPU %lu", group_key.vcpu);
	}
	if (group_key.key != ANY) {
		pen_write(pen, LOOK_LABEL, " > ");
		pen_write(pen, LOOK_STRONG, "%s%s", report->total.reason.name,
			  report->total.reason.nested ? " (L2)" : "");
	}
	if (group_key.cause_flags != ANY) {
		char *cause = column_text(COLUMN_CAUSE_IN_FULL, report, &report->total);

		pen_write(pen, LOOK_LABEL, " > ");
		pen_write(pen, LOOK_STRONG, "%s", cause);
		free(cause);
	}
	if (top->page) {
		pen_write(pen, LOOK_LABEL, " > ");
		pen_write(pen, LOOK_STRONG, "%s", page_names[top->page]);
	}
	next_line(pen);
	if (report->total.vm && group_key.vcpu == ANY && is_whole(group_key) && !top->page)
		draw_vm_facts(pen, report);
}

void draw_header(struct pen *pen, struct top *top)
{
	draw_host(pen, top);
	next_line(pen);
	if (top->playback.steps)
		draw_playback(pen, top);
	draw_totals(pen, top);
	next_line(pen);
	draw_alerts(pen, top);
	if (top->page != PAGE_ADVICE)
		write_untrusted(pen, LOOK_STRONG, top->hint, COLS);
	next_line(pen);
	if (top->depth || top->page)
		draw_path(pen, top);
}
