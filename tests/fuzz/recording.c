/* A libFuzzer target: whatever a file holds, reading and showing it must be safe. */
#include <assert.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "advise/advise.h"
#include "advise/print.h"
#include "counters/print.h"
#include "diff/print.h"
#include "html/page.h"
#include "model/prune.h"
#include "output/order.h"
#include "output/output.h"
#include "output/why_print.h"
#include "record/format.h"
#include "record/reader.h"

#define MAX_BODY_BYTES (1 << 16)
#define MAX_ENTRIES 64

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct filter everything;

static void print_rows(FILE *out, const struct snapshot *snapshot, unsigned by)
{
	struct report rows, vms;
	struct ladder_study ladder;
	struct thunk_study thunks;
	struct page page = { &rows, &vms, SIZE_MAX, false, true, &ladder, &thunks, &everything };

	report_build(&rows, snapshot, &everything, WHOLE_HOST, by);
	report_build(&vms, snapshot, &everything, WHOLE_HOST, BY_VM);
	study_ladder(&ladder, snapshot, &everything, WHOLE_HOST);
	study_thunks(&thunks, snapshot, &everything, WHOLE_HOST);
	order_report(&rows, DEFAULT_ORDER);
	(by & BY_DISPATCH ? table_print_dispatch : table_print)(out, &page);
	(by & BY_DISPATCH ? json_print_dispatch : json_print)(out, &page);
	csv_print(out, &page);
	thunk_study_free(&thunks);
	what_if_free(&ladder.what_if);
	report_free(&rows);
	report_free(&vms);
}

struct input {
	struct recording recording;
	struct snapshot interval, sum;
	struct timeline timeline;
};

static bool read_interval(void *context, size_t index, const struct snapshot **interval,
			  const struct inventory **inventory)
{
	struct input *input = context;

	*interval = &input->interval;
	*inventory = &input->recording.context.inventory;
	return recording_read(&input->recording, index, &input->interval);
}

/* Against its own first half. */
static void print_diff(FILE *out, struct input *input)
{
	size_t count = input->recording.intervals.count;
	const struct diff_source sources[] = { { (count + 1) / 2, read_interval, input },
					       { count, read_interval, input } };
	struct diff diff;
	struct diff_page page = { &diff, { "a", "b" }, .top = SIZE_MAX };

	if (diff_build(&diff, sources, &everything, 0)) {
		table_print_diff(out, &page);
		json_print_diff(out, &page);
	}
	diff_free(&diff);
}

static void print_advice(FILE *out, const struct input *input, bool as_html)
{
	struct advice advice;

	advise(&advice, &input->sum, &everything);
	if (as_html) {
		html_print_page(out, &(struct html_page){
					     &input->sum, &input->timeline, &advice,
					     &input->recording.context.inventory, &everything,
					     &(struct guest_code){ 0 }, BY_VM | BY_REASON,
					     DEFAULT_ORDER, SIZE_MAX, "a", "0",
					     .recorded_intervals = input->timeline.intervals });
	} else {
		advice_print(out, FORMAT_TABLE,
			     &(struct advice_page){ &input->sum, &advice, true });
		advice_print(out, FORMAT_JSON, &(struct advice_page){ &input->sum, &advice, true });
	}
	advice_free(&advice);
}

static void print_culprits_and_counters(FILE *out, const struct snapshot *snapshot)
{
	struct view view = { &everything, .order = DEFAULT_ORDER, .top = SIZE_MAX };

	for (enum format format = FORMAT_TABLE; format <= FORMAT_CSV; format++) {
		why_print(out, format, &(struct why_view){ &view, &everything }, snapshot, false,
			  false);
		counters_print(out, format, &(struct counters_view){ &everything, format % 2 },
			       snapshot, false, false);
	}
}

