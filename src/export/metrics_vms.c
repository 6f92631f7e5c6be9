#include "export/metrics_vms.h"

/* No device answers much sooner, and each bound costs a series for each VM. */
#define LEAST_IO_WAIT_NS (1 << 16)

struct subject {
	struct exposition *exposition;
	const struct totals *totals;
	const struct vm_totals *vm;
	const char *labels;
	bool is_time; /* the family needs the timing hooks, and shows time in place of exits */
};

static struct sample begin(const struct subject *subject, const char *label, const char *word)
{
	struct sample sample = sample_begin(subject->exposition, "", subject->labels);

	sample_label(&sample, label, word);
	return sample;
}

static struct sample begin_reason(const struct subject *subject, uint64_t key)
{
	return begin(subject, "reason", vec_find(subject->totals->reasons, key)->reason.name);
}

static void end_with(const struct subject *subject, struct sample sample, struct counters counters)
{
	if (subject->is_time)
		sample_seconds(sample, counters.stall_ns);
	else
		sample_count(sample, counters.exits);
}

static void print_seconds(const struct subject *subject, const char *label, const char *word,
			  uint64_t ns)
{
	if (ns != UNKNOWN)
		sample_seconds(begin(subject, label, word), ns);
}

static void print_info(const struct subject *subject)
{
	const struct vm_identity *vm = &subject->vm->identity;
	char *labels = format_text("%s,pid=\"%u\"", subject->labels, vm->pid);

	labels_add(&labels, "vmm", vm->vmm);
	labels_add(&labels, "uuid", vm->uuid);
	labels_add(&labels, "display_name", vm->display_name);
	labels_add(&labels, "tenant", vm->tenant);
	labels_add(&labels, "platform", vm->platform);
	labels_add(&labels, "platform_id", vm->platform_id);

	sample_count(sample_begin(subject->exposition, "", labels), 1);
	free(labels);
}

static void print_running(const struct subject *subject)
{
	sample_count(begin(subject, NULL, NULL), !subject->vm->ended);
}

static void print_reasons(const struct subject *subject)
{
	vec_each(row, subject->vm->reasons)
		if (subject->is_time || is_an_exit(row->key))
			end_with(subject, begin_reason(subject, row->key), row->counters);
}

static void print_parts(const struct subject *subject)
{
	print_seconds(subject, "part", "guest", subject->vm->guest_ns);
	for (int part = 0; part < PARTS; part++)
		print_seconds(subject, "part", parts[part].name, subject->vm->ns[part]);
}

static void print_culprits(const struct subject *subject)
{
	for (enum part part = 0; subject->totals->has_culprits && part < PARTS; part++)
		for (enum culprit_kind kind = 0; kind < CULPRIT_KINDS; kind++) {
			uint64_t ns = subject->vm->culprits.ns[part][kind];

			if (!ns)
				continue;

			struct sample sample = begin(subject, "part", parts[part].name);

			sample_label(&sample, "kind", culprit_kinds[kind].name);
			sample_seconds(sample, ns);
		}
}

/* The hooks add up only the time that the guest was halted, which is not the sum of these. */
static void print_io_waits(const struct subject *subject)
{
	const struct tally *waits = &subject->vm->culprits.io_waits;

	if (subject->totals->has_culprits && waits->timed)
		histogram_print(subject->exposition, subject->labels, waits, LEAST_IO_WAIT_NS,
				UNKNOWN);
}

static void print_cpu(const struct subject *subject)
{
	print_seconds(subject, "threads", "vcpu", subject->vm->vcpu_cpu_ns);
	print_seconds(subject, "threads", "other", subject->vm->other_cpu_ns);
}

static void print_thunk_hits(const struct subject *subject)
{
	vec_each(row, subject->vm->reasons)
		if (row->counters.exits && row->thunk_hits != UNKNOWN)
			sample_count(begin_reason(subject, row->key), row->thunk_hits);
}

static void print_findings(const struct subject *subject)
{
	vec_each(finding, subject->vm->findings) {
		struct sample sample = begin(subject, "id", finding->id);

		sample_label(&sample, "severity", severity_names[finding->severity]);
		sample_count(sample, 1);
	}
}

