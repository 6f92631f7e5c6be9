/* Reads each recording twice: first to find its VMs and heaviest rows, then to track those rows. */
#include "diff/diff.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "diff/top_k.h"
#include "model/why.h"
#include "util/parse.h"

#define MAX_CANDIDATES 32768
/* This much stall weighs as much as one exit, so that a rare, slow exit gets a row too. */
#define NS_PER_WEIGHT 10000
/* If more of the exits have the cause "other", the rows of the real causes are distorted. */
#define FOLDED_SHARE 0.01

/* Cuts the intervals in which one VM, or any VM, was present into batches. */
struct batching {
	size_t intervals, passed;
	unsigned batch;
	uint64_t present_ns;
	double presence[MAX_BATCHES];
};

enum candidates {
	OF_REASONS,
	OF_CAUSES,
	OF_CULPRITS,
	CANDIDATE_LISTS,
};

struct builder {
	struct diff *diff;
	const struct filter *filter;
	unsigned by;
	struct top_k candidates[SIDES][CANDIDATE_LISTS];
	/* Of the side that is being read */
	enum side side;
	struct track *tracks;       /* one for each row */
	struct batching host, *vms; /* the second has one for each pair */
	uint64_t folded_exits;
	/* Of the VM that is being read */
	size_t pair;
	double weight, surplus;
	uint64_t roles;                    /* of the cause that is being visited */
	const struct probe_counts *probed; /* of the reason that is being visited, or NULL */
};

typedef void visit_exits(struct builder *, struct group_key, const struct tally *);

/* Visits each exit twice if causes are wanted: under its reason, and under its cause. */
static void each_row(struct builder *builder, const struct vm *vm, visit_exits *visit)
{
	vec_each(vcpu, vm->vcpus) {
		uint64_t id = builder->by & BY_VCPU ? vcpu->id : ANY;

		if (!filter_takes_vcpu(builder->filter, vcpu->id))
			continue;
		vec_each(row, vcpu->rows) {
			builder->probed = &row->probed;
			visit(builder, GROUP_KEY(vm->serial, id, row->key), &row->tally);
		}
		builder->probed = NULL;
		if (!builder->diff->wanted_causes)
			continue;
		vec_each(row, vcpu->causes.rows) {
			struct group_key key = GROUP_KEY(vm->serial, id, reason_key(row->cause));

			key.cause_flags = row->cause.key & (CAUSE_FLAGS | KEY_NESTED) &
					  ~(CAUSE_UNSUPPORTED | CAUSE_ROLES);
			builder->roles = row->cause.key & CAUSE_ROLES;
			key.operand = row->cause.operand;
			visit(builder, key, &row->tally);
		}
	}
}

typedef void visit_culprit(struct builder *, struct group_key, const char *name,
			   const struct tally *);

/* Visits the VM's lost time. Each tally has that time as its stall, whatever the part. */
static void each_culprit(struct builder *builder, const struct snapshot *interval,
			 const struct vm *vm, visit_culprit *visit)
{
	struct why why;

	if (!(interval->features & WITH_CULPRITS) || builder->diff->has_reason_filter)
		return;
	why_build(&why, interval, vm, builder->filter);
	vec_each(row, why.rows)
		if (is_lost_time(row) && row->key.kind != CULPRIT_IO_WAIT)
			visit(builder,
			      GROUP_KEY(vm->serial, ANY,
					culprit_row_key(row->key.part, row->key.kind)),
			      row->key.name, &(struct tally){ .ns[PART_KERNEL] = row->ns });
	why_free(&why);
	/* why_build() cuts a wait down to its last interval, so a slower disk would seem to cost
	 * less. */
	vec_each(vcpu, vm->vcpus)
		vec_each(row, vcpu->culprits.rows) {
			const struct tally *waits = &row->tally;

			if (row->key.kind == CULPRIT_IO_WAIT &&
			    filter_takes_vcpu(builder->filter, vcpu->id))
				visit(builder,
				      GROUP_KEY(vm->serial, ANY,
						culprit_row_key(PART_IDLE, CULPRIT_IO_WAIT)),
				      "",
				      &(struct tally){ waits->exits,
						       waits->timed,
						       { [PART_KERNEL] = tally_total_ns(waits) },
						       waits->max_ns,
						       waits->histogram });
		}
}

static bool has_cause(struct group_key key)
{
	return key.cause_flags != ANY;
}

