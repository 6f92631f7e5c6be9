#include "arch/arm64/isa.h"
#include "made_up_advice.h"

#define IN_GIC(frame, address) ((uint64_t)(frame) << GIC_FRAME_SHIFT | (address))
#define ICC_SGI1R SYSREG(3, 0, 12, 11, 5)
#define CTR SYSREG(3, 3, 0, 0, 1)
#define PMCCNTR SYSREG(3, 3, 9, 13, 0)

TEST(each_kind_has_its_text)
{
	static const struct {
		enum cause_kind kind;
		uint64_t operand;
		const char *text;
	} cases[] = {
		{ CAUSE_SYSREG, ICC_SGI1R, "sysreg|S3_0_C12_C11_5|ICC_SGI1R_EL1" },
		{ CAUSE_SYSREG, SYSREG(3, 3, 14, 9, 2), "sysreg|S3_3_C14_C9_2|PMEVCNTR10_EL0" },
		{ CAUSE_SYSREG, SYSREG(2, 0, 0, 13, 7), "sysreg|S2_0_C0_C13_7|DBGWCR13_EL1" },
		{ CAUSE_SYSREG, SYSREG(3, 7, 15, 15, 7), "sysreg|S3_7_C15_C15_7|" },
		{ CAUSE_SMCCC_CALL, 0x84000003, "hypercall|0x84000003|PSCI_CPU_ON" },
		{ CAUSE_SMCCC_CALL, 0xc4000003, "hypercall|0xc4000003|PSCI_CPU_ON" },
		{ CAUSE_WAIT, 0, "wait|wfi|" },
		{ CAUSE_WAIT, 1, "wait|wfe|" },
		{ CAUSE_MMIO, 0x9000018, "mmio|0x9000018|PL011 (if virt) flags" },
		{ CAUSE_MMIO, 0xfed000f0, "mmio|0xfed000f0|" },
		{ CAUSE_MMIO, IN_GIC(GIC_DISTRIBUTOR, 0x8000104),
		  "mmio|0x8000104|GICD_ISENABLER1" },
		{ CAUSE_MMIO, IN_GIC(GIC_DISTRIBUTOR, 0x8006108), "mmio|0x8006108|GICD_IROUTER33" },
		{ CAUSE_MMIO, IN_GIC(GIC_DISTRIBUTOR, 0x800c000), "mmio|0x800c000|GICD" },
		{ CAUSE_MMIO, IN_GIC(GIC_REDISTRIBUTOR, 0x80c0014), "mmio|0x80c0014|GICR_WAKER" },
		{ CAUSE_MMIO, IN_GIC(GICV2_DISTRIBUTOR, 0x2c001f00), "mmio|0x2c001f00|GICD_SGIR" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct cause_text text =
			describe_cause(ISA_ARM64, flags_of_kind(cases[i].kind), cases[i].operand);
		char joined[256];

		snprintf(joined, sizeof(joined), "%s|%s|%s", text.kind, text.cause, text.name);
		assert_string_equal(joined, cases[i].text);
	}
}

TEST(any_operand_of_a_recording_has_a_text)
{
	for (int round = 0; round < 20000; round++) {
		enum cause_kind kind = random_below(CAUSE_KINDS);
		uint64_t operand = random_magnitude(60) | IN_GIC(random_below(16), 0);
		struct cause_text text = describe_cause(ISA_ARM64, flags_of_kind(kind), operand);

		assert_true(!text.kind || text.cause[0]);
		assert_in_range(arm64_tag_of(kind, operand), TAG_NONE, TAG_BOOT);
	}
}

static void storm(uint32_t code, enum cause_kind kind, uint64_t operand)
{
	begin(ISA_ARM64, 60);
	add(code, kind, operand, 20000, PART_KERNEL, 7000);
}

TEST(an_sgi_is_an_sgi_on_either_gic)
{
	storm(ARM64_SYS64, CAUSE_SYSREG, ICC_SGI1R);
	assert_says(only("sgi-storm")->action, "vgic_v4_enable", true);
	storm(ARM64_DABT_LOW, CAUSE_MMIO, IN_GIC(GICV2_DISTRIBUTOR, 0x8000f00));
	only("sgi-storm");
}

TEST(a_trapped_register_gets_the_cure_of_its_kind)
{
	storm(ARM64_SYS64, CAUSE_SYSREG, PMCCNTR);
	assert_says(only("trapped-sysreg")->action, "profiler", true);
	storm(ARM64_SYS64, CAUSE_SYSREG, CTR);
	assert_says(only("trapped-sysreg")->action, "FEAT_EVT", true);
	storm(ARM64_SYS64, CAUSE_SYSREG, SYSREG(3, 7, 15, 15, 7));
	assert_says(only("trapped-sysreg")->action, "No setting is known", true);
	storm(ARM64_SYS64, CAUSE_SYSREG, SYSREG(1, 0, 7, 14, 2));
	only("set-way-flush");
}

TEST(a_boot_is_only_info)
{
	storm(ARM64_SYS64, CAUSE_SYSREG, CTR);
	add(ARM64_DABT_LOW, CAUSE_MMIO, IN_GIC(GIC_DISTRIBUTOR, 0x8000104), 20, PART_KERNEL, 1000);
	add(ARM64_HVC64, CAUSE_SMCCC_CALL, 0x86000001, 1, PART_KERNEL, 1000); /* KVM_PTP */
	assert_false(is_healthy());
	add(ARM64_HVC64, CAUSE_SMCCC_CALL, 0x84000000, 1, PART_KERNEL, 1000);
	assert_true(is_healthy());
	assert_advises("trapped-sysreg", "end with the boot");
}

TEST(wfe_is_a_spin_and_no_halt)
{
	storm(ARM64_WFE, CAUSE_WAIT, 1);
	assert_says(only("pause-storm")->action, "nopvspin", false);
}

/* The timer needs no exit but the interrupt, so this is how a healthy busy guest looks. */
TEST(a_guest_with_only_interrupts_is_not_hung)
{
	begin(ISA_ARM64, 99);
	add(ARM64_IRQ, CAUSE_NONE, 0, 250, PART_KERNEL, 2000);
	assert_true(is_healthy());
	vec_each(check, advice.checks)
		assert_string_not_equal(check->id, "rtc-storm");
}

RUN(T(each_kind_has_its_text), T(any_operand_of_a_recording_has_a_text),
    T(an_sgi_is_an_sgi_on_either_gic), T(a_trapped_register_gets_the_cure_of_its_kind),
    T(a_boot_is_only_info), T(wfe_is_a_spin_and_no_halt),
    T(a_guest_with_only_interrupts_is_not_hung))