/* One view for each input, so that there are many inputs a second. */
static void show(struct input *input, size_t size)
{
	static const unsigned rows[] = { BY_VM | BY_VCPU, BY_KIND_OF_EXIT,
					 BY_REASON | BY_DISPATCH };
	size_t view = size % (COUNT_OF(rows) + 4), length;
	char *text;
	FILE *out = allocated(open_memstream(&text, &length));

	if (view < COUNT_OF(rows))
		print_rows(out, &input->sum, rows[view]);
	else if (view == COUNT_OF(rows))
		print_diff(out, input);
	else if (view == COUNT_OF(rows) + 1)
		print_culprits_and_counters(out, &input->sum);
	else
		print_advice(out, input, view % 2);
	fclose(out);
	for (size_t i = 0; i < length; i++)
		assert((unsigned char)text[i] >= ' ' || text[i] == '\n' ||
		       (text[i] == '\r' && text[i + 1] == '\n'));
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { 0 };
	int fd = memfd_create("recording", 0);
	ssize_t written = write(fd, data, size);
	bool is_fine = recording_open(&input.recording, fd);

	assert(written == (ssize_t)size);
	input.timeline.intervals = input.recording.intervals.count;
	for (size_t i = 0; is_fine && i < input.recording.intervals.count; i++)
		if ((is_fine = recording_read(&input.recording, i, &input.interval))) {
			timeline_add(&input.timeline, &input.interval, &everything);
			snapshot_add(&input.sum, &input.interval);
			snapshot_prune(&input.sum, 1, &everything);
		}
	assert(is_fine || *input.recording.problem);
	if (is_fine && input.sum.duration_ns)
		show(&input, size);
	timeline_free(&input.timeline);
	snapshot_clear(&input.sum);
	snapshot_clear(&input.interval);
	recording_close(&input.recording);
	close(fd);
	return 0;
}

/* Of an entry that the data holds whole; or 0. */
static size_t pick_entry(const uint8_t *data, size_t size, unsigned seed)
{
	size_t offsets[MAX_ENTRIES], count = 0;
	struct entry_head head;

	for (size_t at = sizeof(struct file_head); at + sizeof(head) <= size && count < MAX_ENTRIES;
	     at += sizeof(head) + head.size) {
		memcpy(&head, data + at, sizeof(head));
		if (at + sizeof(head) + head.size <= size)
			offsets[count++] = at;
	}
	return count ? offsets[seed % count] : 0;
}

/* Returns the file's new size. */
static size_t mutate_body(uint8_t *data, size_t size, size_t most, size_t at,
			  struct entry_head *head)
{
	static uint8_t raw[MAX_BODY_BYTES], packed[2 * MAX_BODY_BYTES];
	uint8_t *body = data + at + sizeof(*head);
	size_t raw_size = ZSTD_decompress(raw, sizeof(raw), body, head->size);

	if (ZSTD_isError(raw_size))
		return size;
	raw_size = LLVMFuzzerMutate(raw, raw_size,
				    raw_size + 64 < sizeof(raw) ? raw_size + 64 : sizeof(raw));

	size_t packed_size = ZSTD_compress(packed, sizeof(packed), raw, raw_size, 1);

	if (size - head->size + packed_size > most)
		return size;
	memmove(body + packed_size, body + head->size, data + size - body - head->size);
	memcpy(body, packed, packed_size);
	size += packed_size - head->size;
	head->size = packed_size;
	head->raw_size = raw_size;
	head->body_crc = crc_of(body, packed_size);
	return size;
}

/* Most changes get new checksums, or none would get past the first. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	size_t at = pick_entry(data, size, seed / 8);
	struct entry_head head;

	if (!at || seed % 8 == 0)
		return LLVMFuzzerMutate(data, size, most);
	memcpy(&head, data + at, sizeof(head));
	if (seed % 8 == 1)
		LLVMFuzzerMutate((uint8_t *)&head, sizeof(head), sizeof(head));
	else
		size = mutate_body(data, size, most, at, &head);
	head.crc = head_crc(&head);
	memcpy(data + at, &head, sizeof(head));
	return size;
}
