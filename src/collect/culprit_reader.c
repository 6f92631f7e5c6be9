#include "collect/culprit_reader.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "util/files.h"

#define CONTAINER_ID_DIGITS 64
#define SHOWN_ID_DIGITS 12

static bool has_suffix(const char *name, size_t length, const char *suffix)
{
	return length > strlen(suffix) &&
	       !strncmp(name + length - strlen(suffix), suffix, strlen(suffix));
}

static const char *find_container_id(const char *name, size_t length)
{
	for (size_t at = 0; at + CONTAINER_ID_DIGITS <= length; at++)
		if (strspn(name + at, "0123456789abcdef") == CONTAINER_ID_DIGITS)
			return name + at;
	return NULL;
}

void unit_of_cgroups(char unit[CULPRIT_NAME_SIZE], const char *cgroups)
{
	/* Under version 1, systemd keeps its own hierarchy. */
	const char *named = strstr(cgroups, ":name=systemd:/"), *unified = strstr(cgroups, "0::/");
	const char *name = named ? strchr(named, '/') : unified ? unified + 3 : "";
	int rank = 0; /* of what was found: a plain cgroup is 0, a unit 1, a container 2 */

	*unit = '\0';
	for (size_t length; *name++ == '/' && (length = strcspn(name, "/\n")); name += length) {
		const char *id = find_container_id(name, length);
		int own = id ? 2
			     : has_suffix(name, length, ".service") ||
					  has_suffix(name, length, ".scope");

		if (own < rank)
			continue;
		rank = own;
		if (id)
			snprintf(unit, CULPRIT_NAME_SIZE, "container %.*s", SHOWN_ID_DIGITS, id);
		else
			snprintf(unit, CULPRIT_NAME_SIZE, "%.*s", (int)length, name);
	}
}

/* A young process is often moved, so look again, ever more rarely. One that has ended keeps its
 * unit. */
static void look_up_unit(struct culprit_last_seen *last_seen, const struct culprit *culprit)
{
	char path[32];
	size_t length;

	if (last_seen->process_start != culprit->id) {
		last_seen->process_start = culprit->id;
		last_seen->readings = 0;
		*last_seen->unit = '\0';
	}
	if (__builtin_popcount(++last_seen->readings) > 1)
		return;
	snprintf(path, sizeof(path), "/proc/%u/cgroup", culprit->tgid);

	char *cgroups = read_file(path, 16384, &length);

	if (cgroups)
		unit_of_cgroups(last_seen->unit, cgroups);
	free(cgroups);
}

static struct culprit_key key_of(const struct culprit_counts *counts,
				 const struct vm_registry *registry)
{
	const struct culprit *culprit = &counts->culprit;
	struct culprit_key key = { culprit->part, culprit->kind, culprit->reason, culprit->tgid };
	const struct process *vm =
		culprit->kind == CULPRIT_VM
			? registered_process(registry, culprit->tgid, culprit->id)
			: NULL;
	/* A function's name is followed by its module, or by a compiler's suffix. */
	size_t length = culprit->kind == CULPRIT_SLEEP   ? strcspn(counts->name, " .")
			: culprit->kind == CULPRIT_QUOTA ? sizeof(counts->name)
							 : COMM_SIZE;

	if (vm && vm->named) {
		key.pid = vm->identity.pid;
		snprintf(key.name, sizeof(key.name), "%.*s", CULPRIT_NAME_SIZE - 1,
			 identity_known_as(&vm->identity));
	} else if (strncmp(counts->name, "0x", 2) != 0 || culprit->kind != CULPRIT_SLEEP) {
		snprintf(key.name, sizeof(key.name), "%.*s", (int)length, counts->name);
	}
	return key;
}

void culprits_read(struct culprit_reader *reader, struct culprit_table *table,
		   const struct vm_registry *registry, const struct snapshot *snapshot,
		   struct vm *vm, struct vcpu *vcpu)
{
	for (size_t index = 0; table && index < MIN(table->rows_used, CULPRIT_ROWS); index++) {
		struct culprit_counts *live = &table->rows[index];
		uint64_t updates = __atomic_load_n(&live->updates, __ATOMIC_ACQUIRE);
		struct row_delta delta;

		if (reader->rows.count == index)
			vec_push(reader->rows);
		if (updates == live->released_at)
			continue;

		struct culprit_last_seen *last_seen = &reader->rows.items[index];
		struct culprit_counts counts = *live;
		struct culprit_row row = { key_of(&counts, registry) };
		struct row_reading sums = { counts.row.exits,
					    __atomic_exchange_n(&live->row.max_ns, 0,
								__ATOMIC_RELAXED),
					    .buckets = counts.row.buckets };

		memcpy(sums.ns, counts.row.ns, sizeof(sums.ns));
		__atomic_store_n(&live->released_at, updates, __ATOMIC_RELEASE);
		take_row_delta(&last_seen->counts, &sums, &delta);
		row.tally = delta.tally;
		/* In a pid namespace, /proc has other processes under the host's ids. */
		if (row.key.kind == CULPRIT_PROCESS && row.key.pid &&
		    !snapshot->host.in_pid_namespace) {
			look_up_unit(last_seen, &counts.culprit);
			memcpy(row.unit, last_seen->unit, sizeof(row.unit));
		}
		/* A display's memory is logged too, so what was read of the RAM comes first. */
		if (row.key.kind == CULPRIT_DIRTY_LOG &&
		    vm->config.logs_dirty_pages == TRISTATE_UNKNOWN)
			vm->config.logs_dirty_pages = TRISTATE_YES;
		if (snapshot->features & WITH_CULPRITS && tally_total_ns(&row.tally))
			culprit_rows_add(&vcpu->culprits, &row);
	}
}
