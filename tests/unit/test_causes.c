#include "arch/arm64/isa.h"
#include "arch/x86/names.h"
#include "model/causes.h"
#include "support.h"

#define CR(number, bits) ((uint64_t)(number) << CR_NUMBER_SHIFT | (bits))

static const struct name_row *const tables[] = {
	port_names,     mmio_names,        apic_names,     msr_names,       cpuid_names,
	kvm_call_names, hyperv_call_names, xen_call_names, exception_names, cr0_bit_names,
	cr4_bit_names,  sysreg_names,      smccc_names,    virt_names,
};

TEST(each_kind_has_its_text)
{
	static const struct {
		enum cause_kind kind;
		uint64_t operand;
		const char *text; /* kind, cause, name and detail */
	} cases[] = {
		{ CAUSE_NONE, 7, "-|||" },
		{ CAUSE_UNKNOWN, 7, "-|||" },
		{ CAUSE_KINDS, 7, "-|||" },
		{ CAUSE_OTHER, 7, "-|other||" },
		{ CAUSE_PORT, 0x70, "port|0x70|RTC index|" },
		{ CAUSE_PORT, 0x42, "port|0x42|PIT channel 2|" },
		{ CAUSE_PORT, 0x3f8, "port|0x3f8|serial COM1 data|" },
		{ CAUSE_PORT, 0x2ed, "port|0x2ed|serial COM4 line status|" },
		{ CAUSE_PORT, 0x408, "port|0x408|ACPI PM timer|" },
		{ CAUSE_PORT, 0x608, "port|0x608|ACPI PM timer|" },
		{ CAUSE_PORT, 0xb008, "port|0xb008|ACPI PM timer|" },
		{ CAUSE_PORT, 0xc050, "port|0xc050||" },
		{ CAUSE_MSR, 0, "msr|0x0|P5_MC_ADDR|" },
		{ CAUSE_MSR, 0x40d, "msr|0x40d|MC3_STATUS|" },
		{ CAUSE_MSR, 0x6e0, "msr|0x6e0|TSC_DEADLINE|" },
		{ CAUSE_MSR, 0x830, "msr|0x830|x2APIC ICR|" },
		{ CAUSE_MSR, 0x400000b3, "msr|0x400000b3|HV_STIMER1_COUNT|" },
		{ CAUSE_MMIO, 0xfed000f0, "mmio|0xfed000f0|HPET counter|" },
		{ CAUSE_MMIO, 0xfed00148, "mmio|0xfed00148|HPET timer 2 comparator|" },
		{ CAUSE_MMIO, 0xfee000b0, "mmio|0xfee000b0|local APIC EOI|" },
		{ CAUSE_MMIO, 0xfee00ff0, "mmio|0xfee00ff0|local APIC|" },
		{ CAUSE_MMIO, 0x1fee000b0, "mmio|0x1fee000b0||" },
		{ CAUSE_MMIO, UINT64_MAX, "mmio|0xffffffffffffffff||" },
		{ CAUSE_RAM, 0, "ram|ram|guest RAM|" },
		{ CAUSE_CPUID, 0x40000000, "cpuid|0x40000000|hypervisor signature|" },
		{ CAUSE_CR, CR(0, 1 << 16), "cr|cr0|CR0.WP|WP" },
		{ CAUSE_CR, CR(0, 0x80000001), "cr|cr0|CR0.PE+PG|PE+PG" },
		{ CAUSE_CR, CR(3, 0), "cr|cr3|CR3|" },
		{ CAUSE_CR, CR(4, 1ULL << 33 | 0x80), "cr|cr4|CR4.PGE+bit33|PGE+bit33" },
		{ CAUSE_HYPERCALL, 11, "hypercall|0xb|KVM SCHED_YIELD|" },
		{ CAUSE_HYPERCALL, 99, "hypercall|0x63||" },
		{ CAUSE_HYPERV_CALL, 11, "hypercall|0xb|Hyper-V SEND_IPI|" },
		{ CAUSE_XEN_CALL, 29, "hypercall|0x1d|Xen sched_op|" },
		{ CAUSE_EXCEPTION, 14, "exception|0xe|#PF page fault|" },
		{ CAUSE_APIC, 0x300, "apic|0x300|APIC ICR|" },
		{ CAUSE_APIC, 0xff0, "apic|0xff0||" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct cause_text text =
			describe_cause(ISA_SVM, flags_of_kind(cases[i].kind), cases[i].operand);
		char joined[256];

		snprintf(joined, sizeof(joined), "%s|%s|%s|%s", text.kind ? text.kind : "-",
			 text.cause, text.name, text.detail);
		assert_string_equal(joined, cases[i].text);
		assert_null(text.access);
	}
}

TEST(flags_give_the_access_and_the_outcome)
{
	uint64_t msr = flags_of_kind(CAUSE_MSR);
	struct cause_text text = describe_cause(ISA_SVM, msr | CAUSE_READ | CAUSE_FAILED, 0x1c9);

	assert_string_equal(text.access, "read");
	assert_string_equal(text.name, "LBR_TOS");
	assert_string_equal(text.detail, "failed");
	text = describe_cause(ISA_SVM, msr | CAUSE_WRITE | CAUSE_IGNORED, 0x1c9);
	assert_string_equal(text.access, "write");
	assert_string_equal(text.detail, "ignored");
}

TEST(an_unknown_isa_gets_the_number_but_no_x86_name)
{
	struct cause_text text = describe_cause(77, flags_of_kind(CAUSE_MMIO), 0xfed000f0);

	assert_string_equal(text.in_full, "mmio 0xfed000f0");
	assert_string_equal(describe_cause(77, flags_of_kind(CAUSE_CR), 0x80).in_full, "cr 0x80");
	assert_string_equal(describe_cause(77, flags_of_kind(CAUSE_RAM), 0).in_full, "ram");
}

TEST(a_long_list_of_bits_is_cut_between_names)
{
	for (int round = 0; round < 5000; round++) {
		uint64_t bits = random_magnitude(CR_NUMBER_SHIFT) | 1;
		struct cause_text text =
			describe_cause(ISA_SVM, flags_of_kind(CAUSE_CR), CR(random_below(9), bits));
		const char *cut = strstr(text.detail, "+...");
		int names = 1;

		for (const char *at = text.detail; *at; at++)
			names += *at == '+';
		assert_string_equal(text.name + strlen("CR0."), text.detail);
		if (cut)
			assert_string_equal(cut, "+...");
		else
			assert_int_equal(names, __builtin_popcountll(bits));
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void check_table(const struct name_row *table)
{
	for (const struct name_row *row = table; row->name; row++) {
		if (row->first > row->last || (row > table && row->first <= row[-1].last))
			fail_msg("%s is out of order or overlaps", row->name);
		assert_true(row->name[0]);
		assert_int_equal(!row->stride, !strchr(row->name, '*'));
		if (row->stride)
			assert_int_equal((row->last - row->first + 1) % row->stride, 0);
		if (row->parts)
			check_table(row->parts);
	}
}

TEST(no_table_has_rows_that_overlap)
{
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		check_table(tables[i]);
	for (enum gic_frame frame = GIC_DISTRIBUTOR; frame < GIC_FRAMES; frame++)
		check_table(gic_names[frame]);
}

TEST(a_name_stops_at_the_end_of_its_buffer)
{
	char text[10] = "a ";

	assert_true(name_append(port_names, 0x3f8, text, sizeof(text)));
	assert_string_equal(text, "a serial ");
}

RUN(T(each_kind_has_its_text), T(flags_give_the_access_and_the_outcome),
    T(an_unknown_isa_gets_the_number_but_no_x86_name), T(a_long_list_of_bits_is_cut_between_names),
    T(no_table_has_rows_that_overlap), T(a_name_stops_at_the_end_of_its_buffer))
