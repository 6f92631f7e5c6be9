#include "collect/targets.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* libbpf's handlers are global, so what they use is too. */
static const struct kernel_types *kernel_types;
static int module_fd = -1;

/* Leaves errno set if it returns -1. */
static int open_module_btf(const char *module)
{
	for (uint32_t id = 0; !bpf_btf_get_next_id(id, &id);) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
		uint32_t size = sizeof(info);
		int fd = bpf_btf_get_fd_by_id(id);

		if (fd < 0)
			continue;
		if (!bpf_obj_get_info_by_fd(fd, &info, &size) && info.kernel_btf &&
		    !strcmp(name, module))
			return fd;
		close(fd);
	}
	return -1;
}

static int set_target(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(program);
	const char *name = strchr(bpf_program__section_name(program), '/') + 1;
	char iterator[64];

	(void)cookie;
	if (bpf_program__type(program) != BPF_PROG_TYPE_TRACING)
		return 0;
	snprintf(iterator, sizeof(iterator), "bpf_iter_%s", name);

	struct kernel_id target =
		type == BPF_TRACE_RAW_TP
			? kernel_tracepoint(kernel_types, name)
			: kernel_function(kernel_types, type == BPF_TRACE_ITER ? iterator : name);

	if (target.in_kvm && module_fd < 0 && (module_fd = open_module_btf("kvm")) < 0)
		return -errno;
	options->attach_btf_id = target.id;
	options->attach_btf_obj_fd = target.in_kvm ? module_fd : 0;
	return 0;
}

static int attach(const struct bpf_program *program, long cookie, struct bpf_link **link)
{
	(void)cookie;
	*link = bpf_program__expected_attach_type(program) == BPF_TRACE_ITER
			? bpf_program__attach_iter(program, NULL)
			: bpf_program__attach_trace(program);
	return *link ? 0 : -errno;
}

/* The handlers stay: libbpf 1.1 keeps a freed pointer once its last handler is unregistered. */
static void register_handlers(void)
{
	static bool registered;
	static const struct {
		const char *section;
		enum bpf_attach_type type;
	} kinds[] = { { "tp_btf+", BPF_TRACE_RAW_TP },
		      { "fentry+", BPF_TRACE_FENTRY },
		      { "fexit+", BPF_TRACE_FEXIT },
		      { "iter+", BPF_TRACE_ITER } };
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .prog_prepare_load_fn = set_target,
		    .prog_attach_fn = attach);

	for (size_t i = 0; !registered && i < COUNT_OF(kinds); i++)
		libbpf_register_prog_handler(kinds[i].section, BPF_PROG_TYPE_TRACING, kinds[i].type,
					     &options);
	registered = true;
}

void targets_begin(const struct kernel_types *types)
{
	register_handlers();
	kernel_types = types;
}

void targets_end(void)
{
	if (module_fd >= 0)
		close(module_fd);
	module_fd = -1;
	kernel_types = NULL;
}
