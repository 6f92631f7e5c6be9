/*
 * Usage: census LABEL [PID...]
 * Prints as JSON what each kvmlens holds, or without a pid what is attached to the kernel.
 * The status is 0 if that is nothing. No vCPU may start meanwhile: counting a queue empties it.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "records.h"

#define MAX_VCPU_STATS 65536

/* The number after the first line's start that matches, or -1. */
static long number_in(const char *path, const char *lead)
{
	FILE *file = fopen(path, "re");
	char line[256];
	long number = -1;

	while (file && number < 0 && fgets(line, sizeof(line), file))
		if (!strncmp(line, lead, strlen(lead)))
			number = strtol(line + strlen(lead), NULL, 10);
	if (file)
		fclose(file);
	return number;
}

/* Returns whether the count is 0, or unknown. */
static bool print_count(const char *name, long count)
{
	if (count < 0)
		printf(",\"%s\":null", name);
	else
		printf(",\"%s\":%ld", name, count);
	return count <= 0;
}

/* Lockdown closes some of these files. */
static long count_lines(const char *path)
{
	FILE *file = fopen(path, "re");
	long lines = 0;

	if (!file)
		return -1;
	for (int letter; (letter = getc(file)) != EOF;)
		lines += letter == '\n';
	fclose(file);
	return lines;
}

static long count_ids(int (*next)(__u32, __u32 *))
{
	long count = 0;

	for (__u32 id = 0; !next(id, &id);)
		count++;
	return count;
}

static long count_paths(const char *pattern)
{
	glob_t found = { 0 };
	long count = glob(pattern, GLOB_NOSORT, NULL, &found) ? 0 : (long)found.gl_pathc;

	globfree(&found);
	return count;
}

/* A reading opens files for a moment, and that moment is long while it waits for the CPU. */
static long count_lasting_files(const char *pid)
{
	char files[64], status[64];
	long least = LONG_MAX;

	snprintf(files, sizeof(files), "/proc/%s/fd/*", pid);
	snprintf(status, sizeof(status), "/proc/%s/status", pid);
	for (int looks = 0, asleep = 0; looks < 100 && asleep < 3; looks++, usleep(15000)) {
		long count = count_paths(files);

		least = count < least ? count : least;
		asleep += number_in(status, "State:\tS") >= 0;
	}
	return least;
}

static bool print_kernel(void)
{
	long amd = number_in("/sys/module/kvm_amd/refcnt", "");
	bool clean = true;

	clean &= print_count("links", count_ids(bpf_link_get_next_id));
	clean &= print_count("programs", count_ids(bpf_prog_get_next_id));
	clean &= print_count("maps", count_ids(bpf_map_get_next_id));
	clean &= print_count("kprobes", count_lines("/sys/kernel/debug/kprobes/list"));
	clean &= print_count("kvm_users", number_in("/sys/module/kvm/refcnt", "") -
						  count_paths("/sys/module/kvm/holders/*"));
	clean &= print_count("vendor_users",
			     amd < 0 ? number_in("/sys/module/kvm_intel/refcnt", "") : amd);
	return clean;
}

static int open_map(const char *pid, const char *name)
{
	char pattern[64];
	glob_t files;

	snprintf(pattern, sizeof(pattern), "/proc/%s/fdinfo/*", pid);
	if (glob(pattern, 0, NULL, &files))
		errx(2, "there is no process %s", pid);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		long id = number_in(files.gl_pathv[i], "map_id:");
		int fd = id < 0 ? -1 : bpf_map_get_fd_by_id(id);
		struct bpf_map_info info = { 0 };
		__u32 size = sizeof(info);

		if (fd < 0)
			continue;
		if (!bpf_obj_get_info_by_fd(fd, &info, &size) && !strcmp(info.name, name)) {
			globfree(&files);
			return fd;
		}
		close(fd);
	}
	errx(2, "process %s has no map called %s", pid, name);
}

static long count_entries(int map)
{
	__u64 key;
	long count = 0;

	while (!bpf_map_get_next_key(map, count ? &key : NULL, &key))
		count++;
	return count;
}

static long count_stats(int first_stats, int chunks)
{
	struct bpf_map_info first = { 0 };
	__u32 size = sizeof(first), id;

	bpf_obj_get_info_by_fd(first_stats, &first, &size);

	__u32 index = first.max_entries / VCPUS_PER_CHUNK;

	while (!bpf_map_lookup_elem(chunks, &index, &id))
		index++;
	return (long)index * VCPUS_PER_CHUNK;
}

static long count_free_stats(int queue)
{
	static __u32 ids[MAX_VCPU_STATS];
	bool is_free[MAX_VCPU_STATS] = { false };
	long count = 0;

	while (count < MAX_VCPU_STATS && !bpf_map_lookup_and_delete_elem(queue, NULL, &ids[count]))
		count++;
	for (long i = 0; i < count; i++) {
		if (ids[i] >= MAX_VCPU_STATS || is_free[ids[i]])
			errx(2, "id %u is free twice, or does not exist", ids[i]);
		is_free[ids[i]] = true;
		bpf_map_update_elem(queue, NULL, &ids[i], BPF_ANY);
	}
	return count;
}

static bool print_watcher(const char *pid)
{
	static const char *const tables[] = { "vcpus", "threads", "processes" };
	long stats_count = count_stats(open_map(pid, "first_stats"), open_map(pid, "chunks"));
	bool clean = true;
	char path[64];

	printf("{\"stats\":%ld", stats_count);
	clean &= print_count("taken",
			     labs(stats_count - count_free_stats(open_map(pid, "free_stats"))));
	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++)
		clean &= print_count(tables[i], count_entries(open_map(pid, tables[i])));
	snprintf(path, sizeof(path), "/proc/%s/status", pid);
	print_count("heap_kb", number_in(path, "RssAnon:"));
	print_count("files", count_lasting_files(pid));
	putchar('}');
	return clean;
}

int main(int argc, char **argv)
{
	bool clean = true;

	if (argc < 2)
		errx(2, "usage: census LABEL [PID...]");
	printf("{\"census\":\"%s\"", argv[1]);
	if (argc == 2)
		clean = print_kernel();
	for (int i = 2; i < argc; i++) {
		fputs(i == 2 ? ",\"watchers\":[" : ",", stdout);
		clean &= print_watcher(argv[i]);
	}
	puts(argc == 2 ? "}" : "]}");
	return !clean;
}
