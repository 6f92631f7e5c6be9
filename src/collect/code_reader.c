#include "collect/code_reader.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "collect/last_seen.h"

#define MAX_STACKS 65536
#define BATCH 256

static const char *name_at(const struct code_reader *reader, uint64_t address)
{
	const struct symbol *function = symbols_at(&reader->probes->symbols, address);

	return function ? function->name : UNKNOWN_FUNCTION;
}

/* Polling is the guest's idle time. The way into a sleep and out of it is KVM's own work. */
static bool is_polling(const char *stack)
{
	const char *halt = strstr(stack, ";kvm_vcpu_halt") ?: strstr(stack, ";kvm_vcpu_block");

	return halt && !strstr(halt, ";schedule") && !strstr(halt, "halt;kvm_vcpu_block");
}

/* The caller frees the text. A caller's address is that of the instruction after its call. */
static char *text_of_stack(const struct code_reader *reader, const struct stack_key *key)
{
	size_t depth = 0, size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	while (depth < STACK_DEPTH && key->frames[depth])
		depth++;
	fputs(!depth ? USER_SPACE_FRAME : depth == STACK_DEPTH ? "[cut short];" : "", out);
	while (depth--)
		fprintf(out, "%s%s",
			name_at(reader,
				key->frames[depth] - (depth || key->owner.kind == CODE_ASLEEP)),
			depth ? ";" : "");
	fclose(out);
	return allocated(text);
}

/* Takes the text. Returns its index, or MAX_STACKS if there is no room. */
static uint64_t keep_stack(struct code_reader *reader, char *text)
{
	uint64_t hash = crc32_z(0, (const Bytef *)text, strlen(text));

	for (const struct stack_hash *known; (known = vec_find(reader->hashes, hash)); hash++)
		if (!strcmp(reader->stacks.texts.items[known->index], text)) {
			free(text);
			return known->index;
		}
	if (reader->stacks.texts.count == MAX_STACKS) {
		free(text);
		return MAX_STACKS;
	}
	vec_get(reader->hashes, hash)->index = reader->stacks.texts.count;
	*vec_push(reader->stacks.texts) = text;
	return reader->stacks.texts.count - 1;
}

/* Returns CODE_RESTS, or where the count goes if it gets no row. */
static enum code_rest name_row(struct code_reader *reader, const struct code_owner *owner,
			       struct code_key *key)
{
	const struct place_key *place = (const void *)owner;

	if (owner->kind == CODE_HANDLER) {
		key->number = place->place;
	} else if (owner->kind < CODE_ASLEEP) {
		probes_name_place(reader->probes, place, key);
	} else {
		char *text = text_of_stack(reader, (const void *)owner);

		if (owner->kind == CODE_ON_CPU && is_polling(text)) {
			free(text);
			return REST_POLLING;
		}
		key->number = keep_stack(reader, text);
	}
	return key->number == MAX_STACKS ? REST_DROPPED : CODE_RESTS;
}

static void take_count(struct code_reader *reader, const struct code_owner *owner,
		       struct code_count count, struct snapshot *snapshot)
{
	struct counted_row counted = {
		owner->stats,
		owner->born,
		{ { owner->kind, 0, owner->reason }, count.count, count.ns }
	};
	enum code_rest rest = name_row(reader, owner, &counted.row.key);

	if (rest == CODE_RESTS)
		*vec_push(reader->rows) = counted;
	else
		snapshot->code_rests[rest] += count.count;
}

/* Only a hook that was running at the change of epoch can still add to the last one. */
static void take_epoch(struct code_reader *reader, const struct bpf_map *map,
		       struct snapshot *snapshot)
{
	size_t size = bpf_map__key_size(map);
	char *keys = allocated(malloc(BATCH * size));
	struct code_count counts[BATCH];
	uint64_t position = 0;
	bool is_wanted = snapshot->features & WITH_CODE_ROWS;

