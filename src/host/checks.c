#include <stdio.h>
#include <string.h>
#include <sys/capability.h>

#include "host/facts.h"
#include "model/isa.h"
#include "util/files.h"

static struct check *check_vendor_module(enum isa_id isa, struct checkup *checkup)
{
	static const char name[] = "vendor module";
	const char *module = isa_of(isa)->module;
	bool has_kvm = file_exists("/sys/class/misc/kvm");
	char path[64], fix[128];

	snprintf(path, sizeof(path), "/sys/module/%s", module);
	if (isa && has_kvm && file_exists(path))
		return checkup_note(checkup, name, CHECK_OK, NULL, "%s is loaded", module);
	if (!*host_cpuinfo() || !file_exists("/sys/module"))
		return checkup_note(checkup, name, CHECK_FAIL,
				    "Mount /proc and /sys. They can be read-only.",
				    "/proc or /sys is not mounted");
	if (isa_of(isa)->if_no_kvm)
		return checkup_note(checkup, name, CHECK_FAIL, isa_of(isa)->if_no_kvm,
				    "this kernel runs no KVM");
	if (has_kvm) {
		snprintf(fix, sizeof(fix), "Run kvmlens on a host whose KVM uses %s.",
			 known_extensions_text);
		return checkup_note(checkup, name, CHECK_FAIL, fix,
				    "KVM here runs on %s, not on %s, so it has no hardware exits",
				    file_exists("/sys/module/kvm_pvm") ? "kvm_pvm"
								       : "another module",
				    known_modules_text);
	}
	if (!isa) {
		snprintf(fix, sizeof(fix),
			 "Enable %s in the firmware. If this is a VM, run kvmlens on its host.",
			 known_extensions_text);
		return checkup_note(checkup, name, CHECK_FAIL, fix,
				    "the CPU does not offer %s, so KVM cannot load %s",
				    known_extensions_text, known_modules_text);
	}
	snprintf(fix, sizeof(fix), "Run 'modprobe %s'; if that fails, dmesg says why.", module);
	return checkup_note(checkup, name, CHECK_FAIL, fix, "%s is not loaded", module);
}

static bool has_capability(cap_value_t capability)
{
	cap_t capabilities = allocated(cap_get_proc());
	cap_flag_value_t value = CAP_CLEAR;

	cap_get_flag(capabilities, capability, CAP_EFFECTIVE, &value);
	cap_free(capabilities);
	return value == CAP_SET;
}

static void check_privileges(struct checkup *checkup)
{
	static const char name[] = "privileges";
	uint64_t user_namespace = own_namespace("user");

	if (!has_capability(CAP_SYS_ADMIN))
		checkup_note(
			checkup, name, CHECK_FAIL, "Run kvmlens as root, for example with sudo.",
			"CAP_SYS_ADMIN is missing; finding a module's BTF needs more than CAP_BPF");
	else if (user_namespace && user_namespace != FIRST_USER_NAMESPACE)
		checkup_note(checkup, name, CHECK_FAIL,
			     "Run kvmlens as the host's root, outside any user namespace.",
			     "root in a user namespace cannot load tracing programs");
	else
		checkup_note(checkup, name, CHECK_OK, NULL, "kvmlens has CAP_SYS_ADMIN");
}

static void check_lockdown(struct checkup *checkup)
{
	static const char name[] = "lockdown";
	char *modes = read_file("/sys/kernel/security/lockdown", 128, NULL);

	if (!modes)
		checkup_note(checkup, name, CHECK_SKIP, NULL,
			     "unknown: securityfs does not report it");
	else if (strstr(modes, "[confidentiality]"))
		checkup_note(checkup, name, CHECK_FAIL, "Boot with lockdown=integrity.",
			     "lockdown in confidentiality mode forbids reading kernel memory");
	else
		checkup_note(checkup, name, CHECK_OK, NULL, "%s",
			     strstr(modes, "[integrity]") ? "integrity mode, which allows BPF"
							  : "off");
	free(modes);
}

static void check_pid_namespace(const struct host_facts *facts, struct checkup *checkup)
{
	static const char name[] = "pid namespace";

	if (!facts->in_pid_namespace)
		checkup_note(checkup, name, CHECK_OK, NULL, "the host's");
	else
		checkup_note(
			checkup, name, CHECK_WARN,
			"Share the host's pid namespace: --pid=host, or hostPID: true.",
			"VMs outside this pid namespace appear only after their next exit, and their CPU time is unknown");
}

static void check_clock(struct checkup *checkup)
{
	char *offsets = read_file("/proc/self/timens_offsets", 256, NULL);
	size_t word = strlen("monotonic");

	if (offsets && strlen(offsets) > word &&
	    offsets[word + strspn(offsets + word, " 0")] != '\n')
		checkup_note(checkup, "clock", CHECK_FAIL,
			     "Run kvmlens in the host's time namespace.",
			     "a time namespace shifts the clock of kvmlens away from the kernel's");
	else
		checkup_note(checkup, "clock", CHECK_OK, NULL, "the same as the kernel's");
	free(offsets);
}

void host_check(const struct host_facts *facts, struct checkup *checkup)
{
	check_vendor_module(facts->isa, checkup)->id = CHECK_ID_VENDOR_MODULE;
	check_privileges(checkup);
	check_lockdown(checkup);
	check_pid_namespace(facts, checkup);
	check_clock(checkup);
}