static bool takes_vm(const struct filter *filter, const struct vm *vm)
{
	if (filter_takes_vm(filter, &vm->identity))
		vec_each(vcpu, vm->vcpus)
			if (filter_takes_vcpu(filter, vcpu->id))
				return true;
	return false;
}

/* Across vendors only classes count, since one word can name a reason here and a class there. */
static bool takes_reason(const struct builder *builder, uint64_t key)
{
	enum isa_id isa = builder->diff->sides[builder->side].span.host.isa;

	if (!builder->diff->by_class || !builder->filter->reasons.count)
		return filter_takes_reason(builder->filter, isa, key);
	vec_each(wanted, builder->filter->reasons)
		if (!strcasecmp(*wanted, class_names[reason_class(isa, key)]))
			return true;
	return false;
}

static void add_candidate(struct builder *builder, struct group_key key, const struct tally *tally)
{
	double ns = (double)tally_stall_ns(tally) + (double)tally->ns[PART_POLL];

	if (tally->exits || ns > 0)
		top_k_add(&builder->candidates[builder->side]
					      [has_cause(key) ? OF_CAUSES : OF_REASONS],
			  key, (double)tally->exits + ns / NS_PER_WEIGHT);
}

static void add_culprit_candidate(struct builder *builder, struct group_key key, const char *name,
				  const struct tally *tally)
{
	(void)name;
	top_k_add(&builder->candidates[builder->side][OF_CULPRITS], key,
		  (double)tally_stall_ns(tally));
}

static bool find_candidates(struct builder *builder, const struct diff_source *source)
{
	struct diff *diff = builder->diff;
	const struct snapshot *interval;
	const struct inventory *inventory;

	for (size_t index = 0; index < source->intervals; index++) {
		if (!source->read(source->context, index, &interval, &inventory))
			return false;
		run_metadata_add(&diff->sides[builder->side], interval, inventory);
		vec_each(vm, interval->vms) {
			struct vm_run *run = NULL;

			if (!takes_vm(builder->filter, vm) ||
			    !(run = pairing_add(&diff->pairing, builder->side, interval, index,
						vm)))
				continue;
			each_row(builder, vm, add_candidate);
			each_culprit(builder, interval, vm, add_culprit_candidate);
			vec_each(vcpu, vm->vcpus)
				if (filter_takes_vcpu(builder->filter, vcpu->id))
					run->guest_ns += vcpu->guest_ns;
		}
	}
	return true;
}

/* NULL unless the VM is compared. */
static const struct vm_run *compared_run(const struct builder *builder, uint64_t serial)
{
	const struct pairing *pairing = &builder->diff->pairing;
	const struct vm_run *run = vec_find(pairing->runs[builder->side], serial);

	return run && is_compared(&pairing->pairs.items[run->pair]) ? run : NULL;
}

/* The key of the row that has these exits of builder->pair, in a table by those dimensions. */
static struct group_key row_key(const struct builder *builder, struct group_key exits, unsigned by)
{
	enum isa_id isa = builder->diff->sides[builder->side].span.host.isa;

	if (by & BY_REASON && builder->diff->by_class)
		exits.key = reason_class(isa, exits.key) | (exits.key & KEY_NESTED);
	exits.serial = by & BY_VM ? builder->pair : ANY;
	exits.vcpu = by & BY_VCPU ? exits.vcpu : ANY;
	exits.key = by & (BY_REASON | BY_CULPRIT) ? exits.key : ANY;
	return exits;
}

static void choose_rows(struct builder *builder, struct top_k *rows, unsigned by)
{
	struct top_k *candidates =
		&builder->candidates[builder->side][by & BY_CULPRIT ? OF_CULPRITS
						    : by & BY_CAUSE ? OF_CAUSES
								    : OF_REASONS];
	double duration = fmax((double)builder->diff->sides[builder->side].span.duration_ns, 1);

	builder->diff->has_dropped_rows |= top_k_settle(candidates);
	vec_each(item, candidates->items) {
		const struct vm_run *run = compared_run(builder, item->key.serial);
		bool repeats_reason = !builder->by && by & BY_CAUSE &&
				      kind_of_flags(item->key.cause_flags) == CAUSE_NONE;
		bool is_unlike = by & BY_CULPRIT &&
				 builder->diff->unlike_parts >> item->key.key / CULPRIT_KINDS & 1;

		if (!run || repeats_reason || is_unlike || !takes_reason(builder, item->key.key))
			continue;
		builder->pair = run->pair;
		top_k_add(rows, row_key(builder, item->key, by), item->weight / duration);
	}
}

