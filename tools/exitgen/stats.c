/* KVM's own statistics of a vCPU. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "exitgen.h"

static void read_at(int fd, void *buffer, size_t size, size_t offset)
{
	if (pread(fd, buffer, size, (off_t)offset) != (ssize_t)size)
		err(1, "cannot read KVM's statistics");
}

static size_t offset_of_statistic(int fd, const char *name)
{
	struct kvm_stats_header header;

	read_at(fd, &header, sizeof(header), 0);

	size_t size = sizeof(struct kvm_stats_desc) + header.name_size;
	struct kvm_stats_desc *statistic = malloc(size);

	for (size_t i = 0; statistic && i < header.num_desc; i++) {
		read_at(fd, statistic, size, header.desc_offset + i * size);
		if (!strcmp(statistic->name, name)) {
			size_t offset = header.data_offset + statistic->offset;

			free(statistic);
			return offset;
		}
	}
	errx(1, "KVM has no statistic called %s", name);
}

uint64_t count_exits(const struct vcpu *vcpu)
{
	static size_t offset;
	int fd = ioctl(vcpu->fd, KVM_GET_STATS_FD, 0);
	uint64_t exits;

	if (fd < 0)
		err(1, "KVM_GET_STATS_FD");
	offset = offset ?: offset_of_statistic(fd, "exits");
	read_at(fd, &exits, sizeof(exits), offset);
	close(fd);
	return exits;
}
