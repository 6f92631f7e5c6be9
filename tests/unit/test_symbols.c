#include <inttypes.h>

#include "support.h"
#include "symbols/symbols.h"

#define BASE 0xffffffff81000000
#define MODULES 0xffffffffc0000000
#define MIB (1ULL << 20)

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
			       "ffffffff81000000 T _stext\n"
			       "ffffffff81000000 t startup_64\n"
			       "ffffffff81000000 T _text\n"
			       "ffffffff81000070 T __pfx_memcpy\n"
			       "ffffffff81000080 T __memcpy\n"
			       "ffffffff81000080 T memcpy\n"
			       "ffffffff81000080 t copy_alias\n"
			       "ffffffff81000100 T __sched_text_start\n"
			       "ffffffff81000100 W arch_idle\n"
			       "ffffffff81000200 T entry_SYSCALL_64\n"
			       "ffffffff81000300 T _etext\n"
			       "ffffffff81001000 t before_data\n"
			       "ffffffff81001010 d data\n"
			       "ffffffff81002000 t before_a_gap\n"
			       "ffffffff82000000 B _end\n"
			       "ffffffffc0100000 t last\t[two]\n"
			       "ffffffffc0000040 t ends_one\t[one]\n"
			       "ffffffffc0000000 t begins_one\t[one]\n";

static const char *parse_bytes(struct symbols *symbols, const char *bytes, size_t length)
{
	return symbols_parse(symbols, memcpy(allocated(calloc(length + 1, 1)), bytes, length),
			     length);
}

static struct symbols parsed(const char *text)
{
	struct symbols symbols;

	assert_null(parse_bytes(&symbols, text, strlen(text)));
	return symbols;
}

static const char *described(const struct symbols *symbols, uint64_t slide, uint64_t address)
{
	static char text[64];

	symbols_describe(symbols, slide, address, text, sizeof(text));
	return text;
}

TEST(a_function_has_its_best_name_and_ends_at_any_symbol)
{
	static const struct {
		uint64_t address;
		const char *text;
	} cases[] = {
		{ 0, "" },
		{ BASE - 1, "" },
		{ BASE, "startup_64+0x0" },
		{ BASE + 0x6f, "startup_64+0x6f" },
		{ BASE + 0x70, "" },
		{ BASE + 0x9f, "memcpy+0x1f" },
		{ BASE + 0x100, "arch_idle+0x0" },
		{ BASE + 0x2ff, "entry_SYSCALL_64+0xff" },
		{ BASE + 0x300, "" },
		{ BASE + 0x1010, "" },
		{ BASE + 0x9000, "before_a_gap+0x7000" },
		{ BASE + MIB, "" },
		{ MODULES + 0x3f, "begins_one+0x3f" },
		{ MODULES + 0x1040, "" },
		{ MODULES + MIB + 0xfff, "last+0xfff" },
		{ MODULES + MIB + 0x1000, "" },
	};
	struct symbols symbols = parsed(kallsyms);

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(described(&symbols, 0, cases[i].address), cases[i].text);
	assert_null(symbols_at(&symbols, BASE)->module);
	assert_string_equal(symbols_at(&symbols, MODULES)->module, "one");
	symbols_free(&symbols);
}

TEST(the_slide_comes_from_lstar)
{
	struct symbols symbols = parsed(kallsyms);
	uint64_t entry = BASE + 0x200, slide;

	assert_true(symbols_slide(&symbols, entry + 6 * MIB, &slide));
	assert_string_equal(described(&symbols, slide, BASE + 6 * MIB + 0x81), "memcpy+0x1");
	assert_string_equal(described(&symbols, slide, MODULES), "");
	assert_string_equal(described(&symbols, slide, MODULES + slide), "");
	assert_true(symbols_slide(&symbols, entry - 2 * MIB, &slide));
	assert_string_equal(described(&symbols, slide, BASE - 2 * MIB), "startup_64+0x0");
	assert_false(symbols_slide(&symbols, 0, &slide));
	assert_false(symbols_slide(&symbols, entry + MIB, &slide));
	assert_false(symbols_slide(&symbols, entry + 1026 * MIB, &slide));
	assert_false(symbols_slide(&symbols, entry - 1026 * MIB, &slide));
	symbols_free(&symbols);

	symbols = parsed("ffffffff81000200 T system_call\n");
	assert_int_equal(symbols.syscall_entry, entry);
	symbols_free(&symbols);

	symbols = parsed("00001000 T system_call\n");
	assert_true(symbols_slide(&symbols, entry, &slide));
	assert_int_equal(slide, 0);
	symbols_free(&symbols);
}

TEST(on_arm64_the_slide_comes_from_the_plain_or_the_hardened_vectors)
{
	struct symbols symbols = parsed("ffff800080010800 T vectors\n"
					"ffff800080012800 t __bp_harden_el1_vectors\n"
					"ffff800080020000 T memcpy\n"
					"ffff800080020100 T _etext\n");
	const uint64_t moved = 0x2f1a33450000, places[] = { 0x10800, 0x12800, 0x13000, 0x13800 };
	uint64_t slide;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		assert_true(
			symbols_slide(&symbols, 0xffff800080000000 + places[i] + moved, &slide));
		assert_string_equal(described(&symbols, slide, 0xffff800080020004 + moved),
				    "memcpy+0x4");
	}
	assert_false(symbols_slide(&symbols, 0xffff800080011000, &slide));
	assert_false(symbols_slide(&symbols, 0, &slide));
	symbols_free(&symbols);
}

