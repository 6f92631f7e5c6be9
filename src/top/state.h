/* What the live screen knows, and where its user is. It draws nothing. */
#pragma once

#include "advise/groups.h"
#include "arch/x86/dispatch/thunk_study.h"
#include "model/checkup.h"
#include "output/whys.h"
#include "top/trends.h"

#define MAX_PANES 2
#define MAX_DEPTH 5 /* the host, a VM, a vCPU, a reason, a cause */

/* The position in one list. The cursor stays with its row when the order changes. */
struct cursor {
	struct group_key group_key;
	bool pinned; /* false until the user moves it from the first row */
	int row, first_shown;
};

struct level {
	struct group_key group_key;
	int focus;
	struct cursor cursors[MAX_PANES];
};

enum top_page {
	PAGE_LISTS,
	PAGE_DISPATCH,
	PAGE_ADVICE,
	PAGE_WHY,
};

/* The steps of applying a finding. Keys only ask; apply.c prepares and writes. */
enum change_step {
	CHANGE_NONE,
	CHANGE_WANTED,
	CHANGE_ASKED,
	CHANGE_CONFIRMED,
};

/* The position in a recording. Keys only set what is wanted; replay.c does the reading. */
struct playback {
	size_t steps; /* 0 on a live screen */
	size_t shown, wanted;
	int speed; /* as a power of two */
	bool is_cut;
	bool asks_time, has_typed_time;
	char typed_time[64];
	const char *problem; /* with the typed time */
};

struct top {
	const struct filter *filter;
	struct snapshot last, totals;
	struct snapshot details;              /* the totals since the features changed */
	unsigned possible_features, features; /* the culprits can be watched beside these */
	char warning[256];                    /* about a feature that the kernel refused */
	struct trends trends;
	uint64_t interval_ns, own_cpu_share;
	struct playback playback;

	struct level levels[MAX_DEPTH];
	int depth;
	struct order order;
	char search[64];
	bool typing, paused, shows_totals, shows_help, wants_reset, wants_quit;
	enum top_page page;
	bool lists_causes, wants_probes;
	size_t sites_to_go; /* that are still to get their probes */
	int first_why;      /* the VM at the top of that page */

	struct advice advice;
	finding_groups groups; /* of the advice */
	int finding;           /* the selected group */
	size_t first_passage;
	bool pins_finding;
	enum change_step change;
	char hint[2 * NAME_SIZE], message[1024]; /* untrusted */

	/* Derived from the above by top_rebuild(). */
	struct report host, here, panes[MAX_PANES];
	int pane_count;
	struct ladder_study ladder;
	struct thunk_study thunks;
	struct whys whys;
};

void top_init(struct top *top, const struct filter *filter, struct order order,
	      uint64_t interval_ns);
void top_free(struct top *top);

/* Frees the last interval early. The next must be added before anything is drawn. */
void top_drop_interval(struct top *top);
/* Takes over the interval, and leaves it empty. */
void top_add_interval(struct top *top, struct snapshot *interval);
void top_reset(struct top *top);

/* The features that the screen needs now. Call top_set_features() once they are watched. */
unsigned top_wanted_features(const struct top *top);
void top_set_features(struct top *top, unsigned features, const struct checkup *checkup);

/* Whether the screen should show causes, but the recording has none. */
bool top_lacks_causes(const struct top *top);

/* Call after any change. */
void top_rebuild(struct top *top);

/* The sums of the whole host, wherever the user is. */
const struct report *top_host(const struct top *top);

struct level *top_level(struct top *top);
void top_select(struct top *top, int pane, int row);
void top_move(struct top *top, int rows);
void top_enter(struct top *top);
void top_leave(struct top *top);
void top_toggle_causes(struct top *top);
void top_toggle_page(struct top *top, enum top_page page);

/* Takes over the advice. */
void top_set_advice(struct top *top, const struct advice *advice);
/* The selected group and its worst finding, or NULL. */
const struct finding_group *top_group(const struct top *top);
const struct finding *top_finding(const struct top *top);

/* The column that stands for the order in a list with these dimensions. */
enum column_id top_sorted_column(const struct top *top, unsigned by);
enum column_id name_column(unsigned by);
