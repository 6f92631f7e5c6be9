/*
 * Puts kprobes on KVM's thunk sites. Each takes the kernel tens of milliseconds to set and to
 * remove, so one cheap link finds out which functions run at all, and keeps watching the rest.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "arch/x86/decoder/sites.h"
#include "arch/x86/dispatch/figures.h"
#include "collect/arch/x86/code.h"
#include "collect/probes.h"
#include "host/facts.h"
#include "util/parse.h"

#define SURVEY_NS (700 * NS_PER_MS)
#define REMOVERS 16
#define LOOK_GAP_NS (250 * NS_PER_MS)

/* The sites of one function. */
struct site_group {
	size_t first, next, end; /* those before next have been tried */
	bool is_wanted;
};

struct thunk_probes {
	site_list sites;
	VEC(struct site_group) groups;
	VEC(struct bpf_link *) links;
	size_t removed;
	uint64_t survey_ends;
};

/* A vCPU can stay in these for hours, so no call of them need be seen. */
static bool is_never_left(const struct symbol *function)
{
	return function_is(function, "kvm_vcpu_ioctl") ||
	       function_is(function, "kvm_arch_vcpu_ioctl_run") ||
	       function_is(function, "vcpu_run");
}

static void group_sites(struct thunk_probes *thunks)
{
	vec_each(site, thunks->sites) {
		size_t index = site - thunks->sites.items;

		if (!index || site->function != site[-1].function)
			*vec_push(thunks->groups) =
				(struct site_group){ index, index,
						     .is_wanted = !site->has_entry_hook ||
								  is_never_left(site->function) ||
								  thunks->groups.count >=
									  WATCHED_FUNCTIONS };
		thunks->groups.items[thunks->groups.count - 1].end = index + 1;
	}
}

/* Needs Linux 5.18 with CONFIG_FPROBE. */
static bool watch_functions(struct thunk_probes *thunks, struct kvmlens_bpf *bpf)
{
	static unsigned long addresses[WATCHED_FUNCTIONS];
	static __u64 cookies[WATCHED_FUNCTIONS];
	LIBBPF_OPTS(bpf_kprobe_multi_opts, options, .addrs = addresses, .cookies = cookies);

	memset(bpf->bss->function_states, FUNCTION_UNSEEN, sizeof(bpf->bss->function_states));
	vec_each(group, thunks->groups)
		if (!group->is_wanted) {
			addresses[options.cnt] =
				thunks->sites.items[group->first].function->address;
			cookies[options.cnt++] = group - thunks->groups.items;
		}

	struct bpf_link *link = options.cnt && bpf_program__fd(bpf->progs.kvmlens_function) >= 0
					? bpf_program__attach_kprobe_multi_opts(
						  bpf->progs.kvmlens_function, NULL, &options)
					: NULL;

	if (link)
		*vec_push(thunks->links) = link;
	return link;
}

static const char *look_for_sites(struct probes *probes, const struct programs *programs)
{
	enum branch_kind branch = branch_of(&probes->facts);
	struct live_code kernel;

	if (!probes_load_symbols(probes))
		return "/proc/kallsyms gives no addresses";
	open_code(&kernel, programs, &probes->symbols);

	const char *problem = find_sites(&kernel.code, isa_of(programs->plan.isa)->module,
					 branch == BRANCH_JUMP_THUNK || branch == BRANCH_UNKNOWN,
					 &probes->thunks->sites);

	close_code(&kernel);
	if (problem || !probes->thunks->sites.count)
		return problem;
	if (!host_runs_kprobes())
		return "kprobes or ftrace are switched off";
	return bpf_program__fd(programs->bpf->progs.kvmlens_thunk) < 0
		       ? "the kernel refused the program that counts them, which needs Linux 5.15"
		       : NULL;
}

void thunks_start(struct probes *probes, const struct programs *programs)
{
	struct thunk_probes *thunks = probes->thunks = allocated(calloc(1, sizeof(*thunks)));
	struct thunk_facts *facts = &probes->facts.thunks;
	const char *problem = look_for_sites(probes, programs);

	*facts = (struct thunk_facts){ .sites = thunks->sites.count };
	snprintf(facts->problem, sizeof(facts->problem), "%s", problem ?: "");
	if (problem)
		return;
	group_sites(thunks);
	if (watch_functions(thunks, programs->bpf))
		thunks->survey_ends = clock_ns(CLOCK_MONOTONIC) + SURVEY_NS;
	else
		vec_each(group, thunks->groups)
			group->is_wanted = true;
}

