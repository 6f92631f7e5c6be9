#include "record/body.h"

#include "model/parse.h"

#define MAX_REASON_KEY (2 * KEY_OTHER - 1)
#define MAX_SITE_KEY (2 * CAUSE_UNSUPPORTED - 1)
#define ALL_EXTRAS (2 * WITH_MSR_RESULTS - 1)
#define MAX_BRANCH_PS (NS_PER_S * PS_PER_NS)

#define CODE_ANSWER(codec, field) CODE_UP_TO(codec, field, ANSWER_YES)

static void code_host(struct codec *codec, struct host_facts *host)
{
	CODE_NAME(codec, host->name);
	CODE_PHRASE(codec, host->kernel);
	CODE_PHRASE(codec, host->cpu_model);
	CODE_UP_TO(codec, host->isa, ISA_SVM);
	CODE_UP_TO(codec, host->cpus, INT32_MAX);
	CODE_FLAG(codec, host->in_pid_namespace);
	for (int bit = 0; bit < INHIBITS; bit++)
		CODE_PHRASE(codec, host->inhibit_names[bit]);
}

static void code_setup(struct codec *codec, struct host_setup *setup)
{
	enum answer *const switches[] = { &setup->ignore_msrs,
					  &setup->report_ignored_msrs,
					  &setup->nx_huge_pages,
					  &setup->tdp,
					  &setup->apicv,
					  &setup->preemption_timer,
					  &setup->nrips,
					  &setup->shadow_vmcs,
					  &setup->numa_balancing,
					  &setup->ksm,
					  &setup->split_lock_mitigate };
	bool *const offers[] = { &setup->has_tdp,          &setup->has_apicv,
				 &setup->has_x2avic,       &setup->has_preemption_timer,
				 &setup->has_nrips,        &setup->has_shadow_vmcs,
				 &setup->has_itlb_multihit };

	CODE(codec, setup->halt_poll_ns);
	for (size_t i = 0; i < COUNT_OF(switches); i++)
		CODE_ANSWER(codec, *switches[i]);
	for (size_t i = 0; i < COUNT_OF(offers); i++)
		CODE_FLAG(codec, *offers[i]);
	CODE(codec, setup->cpu_mhz);
}

static void code_dispatch(struct codec *codec, struct dispatch_facts *facts)
{
	struct routes *routes = &facts->routes;

	code_each(codec, route, routes->by_code) {
		CODE_UP_TO(codec, route->code, UINT32_MAX);
		CODE_REQUIRE_ORDER(codec, route, routes->by_code, code);
		CODE_UP_TO(codec, route->rung, UINT16_MAX);
		CODE_PHRASE(codec, route->handler);
	}
	CODE_UP_TO(codec, routes->branch, BRANCH_JUMP_THUNK);
	CODE_PHRASE(codec, routes->branch_function);
	CODE(codec, routes->branch_offset);
	CODE_ANSWER(codec, routes->walker_is_fenced);
	CODE_PHRASE(codec, facts->mitigation);
	CODE_FLAG(codec, facts->has_fast_path);
	CODE(codec, facts->probes);
	CODE_UP_TO(codec, facts->costs.table_ps, MAX_BRANCH_PS);
	CODE_UP_TO(codec, facts->costs.compare_ps, MAX_BRANCH_PS);
}

void code_context(struct codec *codec, struct context *context)
{
	code_host(codec, &context->host);
	code_setup(codec, &context->setup);
	CODE_PHRASE(codec, context->dispatch_problem);
	code_dispatch(codec, &context->dispatch);
	code_each(codec, item, context->inventory.items) {
		CODE_PHRASE(codec, item->name);
		code_require(codec, item == context->inventory.items.items ||
					    inventory_order(item - 1, item) < 0);
		CODE_PHRASE(codec, item->value);
	}
	CODE_FLAG(codec, context->has_chosen_vms);
}

/* Only the stretch from the first bucket that is in use to the last. */
static void code_histogram(struct codec *codec, struct histogram *histogram)
{
	struct histogram used = histogram_trimmed(histogram);
	size_t first = code_number(codec, used.first, BUCKETS);
	size_t length = code_number(codec, used.end - used.first, BUCKETS - first);

	if (codec->is_reading && length)
		used.counts = histogram_cover(histogram, first, first + length);
	for (size_t i = 0; used.counts && i < length; i++)
		CODE(codec, used.counts[i]);
}

static void code_tally(struct codec *codec, struct tally *tally)
{
	CODE(codec, tally->exits);
	CODE(codec, tally->timed);
	for (int part = 0; part < PARTS; part++)
		CODE(codec, tally->ns[part]);
	CODE(codec, tally->max_ns);
	code_histogram(codec, &tally->histogram);
}

static void code_probed(struct codec *codec, struct probe_counts *probed)
{
	for (int way = 0; way < WAYS; way++)
		CODE(codec, probed->exits[way]);
	CODE(codec, probed->cr_calls);
	CODE(codec, probed->cr_ns);
	CODE(codec, probed->walks);
}

