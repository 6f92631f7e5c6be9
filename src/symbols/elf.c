#include "symbols/elf.h"

#include <gelf.h>
#include <string.h>

#include "symbols/list.h"

#define DAMAGED "it is a truncated or damaged ELF file"
#define INSTEAD                                                                                    \
	"use a vmlinux with symbols, its System.map, or a copy of the guest's /proc/kallsyms"

static bool holds_code(Elf_Scn *section, GElf_Shdr *header)
{
	return section && gelf_getshdr(section, header) && header->sh_flags & SHF_EXECINSTR;
}

/* Entry points written in assembly have no type. */
static char nm_type(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);

	if (type != STT_FUNC && type != STT_NOTYPE)
		return 'd';
	if (binding == STB_WEAK)
		return 'W';
	return binding == STB_LOCAL ? 't' : 'T';
}

static void list_code_symbols(symbol_list *list, Elf *elf, Elf_Data *table, const char *names,
			      size_t names_size)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		if (symbol.st_name >= names_size || !names[symbol.st_name] ||
		    names[symbol.st_name] == '$' || /* arm64 marks code and data so */
		    symbol.st_shndx >= SHN_LORESERVE ||
		    !holds_code(elf_getscn(elf, symbol.st_shndx), &header) ||
		    symbol.st_value - header.sh_addr >= header.sh_size)
			continue;
		*vec_push(*list) = (struct listed_symbol){
			.address = symbol.st_value,
			.name = names + symbol.st_name,
			.size = symbol.st_size <= UINT32_MAX ? symbol.st_size : 0,
			.type = nm_type(&symbol),
		};
	}
	/* A symbol with no size stops at the end of its section. */
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (holds_code(section, &header))
			*vec_push(*list) = (struct listed_symbol){
				.address = header.sh_addr + header.sh_size, .name = "", .type = 'd'
			};
}

static const char *read_table(struct symbols *symbols, Elf *elf, Elf_Scn *section, size_t link)
{
	Elf_Data *table = elf_getdata(section, NULL);
	Elf_Data *names = elf_getdata(elf_getscn(elf, link), NULL);
	symbol_list list = { 0 };

	if (!table || !table->d_buf || !names || !names->d_buf)
		return DAMAGED;
	symbols->text =
		memcpy(allocated(calloc(names->d_size + 1, 1)), names->d_buf, names->d_size);
	list_code_symbols(&list, elf, table, symbols->text, names->d_size);
	return symbols_from_list(symbols, &list);
}

static const char *read_elf(struct symbols *symbols, Elf *elf)
{
	GElf_Ehdr file;
	GElf_Shdr header;

	if (!gelf_getehdr(elf, &file))
		return DAMAGED;
	if (file.e_type == ET_REL)
		return "it is a module or object file, which has no addresses yet; use a copy of the guest's /proc/kallsyms";
	if (file.e_type == ET_CORE)
		return "it is a memory dump; " INSTEAD;
	if (file.e_machine != EM_X86_64 && file.e_machine != EM_386 && file.e_machine != EM_AARCH64)
		return "it is neither for x86 nor for arm64";
	/* libelf shows no sections if their headers are past the end of the file. */
	if (file.e_shoff && !elf_nextscn(elf, NULL))
		return DAMAGED;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			return DAMAGED;
		if (header.sh_type == SHT_SYMTAB)
			return read_table(symbols, elf, section, header.sh_link);
	}
	return "it is stripped of its symbols; " INSTEAD;
}

const char *symbols_read_elf(struct symbols *symbols, int fd)
{
	const char *problem;
	Elf *elf;

	*symbols = (struct symbols){ 0 };
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	problem = elf ? read_elf(symbols, elf) : DAMAGED;
	elf_end(elf);
	if (problem)
		symbols_free(symbols);
	return problem;
}