static void assert_refused(const char *bytes, size_t length, const char *cause)
{
	struct symbols symbols;
	const char *problem = parse_bytes(&symbols, bytes, length);

	assert_true(problem && strstr(problem, cause));
	assert_null(symbols_at(&symbols, 0));
	symbols_free(&symbols);
}

#define REFUSED(bytes, cause) assert_refused(bytes, sizeof(bytes) - 1, cause)

TEST(a_useless_file_is_refused_with_its_cause)
{
	REFUSED("0000000000000000 T one\n0000000000000000 t two\t[kvm]\n", "as root");
	REFUSED("ffffffffffffffff B The real System.map is in the linux-image-<version>-dbg "
		"package\n",
		"Debian");
	REFUSED("", "no function");
	REFUSED("cat: /proc/kallsyms: Permission denied\n", "no function");
	REFUSED("ffffffff81000000 D data\nffffffff81000010 T _etext\n", "no function");
	REFUSED("1ffffffff81000000 T too_long\n", "no function");
	REFUSED("\xff\xfe"
		"f\0f\0",
		"iconv");
	REFUSED("ffffffff81000000 T one\n\0\1", "binary");
}

#define PICK(...)                                                                                  \
	((const char *[]){ __VA_ARGS__ })[random_below(COUNT_OF(((const char *[]){ __VA_ARGS__ })))]

struct line {
	uint64_t address;
	unsigned id;
	char type;
};

static void write_untidily(FILE *file, const struct line *line)
{
	const char *blank = PICK(" ", "\t", "   ");

	fputs(PICK("", "", "\n", "root@guest:~# cat /proc/kallsyms\n", "Address Type Name\r\n",
		   "                 U undefined\n", "                 w weak_undefined\n"),
	      file);
	fprintf(file, "%s%s", PICK("", "  ", "\t"), PICK("", "0x", "0X"));
	fprintf(file, random_below(2) ? "%" PRIx64 : "%" PRIX64, line->address);
	fprintf(file, "%s%s%c%sf%u", blank, PICK("", "000000000000001b "), line->type, blank,
		line->id);
	if (line->address >= MODULES)
		fprintf(file, "%s[kvm]", blank);
	fputs(PICK("\n", "\r\n", " \n", "\r", "\r\r\n"), file);
}

TEST(neither_order_nor_spelling_matters)
{
	for (int round = 0; round < 300; round++) {
		struct line lines[40] = { { BASE, 0, 'T' } };
		size_t in_order = random_below(COUNT_OF(lines)), lengths[2];
		char *texts[2];
		FILE *clean = open_memstream(&texts[0], &lengths[0]);
		FILE *untidy = open_memstream(&texts[1], &lengths[1]);
		struct symbols wanted, got;

		for (unsigned i = 1; i < COUNT_OF(lines); i++)
			lines[i] = (struct line){ lines[i - 1].address + random_magnitude(20) +
							  (i == 30 ? MODULES - BASE : 0),
						  i, "tTwWdDbBrA"[random_below(10)] };
		for (size_t i = 0; i < COUNT_OF(lines); i++)
			fprintf(clean, "%016" PRIx64 " %c f%u%s\n", lines[i].address, lines[i].type,
				lines[i].id, lines[i].address >= MODULES ? "\t[kvm]" : "");
		fputs(PICK("", "\xef\xbb\xbf"), untidy);
		for (size_t i = 0; i < COUNT_OF(lines); i++) {
			size_t other = i + (i < in_order ? 0 : random_below(COUNT_OF(lines) - i));

			write_untidily(untidy, &lines[other]);
			lines[other] = lines[i];
		}
		fclose(clean);
		fclose(untidy);
		assert_null(symbols_parse(&wanted, texts[0], lengths[0]));
		assert_null(symbols_parse(&got, texts[1], lengths[1]));
		assert_int_equal(got.functions.count, wanted.functions.count);
		vec_each(function, wanted.functions) {
			const struct symbol *same = symbols_at(&got, function->address);

			assert_non_null(same);
			assert_string_equal(same->name, function->name);
			assert_int_equal(same->size, function->size);
			assert_int_equal(!same->module, !function->module);
		}
		symbols_free(&wanted);
		symbols_free(&got);
	}
}

TEST(damaged_text_never_gives_functions_that_overlap)
{
	for (int round = 0; round < 3000; round++) {
		char text[sizeof(kallsyms)];
		struct symbols symbols;

		memcpy(text, kallsyms, sizeof(text));
		for (uint64_t left = random_magnitude(7); left; left--)
			text[random_below(sizeof(text))] = "\n\r\t []0fxT_\1\xff"[random_below(13)];
		if (parse_bytes(&symbols, text, random_below(sizeof(text))))
			continue;
		vec_each(function, symbols.functions) {
			assert_true(function->name[0] && !strpbrk(function->name, " \t\r\n"));
			assert_ptr_equal(symbols_at(&symbols, function->address), function);
			if (function > symbols.functions.items)
				assert_in_range(function[-1].size, 1,
						function->address - function[-1].address);
		}
		symbols_free(&symbols);
	}
}

RUN(T(a_function_has_its_best_name_and_ends_at_any_symbol), T(the_slide_comes_from_lstar),
    T(on_arm64_the_slide_comes_from_the_plain_or_the_hardened_vectors),
    T(a_useless_file_is_refused_with_its_cause), T(neither_order_nor_spelling_matters),
    T(damaged_text_never_gives_functions_that_overlap))
