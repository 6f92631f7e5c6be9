/* Tells whether KVM reads a guest's page tables behind a speculation barrier. */
#pragma once

#include "arch/x86/decoder/kernel_text.h"

enum tristate page_walker_is_fenced(const struct kernel_code *kernel);
