/* The hooks that only arm64 has. */
#pragma once

#include "halts.h"

/* Every interrupt that software makes pending passes here, and so does a line that falls. */
SEC("fentry/vgic_queue_irq_unlock")
int kvmlens_interrupt(const __u64 *arguments)
{
	const struct vgic_irq *irq = (const void *)arguments[1];
	__u32 number = BPF_CORE_READ(irq, intid);
	enum halt_end end = number < FIRST_PPI                        ? END_IPI
			    : number < FIRST_SPI && number != PMU_PPI ? END_TIMER
								      : END_DEVICE;

	if (!BPF_CORE_READ_BITFIELD_PROBED(irq, line_level) &&
	    !BPF_CORE_READ_BITFIELD_PROBED(irq, pending_latch))
		return 0;
	return note_interrupt(stats_of_vcpu(BPF_CORE_READ(irq, target_vcpu)), end);
}
