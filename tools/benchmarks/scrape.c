/*
 * Times what a scrape does in user space, natively: reading the slots, adding them to the totals
 * and printing the text. The slots are synthetic, so it needs no KVM.
 */
#include <malloc.h>
#include <string.h>

#include "collect/slot_reader.h"
#include "host/facts.h"
#include "model/parse.h"
#include "view/metrics.h"

#define SCRAPES 15
#define REASONS 16
#define INTERVAL_NS (15 * NS_PER_S)

struct host {
	uint64_t vms, vcpus; /* the second of each VM */
	struct slot *slots;
	struct slot_reader *readers;
	struct dispatch_facts dispatch;
};

static const uint32_t codes[REASONS] = { SVM_INTERRUPT, SVM_CPUID,   SVM_HLT,       SVM_IO,
					 SVM_MSR,       SVM_VMMCALL, SVM_NPF,       0x61,
					 0x64,          0x77,        SVM_WRITE_CR0, 0x14,
					 0x04,          0x41,        0x89,          0x8d };

/* Every reason of every vCPU has news at every scrape, which is the worst case. */
static void run_guests(struct host *host)
{
	for (struct slot *slot = host->slots; slot < host->slots + host->vms * host->vcpus;
	     slot++) {
		slot->head.state = STATE_GUEST;
		slot->head.since = 1;
		slot->head.rows_used = REASONS + 1;
		slot->head.vcpu_id = (slot - host->slots) % host->vcpus;
		slot->head.guest_ns += INTERVAL_NS / 2;
		for (int i = 0; i < REASONS; i++) {
			struct exit_row *row = &slot->rows[i + 1];
			uint64_t exits = 1 + lrand48() % 10000, ns = 500 + lrand48() % 20000;

			row->key = codes[i];
			row->exits += exits;
			row->ns[PART_KERNEL] += exits * ns;
			row->max_ns = ns;
			row->buckets[bucket_of(ns)] += exits;
		}
	}
}

static void read_host(struct host *host, struct snapshot *snapshot)
{
	*snapshot = (struct snapshot){ .host.isa = ISA_SVM,
				       .timed = true,
				       .duration_ns = INTERVAL_NS,
				       .extras = WITH_DISPATCH,
				       .dispatch = &host->dispatch };
	for (uint64_t serial = 1, id = 0; serial <= host->vms; serial++) {
		struct vm *vm = vec_get(snapshot->vms, serial);

		snprintf(vm->identity.name, NAME_SIZE, "instance-%08lx", serial);
		snprintf(vm->identity.uuid, UUID_SIZE, "5b0f3c1e-8a52-4d0b-9c11-%012x",
			 (unsigned)serial);
		memcpy(vm->identity.id, vm->identity.uuid, UUID_SIZE);
		for (; id < serial * host->vcpus; id++)
			slot_read(&host->readers[id], &host->slots[id], NULL, 1, snapshot, vm);
	}
}

static size_t count_series(const char *text)
{
	size_t count = 0;

	for (; *text; text = strchr(text, '\n') + 1)
		count += *text != '#';
	return count;
}

static int compare_times(const void *a, const void *b)
{
	return compare_words(a, b, 1);
}

static double to_ms(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static size_t heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void measure(struct host *host)
{
	struct filter all = { 0 };
	struct totals totals = { .options.filter = &all };
	struct snapshot snapshot, window = { 0 };
	uint64_t times[1 + SCRAPES];
	char *text = NULL;
	size_t length = 0, heap_before = heap_bytes(), most_heap = 0;

	/* The first reading, which allocates the ledgers, is made at the start and by no scrape. */
	for (int scrape = 0; scrape <= SCRAPES; scrape++) {
		run_guests(host);

		uint64_t start = clock_ns(CLOCK_MONOTONIC);

		read_host(host, &snapshot);
		totals_add(&totals, &snapshot);
		free(text);

		FILE *out = allocated(open_memstream(&text, &length));

		metrics_print(out, &(struct metrics_page){ .totals = &totals, .version = "0" });
		fclose(out);
		times[scrape] = clock_ns(CLOCK_MONOTONIC) - start;
		snapshot_add(&window, &snapshot); /* the exporter does this between scrapes */
		most_heap = heap_bytes() - heap_before;
		snapshot_clear(&snapshot);
	}
	qsort(times + 1, SCRAPES, sizeof(*times), compare_times);
	printf("%7lu %7lu %8zu %10zu %10.1f %10.1f %8.1f\n", host->vms, host->vms * host->vcpus,
	       count_series(text), length, to_ms(times[1 + SCRAPES / 2]), to_ms(times[SCRAPES]),
	       (double)most_heap / (1 << 20));
	free(text);
	snapshot_clear(&window);
	totals_free(&totals);
}

static void measure_host(uint64_t vms, uint64_t vcpus)
{
	size_t slots = vms * vcpus;
	struct host host = { vms, vcpus,
			     allocated(aligned_alloc(CACHE_LINE, slots * sizeof(struct slot))),
			     allocated(calloc(slots, sizeof(struct slot_reader))),
			     .dispatch.routes.branch = BRANCH_RETPOLINE };

	memset(host.slots, 0, slots * sizeof(struct slot));
	for (int i = 0; i < REASONS; i++)
		vec_get(host.dispatch.routes.by_code, codes[i]);
	measure(&host);
	for (size_t id = 0; id < slots; id++)
		slot_reader_reset(&host.readers[id]);
	vec_free(host.dispatch.routes.by_code);
	free(host.readers);
	free(host.slots);
}

int main(void)
{
	printf("A scrape on this machine, of synthetic rows: %d busy reasons on each vCPU.\n"
	       "It leaves out the kernel's walk of the host's threads, and the network.\n"
	       "%7s %7s %8s %10s %10s %10s %8s\n",
	       REASONS, "VMs", "vCPUs", "Series", "Bytes", "Median ms", "Worst ms", "Heap MB");
	measure_host(50, 4);
	measure_host(1000, 1);
	measure_host(1000, 2);
	measure_host(1000, 4);
	return 0;
}
