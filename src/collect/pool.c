#include "collect/pool.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Growing takes an RCU grace period. This many vCPUs can start meanwhile with nothing lost. */
#define SPARE_STATS 128
#define GROWTH_STEP 32
#define MAX_BATCH 128
#define LIKELY_VCPUS_PER_CPU 4
#define MAX_LIKELY_VCPUS 1024

uint32_t pool_first_size(uint32_t found)
{
	uint32_t likely =
		MIN(LIKELY_VCPUS_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN), MAX_LIKELY_VCPUS);

	return whole_chunks_for(MAX(likely, found ? found + GROWTH_STEP : 0) + SPARE_STATS);
}

static bool map_chunks(struct chunks *chunks, int fd, size_t count)
{
	size_t size = VCPUS_PER_CHUNK * chunks->item_size;
	char *first = mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	for (size_t i = 0; first != MAP_FAILED && i < count; i++)
		*vec_push(chunks->mapped) = first + i * size;
	return first != MAP_FAILED;
}

bool pool_init(struct pool *pool, const struct kvmlens_bpf *bpf, uint32_t limit)
{
	*pool = (struct pool){
		{ bpf_map__fd(bpf->maps.chunks), "kvmlens_stats", sizeof(struct vcpu_stats) },
		{ { bpf_map__fd(bpf->maps.cause_tables), "kvmlens_causes",
		    sizeof(struct cause_table) },
		  { bpf_map__fd(bpf->maps.culprit_tables), "kvmlens_why",
		    sizeof(struct culprit_table) } },
		.free_fd = bpf_map__fd(bpf->maps.free_stats),
		.limit = limit,
		.first_chunks = bpf_map__max_entries(bpf->maps.first_stats) / VCPUS_PER_CHUNK
	};
	return map_chunks(&pool->stats, bpf_map__fd(bpf->maps.first_stats), pool->first_chunks);
}

static void drop_chunks(struct chunks *chunks, size_t keep)
{
	while (chunks->mapped.count > keep)
		munmap(chunks->mapped.items[--chunks->mapped.count],
		       VCPUS_PER_CHUNK * chunks->item_size);
}

void pool_free(struct pool *pool)
{
	/* The chunks of the first array need not end at the edge of a page. */
	drop_chunks(&pool->stats, pool->first_chunks);
	if (pool->stats.mapped.count)
		munmap(pool->stats.mapped.items[0],
		       pool->first_chunks * VCPUS_PER_CHUNK * pool->stats.item_size);
	vec_free(pool->stats.mapped);
	for (int kind = 0; kind < TABLE_KINDS; kind++) {
		drop_chunks(&pool->tables[kind], 0);
		vec_free(pool->tables[kind].mapped);
	}
}

static uint32_t capacity_of(const struct chunks *chunks)
{
	return chunks->mapped.count * VCPUS_PER_CHUNK;
}

static void *item_at(const struct chunks *chunks, uint32_t id)
{
	return chunks->mapped.items[id / VCPUS_PER_CHUNK] +
	       id % VCPUS_PER_CHUNK * chunks->item_size;
}

struct vcpu_stats *pool_stats(const struct pool *pool, uint32_t id)
{
	return item_at(&pool->stats, id);
}

void *pool_table(const struct pool *pool, enum tables kind, uint32_t id)
{
	return id < capacity_of(&pool->tables[kind]) ? item_at(&pool->tables[kind], id) : NULL;
}

uint32_t pool_count(const struct pool *pool, enum vcpu_state state)
{
	uint32_t count = 0;

	for (uint32_t id = 0; id < pool->size; id++)
		count += __atomic_load_n(&pool_stats(pool, id)->head.state, __ATOMIC_RELAXED) ==
			 state;
	return count;
}

static int create_chunk(struct chunks *chunks)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, chunks->name, sizeof(uint32_t),
				chunks->item_size, VCPUS_PER_CHUNK, &options);

	if (fd < 0 || map_chunks(chunks, fd, 1))
		return fd;
	close(fd);
	return -1;
}

/* Returns how many of the chunks the programs can now reach. */
static uint32_t publish(const struct chunks *chunks, const uint32_t *indices, const int *fds,
			uint32_t count)
{
	uint32_t done = count;

	/* A batch waits for one grace period and not one each, but needs 5.19. */
	if (!bpf_map_update_batch(chunks->fd, indices, fds, &done, NULL))
		return count;
	for (done = 0; done < count; done++)
		if (bpf_map_update_elem(chunks->fd, &indices[done], &fds[done], BPF_ANY))
			break;
	return done;
}

/* Returns whether a chunk was added. */
static bool add_batch(struct chunks *chunks, uint32_t wanted)
{
	uint32_t indices[MAX_BATCH], count = 0, first = chunks->mapped.count;
	int fds[MAX_BATCH];

	for (; count < MAX_BATCH && capacity_of(chunks) < wanted; count++) {
		indices[count] = chunks->mapped.count;
		fds[count] = create_chunk(chunks);
		if (fds[count] < 0)
			break;
	}

	uint32_t published = count ? publish(chunks, indices, fds, count) : 0;

	while (count)
		close(fds[--count]);
	drop_chunks(chunks, first + published);
	return published;
}

/* Returns for how many of the wanted vCPUs there is now room. */
static uint32_t fill(struct chunks *chunks, uint32_t wanted)
{
	while (add_batch(chunks, wanted))
		continue;
	return MIN(capacity_of(chunks), whole_chunks_for(wanted));
}

void pool_reserve(struct pool *pool, uint32_t vcpus)
{
	uint32_t needed = pool->size - pool_count(pool, STATE_FREE) + vcpus + SPARE_STATS;

	if (pool->size >= MIN(needed, pool->limit))
		return;

	uint32_t size = fill(&pool->stats, MIN(needed + GROWTH_STEP, pool->limit));

	for (int kind = 0; kind < TABLE_KINDS; kind++) {
		uint32_t tables =
			pool->tables[kind].mapped.count ? fill(&pool->tables[kind], size) : size;

		size = MIN(size, tables);
	}
	for (; pool->size < MIN(size, pool->limit); pool->size++)
		bpf_map_update_elem(pool->free_fd, NULL, &pool->size, BPF_ANY);
}

bool pool_add_tables(struct pool *pool, enum tables kind)
{
	return fill(&pool->tables[kind], pool->size) >= pool->size;
}

void pool_recycle(struct pool *pool, uint32_t id)
{
	struct vcpu_stats *stats = pool_stats(pool, id);

	for (int kind = 0; kind < TABLE_KINDS; kind++)
		if (id < capacity_of(&pool->tables[kind]))
			memset(item_at(&pool->tables[kind], id), 0, pool->tables[kind].item_size);
	memset(stats, 0,
	       offsetof(struct vcpu_stats, rows) +
		       MIN(stats->head.rows_used, ROWS_PER_VCPU) * sizeof(struct exit_row));
	memset(&stats->rows[PENDING_ROW], 0, sizeof(struct exit_row));
	bpf_map_update_elem(pool->free_fd, NULL, &id, BPF_ANY);
}
