#include <stddef.h>

#include "arch/arm64/isa.h"
#include "arch/x86/isas.h"

const struct isa *const known_isas[] = { &vmx_isa, &svm_isa, &arm64_isa, NULL };

const char known_modules_text[] = "kvm_intel or kvm_amd";
const char known_extensions_text[] = "VT-x or AMD-V";