static void code_sites(struct codec *codec, struct sites *sites)
{
	code_each(codec, row, sites->rows) {
		CODE_UP_TO(codec, row->site.key, MAX_SITE_KEY);
		code_require(codec, kind_of_traits(row->site.key) < CAUSE_KINDS);
		CODE(codec, row->site.operand);

		/* So that no RIP takes one byte. */
		uint64_t rip = code_number(codec, row->site.rip ^ NO_RIP, UINT64_MAX) ^ NO_RIP;

		if (codec->is_reading)
			row->site.rip = rip;
		CODE_REQUIRE_ORDER(codec, row, sites->rows, site);
		code_tally(codec, &row->tally);
	}
}

static void code_vcpu(struct codec *codec, struct vcpu *vcpu, unsigned extras)
{
	CODE_UP_TO(codec, vcpu->id, UINT32_MAX);
	CODE(codec, vcpu->guest_ns);
	CODE(codec, vcpu->cpu_ns);
	CODE(codec, vcpu->throttled_ns);
	CODE(codec, vcpu->quota_group);
	CODE(codec, vcpu->unfinished.age_ns);
	if (vcpu->unfinished.age_ns) {
		CODE_UP_TO(codec, vcpu->unfinished.key, MAX_REASON_KEY);
		CODE_UP_TO(codec, vcpu->unfinished.part, PARTS - 1);
		CODE_FLAG(codec, vcpu->unfinished.began_unseen);
	}
	code_each(codec, row, vcpu->rows) {
		CODE_UP_TO(codec, row->key, MAX_REASON_KEY);
		CODE_REQUIRE_ORDER(codec, row, vcpu->rows, key);
		code_tally(codec, &row->tally);
		if (extras & (WITH_PROBES | WITH_WALKS))
			code_probed(codec, &row->probed);
	}
	if (extras & WITH_CAUSES)
		code_sites(codec, &vcpu->sites);
}

static void code_identity(struct codec *codec, struct vm_identity *vm)
{
	CODE_NAME(codec, vm->name);
	CODE_NAME(codec, vm->display_name);
	CODE_NAME(codec, vm->tenant);
	CODE_PHRASE(codec, vm->uuid);
	CODE_PHRASE(codec, vm->id);
	CODE_PHRASE(codec, vm->vmm);
	CODE_PHRASE(codec, vm->platform);
	CODE_PHRASE(codec, vm->platform_id);
	CODE(codec, vm->config);
	CODE(codec, vm->pid);
	CODE(codec, vm->ordinal);
}

static void code_traits(struct codec *codec, struct vm_traits *traits, unsigned extras)
{
	CODE_FLAG(codec, traits->inhibits_known);
	CODE(codec, traits->apicv_inhibits);
	CODE_FLAG(codec, traits->uses_x2apic);
	CODE_FLAG(codec, traits->polls_by_itself);
	CODE_ANSWER(codec, traits->owns_cr0_wp);
	CODE_ANSWER(codec, traits->toggles_fb_clear);
	CODE_ANSWER(codec, traits->has_own_halt_poll);
	CODE(codec, traits->halt_poll_ns);
	CODE(codec, traits->quota_share);
	/* It gives away where the guest's kernel lies, and only places RIPs. */
	if (extras & WITH_RIPS)
		CODE(codec, traits->lstar);
}

static void code_vm(struct codec *codec, struct vm *vm, unsigned extras)
{
	CODE_UP_TO(codec, vm->serial, UINT32_MAX);
	code_identity(codec, &vm->identity);
	CODE_FLAG(codec, vm->ended);
	CODE(codec, vm->seen_until_ns);
	CODE(codec, vm->other_cpu_ns);
	CODE(codec, vm->start_up_cpu_ns);
	code_traits(codec, &vm->traits, extras);
	code_each(codec, vcpu, vm->vcpus) {
		code_vcpu(codec, vcpu, extras);
		CODE_REQUIRE_ORDER(codec, vcpu, vm->vcpus, id);
	}
}

void code_interval(struct codec *codec, struct snapshot *snapshot)
{
	CODE_FLAG(codec, snapshot->timed);
	CODE_UP_TO(codec, snapshot->extras, ALL_EXTRAS);
	CODE(codec, snapshot->host_idle_ns);
	for (size_t why = 0, count = code_number(codec, LOSSES, LOSSES); why < count; why++)
		CODE(codec, snapshot->lost[why]);
	CODE(codec, snapshot->unknown_waits);
	CODE(codec, snapshot->probe_misses);
	CODE(codec, snapshot->hook_ns);
	CODE(codec, snapshot->hook_samples);
	code_each(codec, vm, snapshot->vms) {
		code_vm(codec, vm, snapshot->extras);
		code_require(codec, vm->serial);
		CODE_REQUIRE_ORDER(codec, vm, snapshot->vms, serial);
	}
}
