#include <asm/svm.h>
#include <asm/vmx.h>

#include "model/reasons.h"
#include "support.h"

/* The kernel's list leans on vectors that asm/kvm.h defines. */
#include <asm/kvm.h>

struct kernel_name {
	int64_t code;
	const char *name;
};

TEST(every_name_in_the_kernels_headers_is_ours_too)
{
	static const struct kernel_name vmx[] = { VMX_EXIT_REASONS }, svm[] = { SVM_EXIT_REASONS };

	for (size_t i = 0; i < COUNT_OF(vmx); i++)
		assert_string_equal(reason_of(ISA_VMX, vmx[i].code).name, vmx[i].name);
	for (size_t i = 0; i < COUNT_OF(svm); i++)
		assert_string_equal(reason_of(ISA_SVM, (uint32_t)svm[i].code).name, svm[i].name);
}

TEST(codes_are_unique_and_explained)
{
	for (enum isa_id isa = ISA_VMX; isa <= ISA_ARM64; isa++)
		for (const struct reason_entry *entry = isa_of(isa)->reasons; entry->name;
		     entry++) {
			assert_true(!entry[1].name || entry[1].code > entry->code);
			assert_int_not_equal(entry->class, CLASS_OTHER);
			assert_in_range(strlen(entry->meaning), 15, 130);
		}
}

TEST(classes_are_the_same_on_both_vendors)
{
	static const uint32_t twins[][2] = { { 10, 0x72 },  { 12, 0x78 }, { 30, 0x7b },
					     { 32, 0x7c },  { 1, 0x60 },  { 48, 0x400 },
					     { 49, 0x400 }, { 28, 0x65 }, { 18, 0x81 },
					     { 7, 0x64 },   { 40, 0x77 }, { 2, 0x7f } };

	for (size_t i = 0; i < COUNT_OF(twins); i++)
		assert_string_equal(reason_of(ISA_VMX, twins[i][0]).class,
				    reason_of(ISA_SVM, twins[i][1]).class);
}

TEST(an_unknown_code_is_its_number)
{
	assert_string_equal(reason_of(ISA_VMX, 200).name, "200");
	assert_string_equal(reason_of(ISA_SVM, 0x1ff | KEY_NESTED).name, "0x1ff");
	assert_true(reason_of(ISA_SVM, 0x1ff | KEY_NESTED).nested);
	assert_false(reason_of(ISA_SVM, KEY_OTHER).has_code);
}

TEST(a_name_is_preferred_to_a_class)
{
	assert_true(reason_matches(ISA_VMX, 31, "MSR"));
	assert_true(reason_matches(ISA_VMX, 12, "hlt"));
	assert_true(reason_matches(ISA_SVM, 0x7b, "123"));
	assert_true(reason_matches(ISA_SVM, 0x60, "interrupt"));
	assert_false(reason_matches(ISA_SVM, 0x61, "interrupt"));
	assert_false(reason_matches(ISA_VMX, KEY_NO_EXIT_YET, "0"));
	assert_false(reason_exists(ISA_SVM, "EPT_MISCONFIG"));
}

RUN(T(every_name_in_the_kernels_headers_is_ours_too), T(codes_are_unique_and_explained),
    T(classes_are_the_same_on_both_vendors), T(an_unknown_code_is_its_number),
    T(a_name_is_preferred_to_a_class))
