/* What changed from one recording to another, for the VMs that are in both. */
#pragma once

#include "diff/pairing.h"
#include "diff/run_metadata.h"
#include "diff/track.h"
#include "model/report.h"

/* The chance that any figure shows a change where both recordings are of one steady workload. */
#define DIFF_RISK 0.05
#define MAX_DIFF_TABLES 3
#define MAX_DIFF_ROWS 4096 /* in each table */

/* The dimension of the rows by part and kind. No report has it. */
#define BY_CULPRIT (1U << 16)

enum shift {
	SHIFT_UNKNOWN, /* a value or its noise is unknown */
	SHIFT_WITHIN_NOISE,
	SHIFT_LOWER,
	SHIFT_HIGHER,
};

struct contrast {
	double a, b;      /* NAN if unknown */
	double low, high; /* a value of B between these is within the noise; NAN if unknown */
	enum shift shift;
};

struct diff_row {
	/* Its serial is an index of pairs. Across vendors, its key is a class. */
	struct group_key group_key;
	unsigned by;
	const struct vm_pair *vm; /* NULL unless by VM */
	uint64_t roles; /* of its cause; not in the key, since an older recording lacks them */
	uint64_t exits[SIDES], present_ns[SIDES];
	struct estimate estimates[MEASURES][SIDES];
	struct contrast contrasts[MEASURES];
	/* The share of the VMs' guest time that the other side lacks, weighted by their stall. */
	double surplus[SIDES];
	/* In a row of culprits, the untrusted name that has over half of its time, if one has. */
	char mostly[SIDES][CULPRIT_NAME_SIZE];
};

/* A row of culprits has its time in MEASURE_STALL. That of io-wait has both idle and poll. */
static inline uint64_t culprit_row_key(enum part part, enum culprit_kind kind)
{
	return (uint64_t)(kind == CULPRIT_IO_WAIT ? PART_IDLE : part) * CULPRIT_KINDS + kind;
}

static inline enum part part_of_row(const struct diff_row *row)
{
	return row->group_key.key / CULPRIT_KINDS;
}

static inline enum culprit_kind kind_of_row(const struct diff_row *row)
{
	return row->group_key.key % CULPRIT_KINDS;
}

static inline bool is_io_wait(const struct diff_row *row)
{
	return row->by & BY_CULPRIT && kind_of_row(row) == CULPRIT_IO_WAIT;
}

struct diff_table {
	unsigned by;
	struct diff_row *rows; /* changed rows first, each by the size of the change */
	size_t count;
};

enum outcome {
	OUTCOME_UNKNOWN,
	OUTCOME_NO_DIFFERENCE,
	OUTCOME_CHANGED, /* but neither better nor worse */
	OUTCOME_BETTER,
	OUTCOME_WORSE,
	OUTCOME_MIXED,
};

/* A change beyond the noise, and the nanoseconds of stall a second that it stands for. */
struct row_change {
	const struct diff_row *row; /* NULL if there is none */
	enum measure measure;
	double effect;
};

struct diff {
	struct run_metadata sides[SIDES];
	bool overlaps; /* the sides share time; set by the caller, which knows their files */
	struct differences differences;
	struct pairing pairing;
	bool timed, has_causes; /* true of both sides */
	bool has_culprits;      /* true of both sides */
	unsigned unlike_parts;  /* a bit for each part whose hooks only one side had */
	bool has_reason_filter; /* so culprits are not compared */
	bool by_class;          /* the vendors differ */
	bool wanted_causes, has_dropped_rows;
	bool has_folded_causes; /* enough exits lack a row of their own to distort the others' */
	bool has_missed_thunks;
	bool thunks_skew_times;    /* the probes on thunks cost one side more, so no time decides */
	bool drifts[SIDES];        /* in the total stall, rate or cost */
	VEC(struct diff_row) rows; /* the total, and then each table's */
	struct diff_row *total;
	struct diff_table tables[MAX_DIFF_TABLES];
	size_t table_count;
	struct diff_table culprits; /* lost time by VM, part and kind; its rows come last */
	size_t tested, changed;     /* counts of figures */
	enum outcome outcome;
	struct row_change worse, better;
	struct row_change from_work; /* the largest change that more or less work may explain */
	struct row_change culprit_rise, culprit_fall, io_wait_rise; /* the largest of each */
};

/* Each interval is read twice. What read() gives lasts until its next call. */
struct diff_source {
	size_t intervals;
	bool (*read)(void *context, size_t index, const struct snapshot **interval,
		     const struct inventory **inventory);
	void *context;
};

/*
 * With no dimensions, there are tables by VM, by reason and by cause. False if a source failed.
 * Free the diff in either case.
 */
bool diff_build(struct diff *diff, const struct diff_source sources[SIDES],
		const struct filter *filter, unsigned by);
void diff_free(struct diff *diff);

/* The last step of diff_build(): tests the estimates, sorts the rows and sets the outcome. */
void diff_evaluate(struct diff *diff);

static inline bool has_shifted(const struct contrast *contrast)
{
	return contrast->shift >= SHIFT_LOWER;
}

/* Whether both sides had the probes for a measure, and the row can have it. */
bool diff_has_probed(const struct diff *diff, const struct diff_row *row, enum measure measure);
bool diff_row_has_changed(const struct diff_row *row);
