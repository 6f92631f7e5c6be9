#include "collect/pool.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/user.h>
#include <unistd.h>

/* Growing takes an RCU grace period. This many vCPUs can start meanwhile with nothing lost. */
#define SPARE_SLOTS 128
#define GROWTH_STEP 32
#define MAX_BATCH 128
#define LIKELY_VCPUS_PER_CPU 4
#define MAX_LIKELY_VCPUS 1024

uint32_t pool_likely_size(void)
{
	return slots_for(
		MIN(LIKELY_VCPUS_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN), MAX_LIKELY_VCPUS) +
		SPARE_SLOTS);
}

_Static_assert(SLOTS_PER_CHUNK * sizeof(struct slot) % PAGE_SIZE == 0,
	       "each chunk is unmapped by itself");

static bool map_chunks(struct shelf *shelf, int fd, size_t count)
{
	size_t size = SLOTS_PER_CHUNK * shelf->item_size;
	char *first = mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	for (size_t i = 0; first != MAP_FAILED && i < count; i++)
		*vec_push(shelf->chunks) = first + i * size;
	return first != MAP_FAILED;
}

bool pool_init(struct pool *pool, const struct programs *programs, uint32_t limit)
{
	const struct kvmlens_bpf *bpf = programs->bpf;

	*pool = (struct pool){ .slots = { bpf_map__fd(bpf->maps.chunks),
					  "kvmlens_slots",
					  sizeof(struct slot),
					  { 0 } },
			       .annexes = { bpf_map__fd(bpf->maps.annexes),
					    "kvmlens_annexes",
					    sizeof(struct annex),
					    { 0 } },
			       .free_fd = bpf_map__fd(bpf->maps.free_slots),
			       .limit = limit };
	return map_chunks(&pool->slots, bpf_map__fd(bpf->maps.first_slots),
			  bpf_map__max_entries(bpf->maps.first_slots) / SLOTS_PER_CHUNK);
}

static void drop_chunks(struct shelf *shelf, size_t keep)
{
	while (shelf->chunks.count > keep)
		munmap(shelf->chunks.items[--shelf->chunks.count],
		       SLOTS_PER_CHUNK * shelf->item_size);
}

void pool_free(struct pool *pool)
{
	drop_chunks(&pool->slots, 0);
	drop_chunks(&pool->annexes, 0);
	vec_free(pool->slots.chunks);
	vec_free(pool->annexes.chunks);
}

static uint32_t capacity_of(const struct shelf *shelf)
{
	return shelf->chunks.count * SLOTS_PER_CHUNK;
}

static void *item_at(const struct shelf *shelf, uint32_t id)
{
	return shelf->chunks.items[id / SLOTS_PER_CHUNK] + id % SLOTS_PER_CHUNK * shelf->item_size;
}

struct slot *pool_slot(const struct pool *pool, uint32_t id)
{
	return item_at(&pool->slots, id);
}

struct annex *pool_annex(const struct pool *pool, uint32_t id)
{
	return id < capacity_of(&pool->annexes) ? item_at(&pool->annexes, id) : NULL;
}

uint32_t pool_count(const struct pool *pool, enum vcpu_state state)
{
	uint32_t count = 0;

	for (uint32_t id = 0; id < pool->size; id++)
		count += __atomic_load_n(&pool_slot(pool, id)->head.state, __ATOMIC_RELAXED) ==
			 state;
	return count;
}

static int create_chunk(struct shelf *shelf)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, shelf->name, sizeof(uint32_t), shelf->item_size,
				SLOTS_PER_CHUNK, &options);

	if (fd < 0 || map_chunks(shelf, fd, 1))
		return fd;
	close(fd);
	return -1;
}

/* Returns how many of the chunks the programs can now reach. */
static uint32_t publish(const struct shelf *shelf, const uint32_t *indices, const int *fds,
			uint32_t count)
{
	uint32_t done = count;

	/* A batch waits for one grace period and not one each, but needs 5.19. */
	if (!bpf_map_update_batch(shelf->fd, indices, fds, &done, NULL))
		return count;
	for (done = 0; done < count; done++)
		if (bpf_map_update_elem(shelf->fd, &indices[done], &fds[done], BPF_ANY))
			break;
	return done;
}

/* Returns whether it added anything. */
static bool add_batch(struct shelf *shelf, uint32_t wanted)
{
	uint32_t indices[MAX_BATCH], count = 0, first = shelf->chunks.count;
	int fds[MAX_BATCH];

	for (; count < MAX_BATCH && capacity_of(shelf) < wanted; count++) {
		indices[count] = shelf->chunks.count;
		fds[count] = create_chunk(shelf);
		if (fds[count] < 0)
			break;
	}

	uint32_t published = count ? publish(shelf, indices, fds, count) : 0;

	while (count)
		close(fds[--count]);
	drop_chunks(shelf, first + published);
	return published;
}

/* Returns how many of those wanted it now holds. */
static uint32_t fill(struct shelf *shelf, uint32_t wanted)
{
	while (add_batch(shelf, wanted))
		continue;
	return MIN(capacity_of(shelf), slots_for(wanted));
}

void pool_reserve(struct pool *pool, uint32_t vcpus)
{
	uint32_t needed = pool->size - pool_count(pool, STATE_FREE) + vcpus + SPARE_SLOTS;

	if (pool->size >= MIN(needed, pool->limit))
		return;

	uint32_t size = fill(&pool->slots, MIN(needed + GROWTH_STEP, pool->limit));

	if (pool->annexes.chunks.count) {
		uint32_t annexes = fill(&pool->annexes, size);

		size = MIN(size, annexes);
	}
	for (; pool->size < MIN(size, pool->limit); pool->size++)
		bpf_map_update_elem(pool->free_fd, NULL, &pool->size, BPF_ANY);
}

bool pool_add_annexes(struct pool *pool)
{
	return fill(&pool->annexes, pool->size) >= pool->size;
}

void pool_recycle(struct pool *pool, uint32_t id)
{
	struct slot *slot = pool_slot(pool, id);
	struct annex *annex = pool_annex(pool, id);

	if (annex)
		memset(annex, 0, sizeof(*annex));
	memset(slot, 0,
	       offsetof(struct slot, rows) +
		       MIN(slot->head.rows_used, ROWS_PER_SLOT) * sizeof(struct exit_row));
	memset(&slot->rows[HELD_ROW], 0, sizeof(struct exit_row));
	bpf_map_update_elem(pool->free_fd, NULL, &id, BPF_ANY);
}