static void name_site(const struct site *site, char name[FUNCTION_NAME_SIZE])
{
	snprintf(name, FUNCTION_NAME_SIZE, "%.*s+%#lx", FUNCTION_NAME_SIZE - 12,
		 site->function->name, site->address - site->function->address);
}

static struct bpf_link *probe_at(struct kvmlens_bpf *bpf, uint64_t address, uint64_t cookie)
{
	LIBBPF_OPTS(bpf_kprobe_opts, options, .offset = address, .bpf_cookie = cookie);

	return bpf_program__attach_kprobe_opts(bpf->progs.kvmlens_thunk, NULL, &options);
}

/* The kernel refuses an address that is within an instruction. */
static void probe_site(struct probes *probes, struct kvmlens_bpf *bpf, size_t index)
{
	struct site *site = &probes->thunks->sites.items[index];
	struct thunk_facts *facts = &probes->facts.thunks;
	uint64_t cookie = index << SITE_SHIFT | site->target;
	struct bpf_link *link =
		site->may_have_prefix ? probe_at(bpf, site->address - 1, cookie) : NULL;

	if (link)
		site->address--;
	else if (!site->is_conditional)
		link = probe_at(bpf, site->address, cookie);
	if (link) {
		*vec_push(probes->thunks->links) = link;
		facts->probed++;
	} else if (facts->refused++ < COUNT_OF(facts->refused_sites)) {
		name_site(site, facts->refused_sites[facts->refused - 1]);
	}
}

uint64_t thunks_tend(struct probes *probes, struct kvmlens_bpf *bpf)
{
	struct thunk_probes *thunks = probes->thunks;
	struct thunk_facts *facts = &probes->facts.thunks;
	struct site_group *next = NULL;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	probes->sites_to_go = 0;
	vec_each(group, thunks->groups) {
		size_t index = group - thunks->groups.items;

		group->is_wanted =
			group->is_wanted || bpf->bss->function_states[index] == FUNCTION_SEEN;
		if (group->is_wanted && group->next < group->end) {
			next = next ?: group;
			probes->sites_to_go += group->end - group->next;
		}
	}
	if (now < thunks->survey_ends)
		return thunks->survey_ends;
	if (next) {
		size_t index = next - thunks->groups.items;

		probe_site(probes, bpf, next->next++);
		if (next->next == next->end && index < WATCHED_FUNCTIONS)
			bpf->bss->function_states[index] = FUNCTION_PROBED;
		return now;
	}
	if (facts->refused && !facts->probed)
		snprintf(facts->problem, sizeof(facts->problem), "the kernel refused every probe");
	probes->has_thunks_ready = true;
	probes->facts.probes |= *facts->problem ? 0 : PROBE_THUNKS;
	return now + LOOK_GAP_NS;
}

void probes_name_place(const struct probes *probes, const struct place_key *place,
		       struct code_key *key)
{
	const struct thunk_probes *thunks = probes->thunks;
	struct kernel_code kernel = { .symbols = &probes->symbols };

	if (place->owner.kind == CODE_MISSED && thunks && place->place < thunks->groups.count) {
		snprintf(key->place, sizeof(key->place), "%s",
			 thunks->sites.items[thunks->groups.items[place->place].first]
				 .function->name);
	} else if (place->owner.kind == CODE_THUNK && thunks &&
		   place->place < thunks->sites.count) {
		const struct symbol *target = called_function(&kernel, place->target);

		name_site(&thunks->sites.items[place->place], key->place);
		snprintf(key->target, sizeof(key->target), "%s",
			 target ? target->name : UNKNOWN_FUNCTION);
	}
}

static void *remove_probes(void *argument)
{
	struct thunk_probes *thunks = argument;

	for (size_t index; (index = __atomic_fetch_add(&thunks->removed, 1, __ATOMIC_RELAXED)) <
			   thunks->links.count;)
		bpf_link__destroy(thunks->links.items[index]);
	return NULL;
}

/* Each removal waits for RCU, and several threads can share a wait. */
void thunks_stop(struct probes *probes)
{
	struct thunk_probes *thunks = probes->thunks;
	pthread_t removers[REMOVERS];
	size_t started = 0;

	if (!thunks)
		return;
	while (started < MIN(REMOVERS, thunks->links.count) &&
	       !pthread_create(&removers[started], NULL, remove_probes, thunks))
		started++;
	remove_probes(thunks);
	while (started)
		pthread_join(removers[--started], NULL);
	vec_free(thunks->links);
	vec_free(thunks->groups);
	vec_free(thunks->sites);
	free(thunks);
	probes->thunks = NULL;
	probes->has_thunks_ready = false;
	probes->sites_to_go = 0;
}