static void add_table(struct builder *builder, struct diff_table *table, unsigned by)
{
	struct diff *diff = builder->diff;
	struct top_k rows = { .limit = MAX_DIFF_ROWS };

	for (builder->side = 0; builder->side < SIDES; builder->side++)
		choose_rows(builder, &rows, by);
	diff->has_dropped_rows |= top_k_settle(&rows);
	*table = (struct diff_table){ by, .count = rows.items.count };
	vec_each(row, rows.items)
		*vec_push(diff->rows) =
			(struct diff_row){ row->key, by,
					   by & BY_VM ? &diff->pairing.pairs.items[row->key.serial]
						      : NULL };
	vec_free(rows.items);
}

/* Without its hook, a kind's time is in another kind, which would show as a change in both. */
static unsigned parts_with_gaps(unsigned gaps)
{
	static const unsigned parts_of[GAPS] = {
		[GAP_SWITCHES] = 1 << PART_RUNQUEUE | 1 << PART_VMM | 1 << PART_BLOCKED,
		[GAP_FAULT_KINDS] = 1 << PART_KERNEL | 1 << PART_BLOCKED,
		[GAP_HALT_ENDS] = 1 << PART_IDLE,
	};
	unsigned found = 0;

	for (enum gap gap = 0; gap < GAPS; gap++)
		found |= gaps >> gap & 1 ? parts_of[gap] : 0;
	return found;
}

static void add_tables(struct builder *builder)
{
	struct diff *diff = builder->diff;
	const struct snapshot *a = &diff->sides[SIDE_A].span, *b = &diff->sides[SIDE_B].span;
	unsigned by = builder->by;

	diff->timed = a->timed && b->timed;
	diff->has_causes = a->features & b->features & WITH_CAUSES;
	diff->has_culprits = diff->timed && a->features & b->features & WITH_CULPRITS;
	diff->unlike_parts = parts_with_gaps(a->gaps ^ b->gaps);
	diff->by_class = a->host.isa != b->host.isa;
	vec_push(diff->rows)->group_key = WHOLE_HOST;
	if (by & BY_CAUSE && !diff->has_causes)
		by = (by & ~BY_CAUSE) | BY_REASON;
	if (!by && diff->pairing.compared > 1)
		add_table(builder, &diff->tables[diff->table_count++], BY_VM);
	add_table(builder, &diff->tables[diff->table_count++], by ?: BY_REASON);
	if (!by && diff->has_causes)
		add_table(builder, &diff->tables[diff->table_count++], BY_REASON | BY_CAUSE);
	if (diff->has_culprits)
		add_table(builder, &diff->culprits, BY_VM | BY_CULPRIT);
	diff->total = diff->rows.items;
	diff->culprits.rows = diff->rows.items + diff->rows.count - diff->culprits.count;
	for (size_t i = 0, first = 1; i < diff->table_count; first += diff->tables[i++].count)
		diff->tables[i].rows = diff->rows.items + first;
}

/* Counts the intervals that have a compared VM. The VMs' runs may leave gaps, and overlap. */
static size_t count_used_intervals(const struct builder *builder, size_t intervals)
{
	bool *is_used = allocated(calloc(intervals + 1, sizeof(*is_used)));
	bool timed = builder->diff->sides[builder->side].span.timed;
	size_t count = 0;

	vec_each(run, builder->diff->pairing.runs[builder->side]) {
		if (!compared_run(builder, run->serial))
			continue;
		for (size_t i = run->first + !timed; i + (!timed && run->ended) <= run->last; i++) {
			count += !is_used[i];
			is_used[i] = true;
		}
	}
	free(is_used);
	return count;
}

static void next_interval(struct batching *batching)
{
	size_t batch = batching->passed++ * MAX_BATCHES / MAX(batching->intervals, MAX_BATCHES);

	batching->batch = MIN(batch, MAX_BATCHES - 1);
}

static struct batching *batching_of(struct builder *builder, const struct diff_row *row)
{
	return row->vm ? &builder->vms[row->group_key.serial] : &builder->host;
}

