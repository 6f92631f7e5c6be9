#include "collect/trimmed_btf.h"

#include <bpf/libbpf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* read_word() gives the verifier this type's id, so it must keep the one that the kernel knows. */
#define CAST_TYPE "range"

struct trimming {
	struct btf *wanted; /* a set of strings: the names of our structs and of their members */
	struct btf *found;  /* another: the structs that an earlier BTF has given */
	struct btf *result;
	bool failed;
};

static int checked(struct trimming *trimming, int result)
{
	trimming->failed |= result < 0;
	return result;
}

static bool has(struct btf *set, const char *name)
{
	return btf__find_str(set, name) >= 0;
}

static void note_names(struct trimming *trimming, const struct btf *ours)
{
	for (uint32_t id = 1; id < btf__type_cnt(ours); id++) {
		const struct btf_type *type = btf__type_by_id(ours, id);

		if (!btf_is_composite(type))
			continue;

		const char *name = btf__name_by_offset(ours, type->name_off);
		const char *flavour = strstr(name, "___");
		char *plain =
			allocated(strndup(name, flavour ? flavour - name : (long)strlen(name)));

		checked(trimming, btf__add_str(trimming->wanted, plain));
		free(plain);
		for (int i = 0; i < btf_vlen(type); i++) {
			name = btf__name_by_offset(ours, btf_members(type)[i].name_off);
			checked(trimming, btf__add_str(trimming->wanted, name));
		}
	}
}

/* Returns the copy's id. Only a struct that is given a name can be found by itself. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as structs are nested */
static int copy_type(struct trimming *trimming, const struct btf *btf, uint32_t id,
		     const char *name)
{
	const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));
	struct btf *result = trimming->result;

	if (!type)
		return checked(trimming, -1);
	/* CO-RE does not follow pointers. */
	if (btf_is_ptr(type))
		return checked(trimming, btf__add_ptr(result, 0));
	if (btf_is_array(type)) {
		const struct btf_array *array = btf_array(type);
		int index = copy_type(trimming, btf, array->index_type, NULL);
		int element = copy_type(trimming, btf, array->type, NULL);

		return checked(trimming, btf__add_array(result, index, element, array->nelems));
	}
	if (!btf_is_composite(type))
		return checked(trimming, btf__add_type(result, btf, type));

	/* Nothing may be added between a struct and its members, so their types come first. */
	const struct btf_member *members = btf_members(type);
	int *copies = allocated(calloc(btf_vlen(type) + 1, sizeof(*copies)));

	for (int i = 0; i < btf_vlen(type); i++)
		if (has(trimming->wanted, btf__name_by_offset(btf, members[i].name_off)))
			copies[i] = copy_type(trimming, btf, members[i].type, NULL);

	int copy =
		(btf_is_union(type) ? btf__add_union : btf__add_struct)(result, name, type->size);

	for (int i = 0; i < btf_vlen(type); i++)
		if (copies[i])
			checked(trimming,
				btf__add_field(result,
					       btf__name_by_offset(btf, members[i].name_off),
					       copies[i], btf_member_bit_offset(type, i),
					       btf_member_bitfield_size(type, i)));
	free(copies);
	return checked(trimming, copy);
}

/* As libbpf does, takes all of one name from the kernel proper, and else from a module. */
static void copy_structs(struct trimming *trimming, const struct btf *btf, uint32_t first)
{
	VEC(const char *) names = { 0 };

	for (uint32_t id = first, end = btf ? btf__type_cnt(btf) : 0; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!btf_is_composite(type) || !type->name_off)
			continue;

		const char *name = btf__name_by_offset(btf, type->name_off);

		if (has(trimming->wanted, name) && !has(trimming->found, name)) {
			copy_type(trimming, btf, id, name);
			*vec_push(names) = name;
		}
	}
	vec_each(name, names)
		checked(trimming, btf__add_str(trimming->found, *name));
	vec_free(names);
}

static void add_cast_type(struct trimming *trimming, const struct btf *kernel)
{
	int id = checked(trimming, btf__find_by_name_kind(kernel, CAST_TYPE, BTF_KIND_STRUCT));

	for (int filler = 1; filler < id; filler++)
		checked(trimming, btf__add_ptr(trimming->result, 0));
	checked(trimming, btf__add_struct(trimming->result, CAST_TYPE, 0));
	checked(trimming, btf__add_str(trimming->found, CAST_TYPE));
}

static int save(const struct btf *btf)
{
	uint32_t size;
	const void *bytes = btf__raw_data(btf, &size);
	int fd = bytes ? memfd_create("kvmlens-btf", MFD_CLOEXEC) : -1;

	if (fd < 0 || write(fd, bytes, size) == size)
		return fd;
	close(fd);
	return -1;
}

int trimmed_btf_open(const struct kernel_types *types, const void *object, size_t size)
{
	struct bpf_object *ours = bpf_object__open_mem(object, size, NULL);

	if (!ours)
		return -1;

	struct trimming trimming = { allocated(btf__new_empty()), allocated(btf__new_empty()),
				     allocated(btf__new_empty()), false };

	note_names(&trimming, bpf_object__btf(ours));
	bpf_object__close(ours);
	add_cast_type(&trimming, types->kernel);
	copy_structs(&trimming, types->kernel, 1);
	copy_structs(&trimming, types->kvm, btf__type_cnt(types->kernel));
	copy_structs(&trimming, types->vendor, btf__type_cnt(types->kernel));

	int fd = trimming.failed ? -1 : save(trimming.result);

	btf__free(trimming.wanted);
	btf__free(trimming.found);
	btf__free(trimming.result);
	return fd;
}
