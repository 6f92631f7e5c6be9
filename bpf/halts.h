/* What ended a halt, and whether the guest was waiting for a device that it had kicked. */
#pragma once

#include "culprit_rows.h"

/* Some kicks get no answer, such as those that only hand a device empty buffers. */
#define ANSWER_TIMEOUT_NS 5000000000ULL
/* A guest goes on kicking while it waits. A new kick takes the place only of one that is this old.
 */
#define STALE_KICK_NS 1000000000ULL
/* An interrupt that follows a kick of another doorbell so soon is that device's. */
#define PROMPT_ANSWER_NS 5000000ULL

/* The sample and the count go with the larger of the two parts. */
__noinline int blame_halts(struct culprit_table *table, const struct halt_time *time, __u64 kind,
			   __u64 sample_ns)
{
	struct culprit culprit = { .part = PART_POLL, .kind = kind };

	if (!time)
		return 0;

	bool slept = time->idle_ns > time->poll_ns;

	add_to_culprit(table, &culprit, time->poll_ns, slept ? 0 : time->count,
		       slept ? 0 : sample_ns);
	culprit.part = PART_IDLE;
	return add_to_culprit(table, &culprit, time->idle_ns, slept ? time->count : 0,
			      slept ? sample_ns : 0);
}

static __always_inline enum culprit_kind kind_of_end(__u64 end)
{
	return end == END_UNKNOWN ? CULPRIT_OTHER : CULPRIT_TIMER + end - END_TIMER;
}

/* The halts since a kick were a wait for the device only if the device has answered. */
__noinline int settle_kick(struct culprit_table *table)
{
	struct halt_time sum = { .count = 1 };

	if (!table)
		return 0;

	__u64 answered_at = table->answer.value, kicked_at = table->kicked_at;
	bool is_answered = answered_at > kicked_at && answered_at - kicked_at <= ANSWER_TIMEOUT_NS;

	for (int end = 0; end < HALT_ENDS; end++) {
		sum.poll_ns += table->since_kick[end].poll_ns;
		sum.idle_ns += table->since_kick[end].idle_ns;
		if (!is_answered && table->since_kick[end].count)
			blame_halts(table, &table->since_kick[end], kind_of_end(end), 0);
		table->since_kick[end] = (struct halt_time){ 0 };
	}
	if (is_answered && sum.poll_ns + sum.idle_ns)
		blame_halts(table, &sum, CULPRIT_IO_WAIT, answered_at - kicked_at);
	table->kicked_at = table->other_kick_at = table->answer.value = 0;
	return 0;
}

/* At the end of an exit in which the vCPU was halted. */
static __always_inline void explain_halt(struct culprit_table *table, const struct stats_head *head,
					 __u64 polled_ns, __u64 now)
{
	struct halt_time time = { 1, polled_ns, table->halted_ns };
	__u64 end = note_of(&table->interrupt, head) ?: note_of(&table->waker, head);

	table->halted_ns = 0;
	if (table->answer.value && !note_of(&table->answer, head))
		settle_kick(table);
	if (!table->kicked_at) {
		blame_halts(table, &time, kind_of_end(end), time.poll_ns + time.idle_ns);
		return;
	}

	struct halt_time *sum = &table->since_kick[at_most(end, HALT_ENDS - 1)];

	sum->count++;
	sum->poll_ns += time.poll_ns;
	sum->idle_ns += time.idle_ns;
	if (table->answer.value || now - table->kicked_at > ANSWER_TIMEOUT_NS)
		settle_kick(table);
}

/* vhost always waits on its doorbell, and only its struct vhost_poll has the queue just before. */
static __always_inline bool is_served_by_vhost(const char *device)
{
	const struct _ioeventfd *doorbell = NULL;

	if (!bpf_core_field_exists(doorbell->eventfd))
		return false;
	doorbell = (const void *)(device - offset_of(struct _ioeventfd, dev));

	const struct eventfd_ctx *eventfd = BPF_CORE_READ(doorbell, eventfd);
	const char *waiter = (const char *)BPF_CORE_READ(eventfd, wqh.head.next) -
			     offset_of(struct wait_queue_entry, entry);

	return read_word(waiter - sizeof(void *), false) ==
	       (__u64)eventfd + offset_of(struct eventfd_ctx, wqh);
}

SEC("fentry/ioeventfd_write")
int kvmlens_kick(const struct kvm_vcpu *const *arguments)
{
	const struct vcpu_stats *stats = stats_of_vcpu(arguments[0]);
	struct culprit_table *table = culprit_table_of(stats);
	__u64 doorbell = (__u64)arguments[2];

	if (!stats || !table || is_served_by_vhost((const char *)address_of(arguments[1])))
		return 0;

	__u32 tgid = stats->head.tgid;
	struct process_record *process = bpf_map_lookup_elem(&processes, &tgid);
	__u64 now = bpf_ktime_get_ns();

	if (table->kicked_at && (table->answer.value || now - table->kicked_at > STALE_KICK_NS))
		settle_kick(table);
	if (!table->kicked_at) {
		table->kicked_at = now;
		table->doorbell = doorbell;
	} else if (doorbell != table->doorbell) {
		table->other_kick_at = now;
	}
	if (process)
		process->last_kicker = stats->head.keys.id;
	return 0;
}

static __always_inline bool answer_kick_of(const struct vcpu_stats *stats)
{
	struct culprit_table *table = culprit_table_of(stats);

	if (!stats || !table || !table->kicked_at || table->answer.value)
		return false;

	__u64 now = bpf_ktime_get_ns();

	if (now - table->other_kick_at < PROMPT_ANSWER_NS)
		table->other_kick_at = 0;
	else
		leave_note(&table->answer, &stats->head, now);
	return true;
}

/* A device with one queue interrupts one vCPU, whichever has kicked it. */
static __always_inline void answer_kick(const struct vcpu_stats *target)
{
	__u32 tgid = target->head.tgid;
	const struct process_record *process =
		answer_kick_of(target) ? NULL : bpf_map_lookup_elem(&processes, &tgid);
	const struct vcpu_stats *kicker = process ? stats_at(process->last_kicker) : NULL;

	if (kicker && kicker->head.kvm == target->head.kvm)
		answer_kick_of(kicker);
}

/* vhost mostly serves the network, whose packets come unasked: they are no answer to a kick. */
static __always_inline bool is_vhost(const struct task_struct *task)
{
	return *(const __u64 *)task->comm << 16 >> 16 == VHOST_PREFIX;
}

static __always_inline int note_interrupt(const struct vcpu_stats *stats, enum halt_end end)
{
	struct culprit_table *table = culprit_table_of(stats);

	if (!stats || !table)
		return 0;
	if (!note_of(&table->interrupt, &stats->head))
		leave_note(&table->interrupt, &stats->head, end);
	if (end == END_DEVICE && !is_vhost(bpf_get_current_task_btf()))
		answer_kick(stats);
	return 0;
}

/* Runs in the thread that wakes a halted vCPU, for the interrupts that no hook has seen. */
__noinline int note_waker(const struct vcpu_stats *stats)
{
	struct culprit_table *table = culprit_table_of(stats);

	if (!stats || !table || note_of(&table->interrupt, &stats->head))
		return 0;

	enum halt_end end = pending_without_hook((const void *)stats->head.kvm);

	leave_note(&table->waker, &stats->head, end);
	if (end == END_DEVICE && !is_vhost(bpf_get_current_task_btf()))
		answer_kick_of(stats);
	return 0;
}
