/* The vCPUs' slots. Memory follows the number of vCPUs: the pool grows to keep some spare. */
#pragma once

#include "collect/programs.h"

struct pool {
	int chunks_fd, free_fd;
	uint32_t size, limit;
	VEC(struct slot *) chunks;
};

void pool_init(struct pool *pool, const struct programs *programs, uint32_t limit);
void pool_free(struct pool *pool);

/* Makes room for this many more vCPUs and some to spare, as far as the limit and memory allow. */
void pool_reserve(struct pool *pool, uint32_t vcpus);

struct slot *pool_slot(const struct pool *pool, uint32_t id);
uint32_t pool_count(const struct pool *pool, enum vcpu_state state);
void pool_recycle(struct pool *pool, uint32_t id);
