/* Decodes the kernel's exit dispatch, as it is in memory. */
#pragma once

#include "arch/x86/decoder/kernel_text.h"

/* The caller frees routes->by_code. */
void decode_routes(const struct kernel_code *code, struct routes *routes);
