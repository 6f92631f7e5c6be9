#include "collect/pool.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Growing takes an RCU grace period. This many vCPUs can start meanwhile with nothing lost. */
#define SPARE_SLOTS 128
#define GROWTH_STEP 32
#define MAX_BATCH 128
#define CHUNK_BYTES (SLOTS_PER_CHUNK * sizeof(struct slot))

void pool_init(struct pool *pool, const struct programs *programs, uint32_t limit)
{
	*pool = (struct pool){ .chunks_fd = bpf_map__fd(programs->bpf->maps.chunks),
			       .free_fd = bpf_map__fd(programs->bpf->maps.free_slots),
			       .limit = limit };
}

void pool_free(struct pool *pool)
{
	vec_each(chunk, pool->chunks)
		munmap(*chunk, CHUNK_BYTES);
	vec_free(pool->chunks);
}

struct slot *pool_slot(const struct pool *pool, uint32_t id)
{
	return &pool->chunks.items[id / SLOTS_PER_CHUNK][id % SLOTS_PER_CHUNK];
}

uint32_t pool_count(const struct pool *pool, enum vcpu_state state)
{
	uint32_t count = 0;

	for (uint32_t id = 0; id < pool->size; id++)
		count += __atomic_load_n(&pool_slot(pool, id)->head.state, __ATOMIC_RELAXED) ==
			 state;
	return count;
}

static int create_chunk(struct pool *pool)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "kvmlens_slots", sizeof(uint32_t),
				sizeof(struct slot), SLOTS_PER_CHUNK, &options);

	if (fd < 0)
		return -1;

	void *chunk = mmap(NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (chunk == MAP_FAILED) {
		close(fd);
		return -1;
	}
	*vec_push(pool->chunks) = chunk;
	return fd;
}

/* Returns how many of the chunks the programs can now reach. */
static uint32_t publish(const struct pool *pool, const uint32_t *indices, const int *fds,
			uint32_t count)
{
	uint32_t done = count;

	/* A batch waits for one grace period and not one each, but needs 5.19. */
	if (!bpf_map_update_batch(pool->chunks_fd, indices, fds, &done, NULL))
		return count;
	for (done = 0; done < count; done++)
		if (bpf_map_update_elem(pool->chunks_fd, &indices[done], &fds[done], BPF_ANY))
			break;
	return done;
}

static void grow(struct pool *pool, uint32_t wanted)
{
	uint32_t indices[MAX_BATCH], count = 0, first = pool->size;
	int fds[MAX_BATCH];

	for (; count < MAX_BATCH && pool->chunks.count * SLOTS_PER_CHUNK < wanted; count++) {
		indices[count] = pool->chunks.count;
		fds[count] = create_chunk(pool);
		if (fds[count] < 0)
			break;
	}

	uint32_t published = count ? publish(pool, indices, fds, count) : 0;

	for (uint32_t i = 0; i < count; i++) {
		close(fds[i]);
		if (i >= published)
			munmap(pool->chunks.items[--pool->chunks.count], CHUNK_BYTES);
	}
	pool->size = MIN(pool->chunks.count * SLOTS_PER_CHUNK, pool->limit);
	for (uint32_t id = first; id < pool->size; id++)
		bpf_map_update_elem(pool->free_fd, NULL, &id, BPF_ANY);
}

void pool_reserve(struct pool *pool, uint32_t vcpus)
{
	uint32_t needed = pool->size - pool_count(pool, STATE_FREE) + vcpus + SPARE_SLOTS;

	for (uint32_t before = UINT32_MAX;
	     pool->size < MIN(needed, pool->limit) && pool->size != before;) {
		before = pool->size;
		grow(pool, MIN(needed + GROWTH_STEP, pool->limit));
	}
}

void pool_recycle(struct pool *pool, uint32_t id)
{
	struct slot *slot = pool_slot(pool, id);

	memset(slot, 0,
	       offsetof(struct slot, rows) +
		       MIN(slot->head.rows_used, ROWS_PER_SLOT) * sizeof(struct exit_row));
	bpf_map_update_elem(pool->free_fd, NULL, &id, BPF_ANY);
}
