#include "host/vcpu_stat.h"

#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_NAME 64

static uint64_t read_named(int fd, const char *name)
{
	struct kvm_stats_header header;
	union {
		struct kvm_stats_desc statistic;
		char room[sizeof(struct kvm_stats_desc) + MAX_NAME];
	} entry = { 0 };
	uint64_t value;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) || header.name_size >= MAX_NAME)
		return UNKNOWN;

	size_t size = sizeof(entry.statistic) + header.name_size;

	for (size_t i = 0; i < header.num_desc; i++)
		if (pread(fd, &entry, size, (off_t)(header.desc_offset + i * size)) > 0 &&
		    !strcmp(entry.statistic.name, name) &&
		    pread(fd, &value, sizeof(value), header.data_offset + entry.statistic.offset) >
			    0)
			return value;
	return UNKNOWN;
}

uint64_t vcpu_stat(int vcpu, const char *name)
{
	int fd = ioctl(vcpu, KVM_GET_STATS_FD, 0);

	if (fd < 0)
		return UNKNOWN;

	uint64_t value = read_named(fd, name);

	close(fd);
	return value;
}
