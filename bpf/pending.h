/* The pending exit: one that is counted only when its cause is known. */
#pragma once

#include "cause_table.h"
#include "compat.h"

/* What other hooks have seen of the pending exit. */
enum mark {
	MARK_MMIO_READ = 1 << 0,
	MARK_MMIO_WRITE = 1 << 1,
	MARK_MSR_UNSUPPORTED = 1 << 2,
	MARK_RIP = 1 << 3,
	MARK_PROBED = 1 << 4, /* every dispatch probe was in place for this exit */
	MARK_SLOW_PATH = 1 << 5,
	MARK_TABLE = 1 << 6,
	MARK_REFLECTED = 1 << 7,
	MARK_MMIO = MARK_MMIO_READ | MARK_MMIO_WRITE,
};

static __always_inline __u64 access_flag(bool is_write)
{
	return is_write ? CAUSE_WRITE : CAUSE_READ;
}

static __always_inline void set_cause(struct pending_exit *pending, enum cause_kind kind,
				      __u64 cause_flags, __u64 operand)
{
	pending->key = (pending->key & ~CAUSE_FLAGS) | flags_of_kind(kind) | cause_flags;
	pending->operand = operand;
}

static __always_inline void begin_pending(struct stats_head *head, __u64 key)
{
	head->pending.key = key;
	store_constant(head, pending.operand, 0);
	store_constant(head, pending.row, NO_ROW);
}

/* RIPs and probes come only with a close watch. Without one, the RIP stays as adopt() left it. */
static __always_inline void begin_close_watch(struct pending_exit *pending)
{
	pending->rip = NO_RIP;
	if (probing)
		pending->marks |= MARK_PROBED;
}

/* A preempted exit may not have reached its handler, and one that waits may be halfway through. */
static __always_inline bool cause_is_final(const struct pending_exit *pending,
					   enum vcpu_state state)
{
	return state == STATE_HALTED || state == STATE_AWAITS_PAGE ||
	       (state == STATE_BLOCKED && kind_of_flags(pending->key) == CAUSE_RAM);
}
