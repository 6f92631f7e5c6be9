#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"
#include "symbols/files.h"

#define BASE 0xffffffff81000000

enum {
	TEXT = 1,
	DATA,
	SYMTAB,
	STRTAB,
	SECTIONS
};

struct image {
	Elf64_Ehdr file;
	Elf64_Sym symbols[6];
	char names[64];
	Elf64_Shdr sections[SECTIONS];
};

#define GROUP_KEY(member)                                                                          \
	.sh_offset = offsetof(struct image, member), .sh_size = sizeof(((struct image *)0)->member)

static const struct image vmlinux = {
	.file = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		  .e_type = ET_EXEC,
		  .e_machine = EM_X86_64,
		  .e_version = EV_CURRENT,
		  .e_shoff = offsetof(struct image, sections),
		  .e_ehsize = sizeof(Elf64_Ehdr),
		  .e_shentsize = sizeof(Elf64_Shdr),
		  .e_shnum = SECTIONS },
	.names = "\0idle\0_stext\0entry_SYSCALL_64\0table",
	.symbols = {
		{ 0 },
		{ 1, ELF64_ST_INFO(STB_LOCAL, STT_FUNC), 0, TEXT, BASE, 0x20 },
		{ 6, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE), 0, TEXT, BASE, 0 },
		{ 13, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE), 0, TEXT, BASE + 0x80, 0 },
		{ 30, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE), 0, DATA, BASE + 0x1000, 0 },
	},
	.sections = {
		[TEXT] = { .sh_type = SHT_NOBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
			   .sh_addr = BASE, .sh_size = 0x100 },
		[DATA] = { .sh_type = SHT_NOBITS, .sh_flags = SHF_ALLOC, .sh_addr = BASE + 0x1000,
			   .sh_size = 0x100 },
		[SYMTAB] = { .sh_type = SHT_SYMTAB, GROUP_KEY(symbols), .sh_link = STRTAB,
			     .sh_entsize = sizeof(Elf64_Sym) },
		[STRTAB] = { .sh_type = SHT_STRTAB, GROUP_KEY(names) },
	},
};

static const char *load_fd(struct symbols *symbols, int fd)
{
	const char *problem;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	problem = symbols_load(symbols, path);
	close(fd);
	return problem;
}

static int file_of(const void *bytes, size_t length)
{
	int fd = memfd_create("symbols", 0);

	assert_int_equal(write(fd, bytes, length), length);
	return fd;
}

static void assert_refused(int fd, const char *cause)
{
	struct symbols symbols;
	const char *problem = load_fd(&symbols, fd);

	if (!problem || !strstr(problem, cause))
		fail_msg("wanted \"%s\", got \"%s\"", cause, problem ? problem : "");
}

TEST(elf_gives_functions_and_labels_in_code)
{
	struct symbols symbols;

	assert_null(load_fd(&symbols, file_of(&vmlinux, sizeof(vmlinux))));
	assert_int_equal(symbols.functions.count, 2);
	assert_int_equal(symbols.syscall_entry, BASE + 0x80);
	assert_string_equal(symbols_at(&symbols, BASE + 0x1f)->name, "idle");
	assert_null(symbols_at(&symbols, BASE + 0x20));
	assert_string_equal(symbols_at(&symbols, BASE + 0xff)->name, "entry_SYSCALL_64");
	assert_null(symbols_at(&symbols, BASE + 0x100));
	symbols_free(&symbols);
}

TEST(the_wrong_elf_file_is_told_what_to_use)
{
	struct image image = vmlinux;

	image.sections[SYMTAB].sh_type = SHT_NULL;
	assert_refused(file_of(&image, sizeof(image)), "stripped");
	image.file.e_machine = EM_RISCV;
	assert_refused(file_of(&image, sizeof(image)), "x86");
	image.file.e_type = ET_REL;
	assert_refused(file_of(&image, sizeof(image)), "module");
	image.file.e_type = ET_CORE;
	assert_refused(file_of(&image, sizeof(image)), "dump");
}

TEST(a_damaged_elf_file_is_refused_or_read_within_bounds)
{
	for (size_t length = SELFMAG; length < sizeof(vmlinux); length++)
		assert_refused(file_of(&vmlinux, length), "truncated");
	for (int round = 0; round < 3000; round++) {
		struct image image = vmlinux;
		struct symbols symbols;

		for (uint64_t left = 1 + random_below(8); left; left--)
			((uint8_t *)&image)[random_below(sizeof(image))] = random_magnitude(8);
		if (load_fd(&symbols, file_of(&image, sizeof(image))))
			continue;
		vec_each(function, symbols.functions)
			assert_in_range(strlen(function->name), 1, sizeof(image));
		symbols_free(&symbols);
	}
}

TEST(packed_files_are_named)
{
	static const char boot_sector[1024] = { 'M', 'Z', [0x202] = 'H', 'd', 'r', 'S' };

	assert_refused(file_of(boot_sector, sizeof(boot_sector)), "vmlinuz");
	assert_refused(file_of("\x1f\x8b\x08", 4), "gunzip");
	assert_refused(file_of("\3757zXZ", 6), "unxz");
	assert_refused(file_of("\x28\xb5\x2f\xfd", 5), "unzstd");
}

TEST(what_is_not_a_symbol_file_is_refused)
{
	struct symbols symbols;
	char text[8192];
	int fd = file_of(memset(text, '\n', sizeof(text)), sizeof(text));

	assert_int_equal(ftruncate(fd, 1L << 30), 0);
	assert_refused(fd, "256 MB");
	assert_refused(file_of("", 0), "empty");
	assert_string_equal(symbols_load(&symbols, "/"), strerror(EISDIR));
	assert_string_equal(symbols_load(&symbols, "/proc/self/none"), strerror(ENOENT));
	assert_non_null(strstr(symbols_load(&symbols, "/dev/zero"), "binary"));
}

TEST(text_may_come_through_a_pipe)
{
	struct symbols symbols;
	int ends[2];
	pid_t writer;

	assert_int_equal(pipe(ends), 0);
	writer = fork();
	if (!writer) {
		for (int i = 0; i < 10000; i++)
			dprintf(ends[1], "%x T f%d\n", 0x1000 + i * 16, i);
		_exit(0);
	}
	close(ends[1]);
	assert_null(load_fd(&symbols, ends[0]));
	waitpid(writer, NULL, 0);
	assert_int_equal(symbols.functions.count, 10000);
	symbols_free(&symbols);
}

RUN(T(elf_gives_functions_and_labels_in_code), T(the_wrong_elf_file_is_told_what_to_use),
    T(a_damaged_elf_file_is_refused_or_read_within_bounds), T(packed_files_are_named),
    T(what_is_not_a_symbol_file_is_refused), T(text_may_come_through_a_pipe))