	for (bool is_first = true, has_more = true; has_more; is_first = false) {
		uint32_t count = BATCH;

		has_more = !bpf_map_lookup_batch(bpf_map__fd(map), is_first ? NULL : &position,
						 &position, keys, counts, &count, NULL);
		for (uint32_t i = 0; i < count && (has_more || errno == ENOENT); i++) {
			const struct code_owner *owner = (const void *)(keys + i * size);
			int error = errno;

			if (owner->epoch == (uint16_t)reader->programs->bpf->bss->code_epoch)
				continue;
			if (!bpf_map_lookup_and_delete_elem(bpf_map__fd(map), owner, &counts[i]) &&
			    is_wanted)
				take_count(reader, owner, counts[i], snapshot);
			errno = error;
		}
	}
	free(keys);
}

static const struct bpf_map *map_of(const struct kvmlens_bpf *bpf)
{
	return bpf->rodata->with_stacks ? bpf->maps.stacks : bpf->maps.places;
}

void code_reader_begin(struct code_reader *reader)
{
	struct kvmlens_bpf *bpf = reader->programs->bpf;
	uint32_t room = bpf_map__max_entries(map_of(bpf)) / 3;

	reader->vcpus.count = 0;
	reader->has_counts = bpf_map__autocreate(map_of(bpf)) &&
			     (bpf->bss->code_room != room || reader->probes->features ||
			      bpf->rodata->with_stacks);
	bpf->bss->code_room = room;
	__atomic_add_fetch(&bpf->bss->code_epoch, 1, __ATOMIC_SEQ_CST);
}

void code_reader_note(struct code_reader *reader, const struct stats_head *head, uint64_t serial)
{
	uint64_t stats = head->keys.id;

	if (reader->has_counts || reader->rows.count)
		*vec_get(reader->vcpus, stats) =
			(struct read_vcpu){ stats, head->born, serial, head->vcpu_id };
}

struct placing {
	const struct code_reader *reader;
	struct snapshot *snapshot;
};

/* A row's vCPU may have been too new for this reading, so the row gets one more turn. */
static bool finds_no_vcpu_yet(struct counted_row *counted, const struct placing *placing)
{
	const struct read_vcpu *vcpu = vec_find(placing->reader->vcpus, counted->stats);
	struct snapshot *snapshot = placing->snapshot;

	if (vcpu && vcpu->born == counted->born) {
		struct vm *vm = vec_get(snapshot->vms, vcpu->serial);

		code_row_add(vec_get(vm->vcpus, vcpu->id), &counted->row);
		return false;
	}
	if (counted->has_waited)
		snapshot->code_rests[REST_DROPPED] += counted->row.count;
	counted->has_waited = !counted->has_waited;
	return counted->has_waited;
}

void code_reader_finish(struct code_reader *reader, struct snapshot *snapshot)
{
	struct kvmlens_bpf *bpf = reader->programs->bpf;

	snapshot->stacks = &reader->stacks;
	if (!bpf_map__autocreate(map_of(bpf)))
		return;
	if (reader->has_counts)
		take_epoch(reader, map_of(bpf), snapshot);
	vec_filter(reader->rows, finds_no_vcpu_yet, (&(struct placing){ reader, snapshot }));
	bpf->bss->code_rests[REST_SKIPPED] = programs_missed_thunks(reader->programs);
	for (enum code_rest rest = 0; rest < CODE_RESTS; rest++)
		snapshot->code_rests[rest] +=
			advance_total(&reader->reported_rests[rest], bpf->bss->code_rests[rest]);
	if (!reader->programs->plan.arch.counts_skipped_kprobes)
		snapshot->code_rests[REST_SKIPPED] = UNKNOWN;
}

void code_reader_free(struct code_reader *reader)
{
	vec_each(text, reader->stacks.texts)
		free(*text);
	vec_free(reader->stacks.texts);
	vec_free(reader->hashes);
	vec_free(reader->rows);
	vec_free(reader->vcpus);
}
