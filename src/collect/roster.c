#include "collect/roster.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "host/files.h"
#include "host/vm_names.h"
#include "model/ledger.h"

#define MAX_ARGUMENT_BYTES (128 << 10)

/* Ids are reused, so the start time is part of it. An id has at most 22 bits. */
static uint64_t process_key(uint32_t tgid, uint64_t start)
{
	return (uint64_t)tgid << 42 ^ start;
}

static struct process *enroll(struct roster *roster, uint32_t tgid, uint64_t start)
{
	struct process *process = vec_get(roster->processes, process_key(tgid, start));

	process->tgid = tgid;
	process->start = start;
	return process;
}

struct process *roster_process(const struct roster *roster, const struct slot_head *head)
{
	return vec_find(roster->processes, process_key(head->tgid, head->process_start));
}

const struct roster_vm *roster_vm(const struct roster *roster, uint32_t tgid, uint64_t start,
				  uint64_t kvm)
{
	const struct process *process = vec_find(roster->processes, process_key(tgid, start));

	return process ? vec_find(process->vms, kvm) : NULL;
}

/* False if a later process has taken its id. */
static bool read_record(const struct roster *roster, const struct process *process,
			struct process_record *record)
{
	if (!bpf_map_lookup_elem(roster->processes_fd, &process->tgid, record) &&
	    record->start == process->start)
		return true;
	*record = (struct process_record){ .ended = true };
	return false;
}

/* What the hook captured is sure to be this process's. /proc has the rest, while it lives. */
static void read_arguments(struct vm_identity *vm, const struct process_record *record,
			   const struct process_event *event)
{
	size_t captured = event ? MIN(event->length, sizeof(event->args)) : 0, length = 0;
	char path[64], *whole = NULL;

	snprintf(path, sizeof(path), "/proc/%u/cmdline", record->visible_pid);
	if (!(event && event->complete) && record->visible_pid && !record->ended)
		whole = read_file(path, MAX_ARGUMENT_BYTES, &length);
	if (whole && length >= captured && (!event || !memcmp(whole, event->args, captured)))
		identify_by_arguments(vm, whole, length);
	else if (event)
		identify_by_arguments(vm, event->args, captured);
	free(whole);
}

static void name_process(struct roster *roster, struct process *process,
			 const struct process_event *event)
{
	struct vm_identity *vm = &process->identity;
	struct process_record record;

	read_record(roster, process, &record);
	read_arguments(vm, &record, event);
	identify_by_libvirt(vm);
	if (!*vm->name)
		snprintf(vm->name, sizeof(vm->name), "%.*s", COMM_SIZE,
			 *record.comm ? record.comm : "unknown");
	vm->pid = record.visible_pid ?: process->tgid;
	process->visible = record.visible_pid;
	process->named = true;
}

void roster_welcome(struct roster *roster, const struct process_event *event)
{
	struct process *process = enroll(roster, event->tgid, event->start);

	if (!process->named)
		name_process(roster, process, event);
}

bool roster_needs_baseline(const struct roster *roster, uint64_t horizon)
{
	vec_each(process, roster->processes)
		if (!process->was_read && process->start < horizon)
			return true;
	return false;
}

void roster_begin(struct roster *roster)
{
	vec_each(process, roster->processes)
		vec_each(vm, process->vms)
			vm->slots = vm->live_slots = 0;
}

void roster_note_slot(struct roster *roster, const struct slot_head *head, bool gone)
{
	struct roster_vm *vm =
		vec_get(enroll(roster, head->tgid, head->process_start)->vms, head->kvm);

	if (!vm->born || head->born < vm->born)
		vm->born = head->born;
	vm->died = MAX(vm->died, head->died);
	vm->slots++;
	vm->live_slots += !gone;
}

static bool id_is_taken(const struct roster *roster, const char *id, uint64_t since)
{
	vec_each(process, roster->processes)
		vec_each(vm, process->vms)
			if ((vm->live_slots || vm->died > since) && !strcmp(vm->identity.id, id))
				return true;
	return false;
}

static void name_vm(struct roster *roster, struct process *process, struct roster_vm *vm)
{
	struct vm_identity *identity = &vm->identity;
	uint64_t start_ms = process->start / NS_PER_MS;

	vm->serial = ++roster->last_serial;
	*identity = process->identity;
	identity->ordinal = process->vms_made++;
	if (*identity->uuid && !id_is_taken(roster, identity->uuid, vm->born))
		memcpy(identity->id, identity->uuid, UUID_SIZE);
	else if (!identity->ordinal)
		snprintf(identity->id, sizeof(identity->id), "%u-%lu", identity->pid, start_ms);
	else
		snprintf(identity->id, sizeof(identity->id), "%u-%lu-%u", identity->pid, start_ms,
			 identity->ordinal + 1);
}