static void print_closer_look(const struct subject *subject)
{
	if (subject->vm->needs_closer_look)
		sample_count(begin(subject, NULL, NULL), 1);
}

static void print_vcpus(const struct subject *subject)
{
	vec_each(row, subject->vm->vcpus) {
		char id[24] = "other";

		if (row->id != OTHER_VCPU)
			snprintf(id, sizeof(id), "%lu", row->id);

		end_with(subject, begin(subject, "vcpu", id), row->counters);
	}
}

static void label_cause(struct sample *sample, enum isa_id isa, struct cause_key cause)
{
	struct cause_text text = describe_cause(isa, cause.key, cause.operand);

	/* Three kinds of hypercall share their numbers, and a series must be unique. */
	sample_label(sample, "cause_kind", text.unique_kind);
	sample_label(sample, "cause", kind_of_flags(cause.key) == CAUSE_MMIO ? "mmio" : text.cause);
	sample_label(sample, "access", text.access);
}

static void print_causes(const struct subject *subject)
{
	vec_each(row, subject->vm->causes) {
		struct sample sample = begin_reason(subject, reason_key(row->cause));

		label_cause(&sample, subject->totals->host.isa, row->cause);
		end_with(subject, sample, row->counters);
	}
}

/* clang-format off */
static const struct {
	struct family family;
	void (*print)(const struct subject *subject);
	bool is_time;
} families[] = {
	{ { "kvmlens_vm_info", "gauge", "What is known of a VM, to join on." }, print_info, false },
	{ { "kvmlens_vm_running", "gauge", "0 while an ended VM's last counts are shown." },
	  print_running, false },
	{ { "kvmlens_exits_total", "counter", "Exits begun." }, print_reasons, false },
	{ { "kvmlens_stall_seconds_total", "counter", "Time that the guest wanted and did not get." },
	  print_reasons, true },
	{ { "kvmlens_vcpu_seconds_total", "counter", "All of the vCPUs' time, in parts that do not overlap." },
	  print_parts, true },
	{ { "kvmlens_why_seconds_total", "counter", "Each part of the vCPUs' time, by the kind of its culprit." },
	  print_culprits, true },
	{ { "kvmlens_io_wait_duration_seconds", "histogram", "From a kick to the interrupt that ended the guest's halt. Inferred." },
	  print_io_waits, true },
	{ { "kvmlens_cpu_seconds_total", "counter", "Host CPU that the VM's threads used." },
	  print_cpu, false },
	{ { "kvmlens_thunk_hits_total", "counter", "Exits that reached their handler through an indirect thunk. Only the dispatch branch is counted." },
	  print_thunk_hits, false },
	{ { "kvmlens_finding", "gauge", "What kvmlens advise says of the last window." },
	  print_findings, false },
	{ { "kvmlens_needs_closer_look", "gauge", "The VM whose exits are most worth watching with --causes." },
	  print_closer_look, false },
	{ { "kvmlens_vcpu_exits_total", "counter", "Exits begun, by vCPU." }, print_vcpus, false },
	{ { "kvmlens_vcpu_stall_seconds_total", "counter", "Stall, by vCPU." }, print_vcpus, true },
	{ { "kvmlens_cause_exits_total", "counter", "Exits begun, by cause." }, print_causes, false },
	{ { "kvmlens_cause_stall_seconds_total", "counter", "Stall, by cause." }, print_causes, true },
};
/* clang-format on */

void metrics_print_vms(struct exposition *exposition, const struct totals *totals)
{
	size_t count = totals->vms.count;
	char **labels = allocated(calloc(count + 1, sizeof(*labels)));

	for (size_t vm = 0; vm < count; vm++) {
		labels_add(&labels[vm], "vm", totals->vms.items[vm].identity.name);
		labels_add(&labels[vm], "vm_id", totals->vms.items[vm].identity.id);
	}
	for (size_t i = 0; i < COUNT_OF(families); i++) {
		exposition->family = &families[i].family;
		for (size_t vm = 0; vm < count && (totals->timed || !families[i].is_time); vm++)
			families[i].print(&(struct subject){ exposition, totals,
							     &totals->vms.items[vm], labels[vm],
							     families[i].is_time });
	}
	for (size_t vm = 0; vm < count; vm++)
		free(labels[vm]);
	free(labels);
}
