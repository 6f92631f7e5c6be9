# The input is an array of kvmlens's reports and of exitgen's lines.
def reports: map(select(.schema));
def report: reports[0];
def truths: map(select(.rounds));
def truth: truths[0];
def rows: reports[].rows[];
def rows($class): rows | select(.class == $class);
def findings($vm): reports[].findings[] | select(.vm == $vm);
# The newest kernels can preempt the hook on kvm_mmio, and skip it for another vCPU of that CPU.
def lost: report | .lost.total
	- if $ENV.LAB_KERNEL == "newest" and any(.rows[]; .cause_kind == "mmio") then .lost.recursion else 0 end;
def sum(f): [f] | add // 0;
def ms: . * 1000000;

# All the time of a row.
def parts: .kernel_ns + .vmm_ns + .blocked_ns + .runqueue_ns + .poll_ns + .idle_ns + .stopped_ns;

def between($low; $high): if . >= $low and . <= $high then true
	else error("\(.) is not between \($low) and \($high)") end;
def near($wanted; $share): between($wanted * (1 - $share); $wanted * (1 + $share));

# The same input, as if no VM but those of this name had run.
def only_vm($name): [reports[].vms[] | select(.vm == $name).pid] as $pids
	| if $pids == [] then error("no VM is called \($name)") else . end
	| (reports | map((.vms, .rows, (.unfinished | arrays)) |= map(select(.vm == $name))))
	+ (truths | map(select(.pid | IN($pids[])))) + map(select(.census));

def census($name): first(.[] | select(.census == $name)) // error("no census \($name)");

# The same input once for each of the three kvmlens of faults.sh, as if it had watched alone.
def watcher($name): map(select(.watcher | IN(null, $name)));
def watchers: watcher("times", "counts", "causes");

# A finding above info. The emulator alone can stall a busy guest enough to raise high-stall, and
# slow down a kvmlens that reads often until it takes a fifth of the lab's one CPU.
def is_staged: .severity != "info" and .id != "high-stall"
	and (.evidence | test("of the wait is behind kvmlens") | not);

# Only polling may be skipped: KVM does not poll while another task wants the CPU.
def self_test_passes: .ok and ([.checks[] | select(.name | test("^self-test (time|counts|causes|total)"))]
	| length == 12 and all(.status == "ok" or .name == "self-test time in poll"));
