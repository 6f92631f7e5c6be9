/* Each vCPU's stats and tables. The pool grows with the vCPUs, and keeps some to spare. */
#pragma once

#include "cause_table.h"
#include "culprit_table.h"
#include "kvmlens.skel.h"
#include "util/vec.h"

/* A map of chunks, as far as it is filled. */
struct chunks {
	int fd;
	const char *name;
	size_t item_size;
	VEC(char *) mapped;
};

/* What each vCPU has beside its stats, from when a feature first needs it. */
enum tables {
	CAUSE_TABLES,
	CULPRIT_TABLES,
	TABLE_KINDS,
};

struct pool {
	struct chunks stats, tables[TABLE_KINDS];
	size_t first_chunks; /* of the stats, which are one array */
	int free_fd;
	uint32_t size, limit;
};

static inline uint32_t whole_chunks_for(uint32_t vcpus)
{
	return (vcpus + VCPUS_PER_CHUNK - 1) / VCPUS_PER_CHUNK * VCPUS_PER_CHUNK;
}

/* For how many vCPUs to make the first array. Only the programs can count them, so found may be 0.
 */
uint32_t pool_first_size(uint32_t found);

/* False if the stats cannot be mapped. */
bool pool_init(struct pool *pool, const struct kvmlens_bpf *bpf, uint32_t limit);
void pool_free(struct pool *pool);

/* Makes room for this many more vCPUs and some to spare, as far as the limit and memory allow. */
void pool_reserve(struct pool *pool, uint32_t vcpus);

/* From now on each vCPU has such a table. False if memory does not allow it. */
bool pool_add_tables(struct pool *pool, enum tables kind);

struct vcpu_stats *pool_stats(const struct pool *pool, uint32_t id);
/* NULL before pool_add_tables(). */
void *pool_table(const struct pool *pool, enum tables kind, uint32_t id);

uint32_t pool_count(const struct pool *pool, enum vcpu_state state);
void pool_recycle(struct pool *pool, uint32_t id);
