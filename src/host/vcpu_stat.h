/* KVM's own statistics of a vCPU that this process has made. */
#pragma once

#include "util/unknown.h"

/* UNKNOWN if KVM has no statistic of that name. */
uint64_t vcpu_stat(int vcpu, const char *name);
