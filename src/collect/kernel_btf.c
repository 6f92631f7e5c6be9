#include "collect/kernel_btf.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "model/reasons.h"

/* Searches the BTF's own types, and not those of its base. Returns the id, or 0. */
static int find_in(const struct kernel_types *types, const struct btf *btf, const char *name,
		   unsigned kind)
{
	int id = btf == types->kernel ? 1 : (int)btf__type_cnt(types->kernel);

	for (int end = btf ? (int)btf__type_cnt(btf) : 0; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind &&
		    !strcmp(btf__name_by_offset(btf, type->name_off), name))
			return id;
	}
	return 0;
}

/* Searches the modules first: they are small, and hold nearly all that is looked for. */
static const struct btf_type *find(const struct kernel_types *types, const char *name,
				   unsigned kind, const struct btf **owner)
{
	const struct btf *btfs[] = { types->vendor, types->kvm, types->kernel };

	for (size_t i = 0; i < COUNT_OF(btfs); i++) {
		int id = find_in(types, btfs[i], name, kind);

		if (id) {
			*owner = btfs[i];
			return btf__type_by_id(btfs[i], id);
		}
	}
	return NULL;
}

static void check_kvm_types(const struct kernel_types *types, enum isa_id isa,
			    struct checkup *checkup)
{
	const struct btf *owner;
	bool has_vendor =
		isa_is_known(isa) && find(types, isa_of(isa)->vcpu_type, BTF_KIND_STRUCT, &owner);
	char fix[64];

	snprintf(fix, sizeof(fix), "Boot a kernel from %s on.",
		 isa_of(isa)->first_kernel ?: "5.14");
	if (!has_vendor && checkup_failed(checkup))
		checkup_note(checkup, "BTF", CHECK_WARN, "Fix the failures above first.",
			     "describes the kernel, but not %s", known_modules_text);
	else if (!has_vendor)
		checkup_note(
			checkup, "BTF", CHECK_FAIL,
			"Boot a kernel from 5.14 on, built with CONFIG_DEBUG_INFO_BTF_MODULES.",
			"%s has no BTF", isa_of(isa)->module);
	else if (kernel_member_offset(types, "kvm_vcpu", isa_of(isa)->needed_member) < 0)
		checkup_note(checkup, "BTF", CHECK_FAIL, fix,
			     "this KVM is too old: its vCPUs have no %s",
			     isa_of(isa)->needed_member);
	else
		checkup_note(checkup, "BTF", CHECK_OK, NULL, "describes the kernel%s and %s",
			     strcmp(isa_of(isa)->module, "kvm") ? ", kvm" : "",
			     isa_of(isa)->module);
}

/* The BTF takes megabytes, so it is freed after the start. These spare tune a second reading. */
static struct kernel_types read_ahead;
static char *kvm_members; /* of struct kvm, each between spaces */

/* Leaves errno set if the kernel's own BTF cannot be read. */
static struct kernel_types read_kvm_types(void)
{
	struct kernel_types types = { .kernel = btf__parse_raw("/sys/kernel/btf/vmlinux") };
	int error = errno;
	const struct btf *owner;
	const struct btf_type *kvm = NULL;
	size_t size;

	if (types.kernel) {
		types.kvm = btf__load_module_btf("kvm", types.kernel);
		kvm = find(&types, "kvm", BTF_KIND_STRUCT, &owner);
	}
	free(kvm_members);

	FILE *names = allocated(open_memstream(&kvm_members, &size));

	for (int i = 0; kvm && i < btf_vlen(kvm); i++)
		fprintf(names, " %s ", btf__name_by_offset(owner, btf_members(kvm)[i].name_off));
	fclose(names);
	errno = error;
	return types;
}

