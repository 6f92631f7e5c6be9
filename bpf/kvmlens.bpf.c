/* One BPF object, because the programs share their maps and helpers. */

/*
 * Before 6.1.100 and 5.15.163 the verifier refuses to hand a helper a stack with unwritten padding.
 * So no struct has any, but those that are marked as never lying on the stack.
 */
#pragma clang diagnostic error "-Wpadded"

/* BPF_CORE_READ declares a variable of the field's type, which a const pointer makes const. */
#if __has_warning("-Wdefault-const-init-unsafe")
#pragma clang diagnostic ignored "-Wdefault-const-init-unsafe"
#endif

#include "arch_hooks.h"
#include "entries.h"
#include "exits.h"
#include "kvm_stats.h"
#include "lifetime.h"
#include "marks.h"
#include "sched_hooks.h"
#include "vcpu_hooks.h"

char licence[] SEC("license") = "Dual BSD/GPL";
