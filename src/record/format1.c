#include "record/format1.h"

#define MAX_REASON_KEY ((1ULL << 35) - 1)
#define MAX_CAUSE_KEY ((1ULL << 49) - 1)
#define FIRST_FLAG_BIT 44 /* of a cause's key, whose kind of cause had four bits */
#define ALL_FEATURES 127
#define INHIBIT_NAMES 32

/* These macros read from the codec that is in scope. */
#define UP_TO(field, most) ((field) = read_up_to(codec, most))
#define NUMBER(field) UP_TO(field, UINT64_MAX >> (64 - 8 * sizeof(field)))
#define FLAG(field) UP_TO(field, 1)
#define TEXT(read, array) read(codec, array, sizeof(array))

#define read_each(item, vec, message)                                                              \
	for (size_t item##_left = read_count(codec); item##_left && !codec_failed(codec);          \
	     item##_left--)                                                                        \
		for (__auto_type(item) = vec_push(vec);                                            \
		     (item) && (message_set_unknown(&(message), item), true);                      \
		     codec_require(codec,                                                          \
				   (item) == (vec).items || (message).order((item)-1, item) < 0),  \
		    (item) = NULL)

static size_t read_count(struct codec *codec)
{
	size_t count = read_up_to(codec, UINT32_MAX);

	return codec_count_items(codec, count) ? count : 0;
}

static void read_numbers(struct codec *codec, uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = read_number(codec);
}

static void read_host(struct codec *codec, struct host_facts *host)
{
	TEXT(read_name, host->name);
	TEXT(read_phrase, host->kernel);
	TEXT(read_phrase, host->cpu_model);
	UP_TO(host->isa, LAST_ISA_OF_FORMAT_1);
	UP_TO(host->cpus, INT32_MAX);
	FLAG(host->in_pid_namespace);
	for (int bit = 0; bit < INHIBIT_NAMES; bit++)
		TEXT(read_phrase, host->inhibit_names[bit]);
}

static void read_setup(struct codec *codec, struct host_setup *setup)
{
	enum tristate *const switches[] = { &setup->ignore_msrs,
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

	NUMBER(setup->halt_poll_ns);
	for (size_t i = 0; i < COUNT_OF(switches); i++)
		UP_TO(*switches[i], TRISTATE_YES);
	for (size_t i = 0; i < COUNT_OF(offers); i++)
		FLAG(*offers[i]);
	NUMBER(setup->cpu_mhz);
}

static void read_dispatch(struct codec *codec, struct dispatch_facts *facts)
{
	struct routes *routes = &facts->routes;

	read_each(route, routes->by_code, route_message) {
		UP_TO(route->code, UINT32_MAX);
		UP_TO(route->rung, UINT16_MAX);
		TEXT(read_phrase, route->handler);
	}
	UP_TO(routes->branch, BRANCH_JUMP_THUNK);
	TEXT(read_phrase, routes->branch_function);
	NUMBER(routes->branch_offset);
	UP_TO(routes->walker_is_fenced, TRISTATE_YES);
	TEXT(read_phrase, facts->mitigation);
	FLAG(facts->has_fast_path);
	NUMBER(facts->probes);
	UP_TO(facts->costs.table_ps, MAX_BRANCH_PS);
	UP_TO(facts->costs.compare_ps, MAX_BRANCH_PS);
}

void format1_read_context(struct codec *codec, struct context *context)
{
	message_set_unknown(&context_message, context);
	read_host(codec, &context->host);
	read_setup(codec, &context->setup);
	TEXT(read_phrase, context->dispatch_problem);
	read_dispatch(codec, &context->dispatch);
	read_each(item, context->inventory.items, inventory_item_message) {
		TEXT(read_phrase, item->name);
		TEXT(read_phrase, item->value);
	}
	FLAG(context->has_chosen_vms);
}

static void read_tally(struct codec *codec, struct tally *tally)
{
	NUMBER(tally->exits);
	NUMBER(tally->timed);
	read_numbers(codec, tally->ns, FIRST_PARTS);
	NUMBER(tally->max_ns);
	read_histogram(codec, &tally->histogram);
}

static void read_cause(struct codec *codec, struct cause_key *cause)
{
	uint64_t key = read_up_to(codec, MAX_CAUSE_KEY);

	cause->key = key % (1ULL << FIRST_FLAG_BIT) | (key >> FIRST_FLAG_BIT) * CAUSE_READ;
	codec_require(codec, kind_of_flags(cause->key) <= CAUSE_APIC);
	NUMBER(cause->operand);
	cause->rip = read_number(codec) ^ NO_RIP;
}

/* Equal addresses give equal numbers. The random term leaves no trace of where the kernel lies. */
static uint64_t masked(uint64_t address, const struct address_mask *mask)
{
	return address ? 1 + ((address * (mask->factor | 1) + mask->term) >> 24) : 0;
}

static void read_vcpu(struct codec *codec, struct vcpu *vcpu, unsigned features,
		      const struct address_mask *mask)
{
	UP_TO(vcpu->id, UINT32_MAX);
	NUMBER(vcpu->guest_ns);
	NUMBER(vcpu->cpu_ns);
	NUMBER(vcpu->throttled_ns);
	vcpu->quota_group = masked(read_number(codec), mask);
	if (NUMBER(vcpu->unfinished.age_ns)) {
		UP_TO(vcpu->unfinished.key, MAX_REASON_KEY);
		UP_TO(vcpu->unfinished.part, FIRST_PARTS - 1);
		FLAG(vcpu->unfinished.began_unseen);
	}
	read_each(row, vcpu->rows, reason_message) {
		UP_TO(row->key, MAX_REASON_KEY);
		read_tally(codec, &row->tally);
		if (features & (WITH_PROBES | WITH_WALKS)) {
			for (int way = 0; way < FIRST_WAYS; way++)
				NUMBER(row->probed.exits[way]);
			NUMBER(row->probed.handler_calls);
			NUMBER(row->probed.handler_ns);
			NUMBER(row->probed.walks);
		}
	}
	if (!(features & WITH_CAUSES))
		return;
	read_each(row, vcpu->causes.rows, cause_message) {
		read_cause(codec, &row->cause);
		read_tally(codec, &row->tally);
	}
}

static void read_identity(struct codec *codec, struct vm_identity *vm)
{
	TEXT(read_name, vm->name);
	TEXT(read_name, vm->display_name);
	TEXT(read_name, vm->tenant);
	TEXT(read_phrase, vm->uuid);
	TEXT(read_phrase, vm->id);
	TEXT(read_phrase, vm->vmm);
	TEXT(read_phrase, vm->platform);
	TEXT(read_phrase, vm->platform_id);
	NUMBER(vm->config);
	NUMBER(vm->pid);
	NUMBER(vm->ordinal);
}

static void read_config(struct codec *codec, struct kvm_config *config, unsigned features)
{
	FLAG(config->inhibits_known);
	NUMBER(config->apicv_inhibits);
	FLAG(config->uses_x2apic);
	FLAG(config->polls_by_itself);
	UP_TO(config->owns_cr0_wp, TRISTATE_YES);
	UP_TO(config->toggles_fb_clear, TRISTATE_YES);
	UP_TO(config->has_own_halt_poll, TRISTATE_YES);
	NUMBER(config->halt_poll_ns);
	NUMBER(config->quota_share);
	if (features & WITH_RIPS)
		NUMBER(config->lstar);
}

void format1_read_interval(struct codec *codec, struct snapshot *snapshot,
			   const struct address_mask *mask)
{
	message_set_unknown(&interval_message, snapshot);
	FLAG(snapshot->timed);
	UP_TO(snapshot->features, ALL_FEATURES);
	NUMBER(snapshot->host_idle_ns);
	read_numbers(codec, snapshot->lost, read_up_to(codec, FIRST_LOSSES));
	NUMBER(snapshot->unknown_waits);
	NUMBER(snapshot->probe_misses);
	NUMBER(snapshot->hook_ns);
	NUMBER(snapshot->hook_samples);
	read_each(vm, snapshot->vms, vm_message) {
		codec_require(codec, UP_TO(vm->serial, UINT32_MAX));
		read_identity(codec, &vm->identity);
		FLAG(vm->ended);
		NUMBER(vm->seen_until_ns);
		NUMBER(vm->other_cpu_ns);
		NUMBER(vm->start_up_cpu_ns);
		read_config(codec, &vm->config, snapshot->features);
		read_each(vcpu, vm->vcpus, vcpu_message)
			read_vcpu(codec, vcpu, snapshot->features, mask);
	}
}