/* A kernel that preempts hooks can skip the one that would have seen the last thread end. */
static bool is_gone(const struct process *process)
{
	return process->visible && !process->has_threads && kill((pid_t)process->identity.pid, 0) &&
	       errno == ESRCH;
}

void roster_look_up(struct roster *roster)
{
	vec_each(process, roster->processes) {
		struct process_record record;

		if (!process->named)
			name_process(roster, process, NULL);
		process->cpu_known = read_record(roster, process, &record) && process->visible;
		process->cpu_ns = record.exited_cpu_ns;
		process->ended = record.ended || is_gone(process);
		process->has_threads = false;
		vec_each(vm, process->vms)
			if (!vm->serial)
				name_vm(roster, process, vm);
	}
}

/* In their order. In that of their slots, each would move half of the others to make way. */
void roster_list_vms(const struct roster *roster, struct snapshot *snapshot)
{
	VEC(uint64_t) serials = { 0 };

	vec_each(process, roster->processes)
		vec_each(vm, process->vms)
			if (vm->slots)
				*vec_push(serials) = vm->serial;
	if (serials.count)
		qsort(serials.items, serials.count, sizeof(*serials.items), compare_one_word);
	vec_reserve(snapshot->vms, serials.count);
	vec_each(serial, serials)
		vec_get(snapshot->vms, *serial);
	vec_free(serials);
}

void roster_note_thread(struct roster *roster, const struct thread_sample *sample)
{
	struct process *process =
		vec_find(roster->processes, process_key(sample->tgid, sample->process_start));

	if (!process)
		return;
	process->has_threads = true;
	process->cpu_ns += sample->cpu_ns;
}

void roster_note_no_threads(struct roster *roster)
{
	vec_each(process, roster->processes)
		process->cpu_known = false;
}

static uint64_t take_other_cpu(struct process *process, uint64_t horizon)
{
	uint64_t total = process->cpu_ns - MIN(process->vcpu_cpu_ns, process->cpu_ns);
	bool predates = !process->has_baseline && process->start < horizon;

	process->was_read = true;
	process->has_baseline = process->cpu_known;
	if (!process->cpu_known || (predates && process->ended))
		return UNKNOWN;

	uint64_t news = ledger_advance(&process->reported_other_ns, total);

	return predates ? 0 : news;
}

/* VMs that share a process share its other threads too. The oldest is charged for them. */
static const struct roster_vm *oldest_vm(const struct process *process)
{
	const struct roster_vm *oldest = NULL;

	vec_each(vm, process->vms)
		if (vm->slots && (!oldest || vm->serial < oldest->serial))
			oldest = vm;
	return oldest;
}

/* A VM whose vCPU threads are all gone can get new ones, so the last such VM is remembered. */
static bool vm_stays(const struct roster_vm *vm, uint64_t last_death)
{
	return vm->live_slots || vm->died == last_death;
}

static bool process_stays(struct process *process, const struct roster *roster)
{
	struct process_record record;
	uint64_t last_death = 0;
	bool has_slots = false;

	vec_each(vm, process->vms) {
		has_slots |= vm->live_slots > 0;
		if (!vm->live_slots)
			last_death = MAX(last_death, vm->died);
	}
	vec_filter(process->vms, vm_stays, last_death);
	if (!process->ended || has_slots)
		return true;
	if (read_record(roster, process, &record))
		bpf_map_delete_elem(roster->processes_fd, &process->tgid);
	vec_free(process->vms);
	return false;
}

void roster_finish(struct roster *roster, struct snapshot *snapshot, uint64_t horizon)
{
	vec_each(process, roster->processes) {
		/* With no slot seen yet, its vCPUs' time cannot be told from the rest. */
		if (!process->vms_made && process->start >= horizon)
			continue;

		bool is_new = !process->was_read;
		uint64_t other_ns = take_other_cpu(process, horizon);
		const struct roster_vm *charged = oldest_vm(process);

		vec_each(known, process->vms) {
			if (!known->slots)
				continue;

			struct vm *vm = vec_get(snapshot->vms, known->serial);

			vm->identity = known->identity;
			vm->ended = !known->live_slots;
			vm->other_cpu_ns =
				add_known(vm->other_cpu_ns, known == charged ? other_ns : UNKNOWN);
			if (is_new && vm->other_cpu_ns != UNKNOWN)
				vm->start_up_cpu_ns = other_ns;
		}
	}
	vec_filter(roster->processes, process_stays, roster);
}

void roster_free(struct roster *roster)
{
	vec_each(process, roster->processes)
		vec_free(process->vms);
	vec_free(roster->processes);
}
