#include "record/unknown_keys.h"

#include <string.h>

#define KNOWN_KEY_BITS (2 * KEY_OTHER - 1)
#define KNOWN_CAUSE_BITS (2 * LAST_CAUSE_FLAG - 1)

int compare_cause_keys(const void *left, const void *right)
{
	return compare_words(left, right, sizeof(struct cause_key) / sizeof(uint64_t));
}

/* Unknown keys are the highest, so their rows are the last. */
static void fold_reasons(struct vcpu *vcpu)
{
	while (vcpu->rows.count && vcpu->rows.items[vcpu->rows.count - 1].key > KNOWN_KEY_BITS) {
		struct reason_row row = vcpu->rows.items[--vcpu->rows.count];
		struct reason_row *other = vec_get(vcpu->rows, KEY_OTHER);

		tally_add(&other->tally, &row.tally);
		probe_counts_add(&other->probed, &row.probed);
		tally_free(&row.tally);
	}
}

static bool rename_if_unknown(struct cause_key *cause)
{
	if (reason_key(*cause) > KNOWN_KEY_BITS)
		*cause = other_cause(KEY_OTHER);
	else if (cause->key > KNOWN_CAUSE_BITS || kind_of_flags(cause->key) >= CAUSE_KINDS)
		*cause = other_cause(cause->key);
	else
		return false;
	return true;
}

/* One sort, since an insertion for each row would let a hostile file take quadratic time. */
static void fold_causes(struct cause_rows *causes)
{
	struct cause_tally *last = causes->rows.items;
	bool any = false;

	vec_each(row, causes->rows)
		any |= rename_if_unknown(&row->cause);
	if (!any)
		return;
	qsort(last, causes->rows.count, sizeof(*last), compare_cause_keys);
	for (size_t i = 1; i < causes->rows.count; i++) {
		struct cause_tally *row = &causes->rows.items[i];

		if (compare_cause_keys(last, row) != 0) {
			*++last = *row;
		} else {
			tally_add(&last->tally, &row->tally);
			tally_free(&row->tally);
		}
	}
	causes->rows.count = last + 1 - causes->rows.items;
}

/* A later release also counts the time of a new part in one of ours. */
static void rename_culprit(struct culprit_row *row)
{
	struct culprit_key *key = &row->key;
	size_t length = strlen(key->name);

	memset(key->name + length, 0, sizeof(key->name) - length);
	if (key->reason > KNOWN_KEY_BITS)
		key->reason = KEY_OTHER;
	if (key->part >= PARTS || key->kind >= CULPRIT_KINDS) {
		*key = (struct culprit_key){ key->part < PARTS ? key->part
							       : largest_part(row->tally.ns, PARTS),
					     CULPRIT_OTHER, key->reason };
		*row->unit = '\0';
	}
	for (uint64_t part = 0; part < PARTS; part++)
		if (part != key->part)
			row->tally.ns[part] = 0;
}

/* Adding the rows one by one gives them their order and their bounds, whatever the file holds. */
static void fold_culprits(struct culprit_rows *culprits)
{
	struct culprit_rows stored = *culprits;

	*culprits = (struct culprit_rows){ 0 };
	vec_each(row, stored.rows) {
		rename_culprit(row);
		culprit_rows_add(culprits, row);
	}
	culprit_rows_free(&stored);
}

static bool is_known_code(struct code_row *row, void *unused)
{
	struct code_key *key = &row->key;

	(void)unused;
	memset(key->place + strlen(key->place), 0, sizeof(key->place) - strlen(key->place));
	memset(key->target + strlen(key->target), 0, sizeof(key->target) - strlen(key->target));
	key->reason = key->reason > KNOWN_KEY_BITS ? KEY_OTHER : key->reason;
	return key->kind < CODE_ASLEEP && key->number < BUCKETS;
}

static int compare_code_keys(const void *left, const void *right)
{
	return compare_words(left, right, sizeof(struct code_key) / sizeof(uint64_t));
}

static void fold_code(struct vcpu *vcpu)
{
	vec_filter(vcpu->code, is_known_code, NULL);

	struct vcpu stored = { .code = vcpu->code };

	if (!stored.code.count)
		return;
	qsort(stored.code.items, stored.code.count, sizeof(struct code_row), compare_code_keys);
	memset(&vcpu->code, 0, sizeof(vcpu->code));
	vec_each(row, stored.code)
		code_row_add(vcpu, row);
	vec_free(stored.code);
}

static void drop_stats_from(struct kvm_stats *stats, uint64_t index)
{
	while (stats->rows.count && stats->rows.items[stats->rows.count - 1].index >= index)
		stats->rows.count--;
}

void fold_unknown_keys(struct vm *vm)
{
	drop_stats_from(&vm->kvm_stats, VM_STATS);
	vec_each(vcpu, vm->vcpus) {
		if (vcpu->unfinished.key > KNOWN_KEY_BITS)
			vcpu->unfinished.key = KEY_OTHER;
		fold_reasons(vcpu);
		fold_causes(&vcpu->causes);
		fold_culprits(&vcpu->culprits);
		fold_code(vcpu);
		drop_stats_from(&vcpu->kvm_stats, VCPU_STATS);
	}
}
