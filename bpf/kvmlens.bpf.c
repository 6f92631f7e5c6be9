/* One BPF object, because the programs share their maps and helpers. */
#include "detours.h"
#include "exits.h"
#include "lifetime.h"
#include "marks.h"
#include "probes.h"

char licence[] SEC("license") = "Dual BSD/GPL";