static void track_row(struct builder *builder, const struct diff_row *row,
		      const struct tally *tally)
{
	struct track *track = &builder->tracks[row - builder->diff->total];

	track_add(track, batching_of(builder, row)->batch, tally, builder->weight);
	if (builder->probed)
		track_add_probed(track, builder->probed, builder->weight);
	track->surplus += builder->surplus * builder->weight * (double)tally_stall_ns(tally);
}

static struct diff_row *find_row(const struct builder *builder, const struct diff_table *table,
				 struct group_key exits)
{
	struct group_key key = row_key(builder, exits, table->by);

	return bsearch(&key, table->rows, table->count, sizeof(*table->rows), compare_group_keys);
}

static void track_exits(struct builder *builder, struct group_key exits, const struct tally *tally)
{
	const struct diff *diff = builder->diff;

	if (!takes_reason(builder, exits.key))
		return;
	if (!has_cause(exits))
		track_row(builder, diff->total, tally);
	else if (kind_of_flags(exits.cause_flags) == CAUSE_OTHER)
		builder->folded_exits += tally->exits;
	for (size_t i = 0; i < diff->table_count; i++) {
		const struct diff_table *table = &diff->tables[i];

		if (!!(table->by & BY_CAUSE) != has_cause(exits))
			continue;

		struct diff_row *row = find_row(builder, table, exits);

		if (!row)
			continue;
		track_row(builder, row, tally);
		row->roles |= has_cause(exits) ? builder->roles : 0;
	}
}

static void track_culprit(struct builder *builder, struct group_key key, const char *name,
			  const struct tally *tally)
{
	const struct diff_row *row = find_row(builder, &builder->diff->culprits, key);
	struct culprit_row named = { .tally.ns[PART_KERNEL] = tally_stall_ns(tally) };

	if (!row)
		return;
	track_row(builder, row, tally);
	snprintf(named.key.name, sizeof(named.key.name), "%s", name);
	culprit_rows_add(&builder->tracks[row - builder->diff->total].names, &named);
}

/* The share of a VM's guest time on this side that the other side lacks. */
static double surplus_of(const struct vm_pair *pair, enum side side)
{
	const struct presence *own = &pair->sides[side], *other = &pair->sides[!side];
	double here = (double)own->guest_ns / (double)own->present_ns;
	double there = (double)other->guest_ns / (double)other->present_ns;

	return here > there ? 1 - there / here : 0;
}

static void track_interval(struct builder *builder, const struct snapshot *interval, size_t index)
{
	const struct pairing *pairing = &builder->diff->pairing;
	struct batching *host = &builder->host;
	size_t tracked = 0;

	vec_each(vm, interval->vms) {
		const struct vm_run *run = compared_run(builder, vm->serial);
		uint64_t present_ns = run ? run_presence_ns(run, interval, index, vm) : 0;

		if (!present_ns || !takes_vm(builder->filter, vm))
			continue;

		const struct vm_pair *pair = &pairing->pairs.items[run->pair];
		struct batching *own = &builder->vms[run->pair];
		double whole_ns = (double)pair->sides[builder->side].present_ns;

		if (!tracked++)
			next_interval(host);
		own->intervals = pair->sides[builder->side].intervals;
		next_interval(own);
		own->present_ns += present_ns;
		host->present_ns += present_ns;
		own->presence[own->batch] += (double)present_ns / whole_ns;
		host->presence[host->batch] +=
			(double)present_ns / whole_ns / (double)pairing->compared;
		builder->pair = run->pair;
		builder->weight = NS_PER_S / whole_ns;
		builder->surplus = surplus_of(pair, builder->side);
		each_row(builder, vm, track_exits);
		if (builder->diff->has_culprits)
			each_culprit(builder, interval, vm, track_culprit);
	}
}

static void name_majority(char mostly[CULPRIT_NAME_SIZE], const struct culprit_rows *names)
{
	uint64_t whole_ns = 0;

	vec_each(row, names->rows)
		whole_ns += tally_stall_ns(&row->tally);
	vec_each(row, names->rows)
		if (tally_stall_ns(&row->tally) > whole_ns / 2)
			memcpy(mostly, row->key.name, CULPRIT_NAME_SIZE);
}

