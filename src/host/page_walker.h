/* Tells whether KVM reads a guest's page tables behind a speculation barrier. */
#pragma once

#include "host/dispatch_code.h"

enum answer page_walker_is_fenced(const struct kernel_code *kernel);
