#include "html/run.h"

#include "advise/episodes.h"
#include "html/page.h"
#include "session/replay.h"

struct page_data {
	const struct filter *filter;
	struct replay replay;
	struct snapshot sum;
	struct timeline timeline;
	struct episodes episodes;
};

static void observe(void *context, const struct snapshot *interval)
{
	struct page_data *data = context;

	require_reasons_of(data->filter, interval->host.isa);
	timeline_add(&data->timeline, interval, data->filter);
	episodes_add(&data->episodes, interval, data->filter);
}

static void print(FILE *out, const struct session_config *session, const struct view *view,
		  struct page_data *data)
{
	const struct recording *recording = &data->replay.recording;
	struct dispatch_facts facts;
	struct snapshot advised = snapshot_narrowed(&data->sum, ADVISED_FEATURES, &facts);
	struct advice advice;
	struct html_page page = {
		.snapshot = &data->sum,
		.timeline = &data->timeline,
		.advice = &advice,
		.inventory = &recording->context.inventory,
		.filter = view->filter,
		.guest_code = &view->guest_code,
		.by = view->by,
		.order = view->order,
		.top = view->top,
		.file = session->recording,
		.release = session->release,
		.recorded_intervals = recording->intervals.count,
		.is_cut = recording->is_cut,
		.is_damaged = recording->damaged_at,
	};

	advise_with_episodes(&advice, &advised, &data->episodes, view->filter);
	html_print_page(out, &page);
	advice_free(&advice);
}

int html_run(const struct session_config *session, const struct view *view, const struct sink *sink)
{
	struct page_data data = { view->filter };
	FILE *out = NULL;

	if (!replay_open(&data.replay, session->recording, &session->range))
		return STATUS_FAILED;
	data.timeline.intervals = data.replay.count;
	if (!replay_sum(&data.replay, 0, data.replay.count, view->filter, &data.sum, observe,
			&data))
		replay_complain(&data.replay);
	else if ((out = sink_open(sink)))
		print(out, session, view, &data);
	episodes_clear(&data.episodes);
	timeline_free(&data.timeline);
	snapshot_clear(&data.sum);
	replay_close(&data.replay);
	return sink_close(sink, out) ? STATUS_OK : STATUS_FAILED;
}