bool diff_has_probed(const struct diff *diff, const struct diff_row *row, enum measure measure)
{
	unsigned a = diff->sides[SIDE_A].probes, b = diff->sides[SIDE_B].probes;

	if (row->by & (BY_CAUSE | BY_CULPRIT))
		return false;
	if (measure ==
	    MEASURE_HANDLER) /* the CR probe's time would be wrong in a row of all exits */
		return a & b & (row->by & BY_REASON ? PROBE_HANDLERS | PROBE_CR : PROBE_HANDLERS);
	return a & b & (measure == MEASURE_THUNKS ? PROBE_THUNKS : PROBE_WALKS);
}

static bool is_measured(const struct diff *diff, const struct diff_row *row, enum measure measure)
{
	if (measure >= FIRST_PROBED)
		return diff_has_probed(diff, row, measure);
	if (row->by & BY_CULPRIT)
		return measure == MEASURE_STALL || (is_io_wait(row) && measure != MEASURE_POLL);
	return diff->timed || measure == MEASURE_RATE;
}

static void estimate_row(struct builder *builder, struct diff_row *row)
{
	const struct batching *batching = batching_of(builder, row);
	struct track *track = &builder->tracks[row - builder->diff->total];
	enum side side = builder->side;

	track_finish(track);
	name_majority(row->mostly[side], &track->names);
	culprit_rows_free(&track->names);
	row->exits[side] = track->exits;
	row->present_ns[side] = batching->present_ns;
	for (enum measure measure = 0; measure < MEASURES; measure++)
		row->estimates[measure][side] =
			is_measured(builder->diff, row, measure)
				? track_estimate(track, batching->presence, measure)
				: (struct estimate){ .value = NAN, .variance = NAN };
	if (row->estimates[MEASURE_STALL][side].value > 0)
		row->surplus[side] = track->surplus / row->estimates[MEASURE_STALL][side].value;
}

static bool track_rows(struct builder *builder, const struct diff_source *source)
{
	struct diff *diff = builder->diff;
	const struct snapshot *interval;
	const struct inventory *inventory;
	bool is_read = true;

	builder->tracks = allocated(calloc(diff->rows.count, sizeof(*builder->tracks)));
	builder->vms = allocated(calloc(diff->pairing.pairs.count + 1, sizeof(*builder->vms)));
	builder->host = (struct batching){ count_used_intervals(builder, source->intervals) };
	builder->folded_exits = 0;
	for (size_t i = 0; is_read && diff->pairing.compared && i < source->intervals; i++)
		if ((is_read = source->read(source->context, i, &interval, &inventory)))
			track_interval(builder, interval, i);
	diff->has_missed_thunks |= builder->tracks[0].probed.missed_calls > 0;
	diff->has_folded_causes |=
		diff->has_causes &&
		(double)builder->folded_exits > FOLDED_SHARE * (double)builder->tracks[0].exits;
	vec_each(row, diff->rows)
		estimate_row(builder, row);
	free(builder->tracks);
	free(builder->vms);
	return is_read;
}

bool diff_build(struct diff *diff, const struct diff_source sources[SIDES],
		const struct filter *filter, unsigned by)
{
	struct builder builder = { diff, filter, by };
	bool is_read = true;

	*diff = (struct diff){ .wanted_causes = !by || by & BY_CAUSE,
			       .has_reason_filter = filter->reasons.count };
	for (enum side side = 0; is_read && side < SIDES; side++) {
		builder.side = side;
		for (int list = 0; list < CANDIDATE_LISTS; list++)
			builder.candidates[side][list].limit = MAX_CANDIDATES;
		is_read = find_candidates(&builder, &sources[side]);
	}
	differences_find(&diff->differences, &diff->sides[SIDE_A], &diff->sides[SIDE_B]);
	pairing_match(&diff->pairing);
	add_tables(&builder);
	for (enum side side = 0; side < SIDES; side++) {
		builder.side = side;
		for (int list = 0; list < CANDIDATE_LISTS; list++)
			vec_free(builder.candidates[side][list].items);
		is_read = is_read && track_rows(&builder, &sources[side]);
	}
	if (is_read)
		diff_evaluate(diff);
	return is_read;
}

void diff_free(struct diff *diff)
{
	for (enum side side = 0; side < SIDES; side++) {
		run_metadata_free(&diff->sides[side]);
		vec_free(diff->pairing.runs[side]);
	}
	vec_free(diff->pairing.pairs);
	vec_free(diff->rows);
	vec_free(diff->differences.items);
}
