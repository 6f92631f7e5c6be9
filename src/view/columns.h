/* Every figure of a row, for every view. */
#pragma once

#include "model/report.h"

enum column_style {
	STYLE_TEXT,
	STYLE_FLAG,
	STYLE_ID,
	STYLE_COUNT,
	STYLE_DURATION,
	STYLE_SHARE,
	STYLE_RATE,
};

/* Unknown is no text, or the number UNKNOWN. Text is untrusted. */
struct cell {
	const char *text;
	uint64_t number;
};

enum column_id {
	COLUMN_VM,
	COLUMN_KNOWN_AS,
	COLUMN_TENANT,
	COLUMN_VM_ID,
	COLUMN_PID,
	COLUMN_VCPU,
	COLUMN_REASON,
	COLUMN_CODE,
	COLUMN_CLASS,
	COLUMN_NESTED,
	COLUMN_EXITS,
	COLUMN_TIMED,
	COLUMN_STALL,
	COLUMN_PARTS,
	COLUMN_P50 = COLUMN_PARTS + PARTS,
	COLUMN_P99,
	COLUMN_MAX,
	COLUMN_GUEST,
	COLUMN_CPU,
	COLUMN_VCPUS,
	COLUMN_RATE,
	COLUMN_STALL_SHARE,
	COLUMN_POLL_SHARE,
	COLUMN_GUEST_SHARE,
	COLUMN_CPU_SHARE,
	COLUMN_VCPU_CPU_SHARE,
	COLUMN_OTHER_CPU_SHARE,
	COLUMN_MOSTLY,
	COLUMN_COST,
	COLUMN_COUNT,
};

struct column {
	const char *field; /* in JSON and CSV, or NULL */
	const char *heading;
	enum column_style style;
	struct cell (*get)(const struct report *, const struct group *, int part);
	unsigned needs, excludes; /* dimensions */
	bool needs_timing;
	int part;
};

extern const struct column columns[COLUMN_COUNT];

bool column_applies(enum column_id id, unsigned by);
bool column_is_field(enum column_id id, unsigned by);
struct cell column_cell(enum column_id id, const struct report *report, const struct group *group);

/* Safe for the terminal, and to be freed. */
char *column_text(enum column_id id, const struct report *report, const struct group *group);