bool kernel_types_load(struct kernel_types *types, enum isa_id isa, struct checkup *checkup)
{
	*types = read_ahead.kernel ? read_ahead : read_kvm_types();
	read_ahead = (struct kernel_types){ 0 };
	if (!types->kernel && errno == EINVAL) {
		checkup_note(checkup, "BTF", CHECK_FAIL, "Update libbpf; -v says what it met.",
			     "libbpf does not understand the kernel's BTF");
		return false;
	}
	if (!types->kernel) {
		checkup_note(
			checkup, "BTF", CHECK_FAIL,
			"Boot a kernel built with CONFIG_DEBUG_INFO_BTF; in a container, mount /sys.",
			"cannot read the kernel's BTF in /sys/kernel/btf/vmlinux");
		return false;
	}
	types->vendor = btf__load_module_btf(isa_of(isa)->module, types->kernel);
	check_kvm_types(types, isa, checkup);
	return !checkup_failed(checkup);
}

void kernel_types_free(struct kernel_types *types)
{
	btf__free(types->vendor);
	btf__free(types->kvm);
	btf__free(types->kernel);
}

static struct kernel_id id_of(const struct kernel_types *types, const char *name, unsigned kind)
{
	int id = find_in(types, types->kvm, name, kind);

	return (struct kernel_id){ id ?: find_in(types, types->kernel, name, kind), id };
}

struct kernel_id kernel_function(const struct kernel_types *types, const char *name)
{
	return id_of(types, name, BTF_KIND_FUNC);
}

bool vendor_has_function(const struct kernel_types *types, const char *name)
{
	return find_in(types, types->vendor ?: types->kernel, name, BTF_KIND_FUNC);
}

struct kernel_id kernel_tracepoint(const struct kernel_types *types, const char *name)
{
	char handler[128];

	snprintf(handler, sizeof(handler), "btf_trace_%s", name);
	return id_of(types, handler, BTF_KIND_TYPEDEF);
}

/* The member's index, or -1. The name ends at a dot. */
static int member_of(const struct btf *btf, const struct btf_type *type, const char *path)
{
	size_t length = strcspn(path, ".");

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(btf, btf_members(type)[i].name_off);

		if (!strncmp(name, path, length) && !name[length])
			return i;
	}
	return -1;
}

long kernel_member_offset(const struct kernel_types *types, const char *structure, const char *path)
{
	const struct btf *btf = NULL;
	const struct btf_type *type = find(types, structure, BTF_KIND_STRUCT, &btf);
	long offset = 0;

	for (int index; type && (index = member_of(btf, type, path)) >= 0; path++) {
		offset += btf_member_bit_offset(type, index) / 8;
		if (!(path = strchr(path, '.')))
			return offset;
		type = btf__type_by_id(btf, btf__resolve_type(btf, btf_members(type)[index].type));
	}
	return -1;
}

void kernel_enum_names(const struct kernel_types *types, const char *enumeration,
		       const char **names, int count)
{
	const struct btf *owner;
	const struct btf_type *type = find(types, enumeration, BTF_KIND_ENUM, &owner);

	for (int i = 0; type && i < btf_vlen(type); i++) {
		const struct btf_enum *member = &btf_enum(type)[i];

		if (member->val >= 0 && member->val < count)
			names[member->val] = btf__name_by_offset(owner, member->name_off);
	}
}

int kernel_tracepoint_arity(const struct kernel_types *types, const char *name)
{
	struct kernel_id found = kernel_tracepoint(types, name);
	const struct btf *owner = found.in_kvm ? types->kvm : types->kernel;

	if (!found.id)
		return -1;

	/* A pointer to a function, whose first parameter is the tracer's own. */
	const struct btf_type *pointer =
		btf__type_by_id(owner, btf__type_by_id(owner, found.id)->type);

	return btf_vlen(btf__type_by_id(owner, pointer->type)) - 1;
}

enum tristate kernel_kvm_has_member(const char *member)
{
	char word[128];

	if (!kvm_members) {
		libbpf_print_fn_t printer = libbpf_set_print(NULL);

		read_ahead = read_kvm_types();
		libbpf_set_print(printer);
	}
	snprintf(word, sizeof(word), " %s ", member);
	return !*kvm_members               ? TRISTATE_UNKNOWN
	       : strstr(kvm_members, word) ? TRISTATE_YES
					   : TRISTATE_NO;
}
