#include "advise/remedies.h"

#include <stdio.h>
#include <string.h>

enum platform {
	QEMU,
	LIBVIRT,
	PROXMOX,
	OPENSTACK,
	KUBEVIRT,
	FIRECRACKER,
	CLOUD_HYPERVISOR,
	CROSVM,
	UNKNOWN_VMM,
	PLATFORMS,
};

static const struct {
	const char *name, *lead;
} platforms[PLATFORMS] = {
	[QEMU] = { "qemu", "In QEMU's options" },
	[LIBVIRT] = { "libvirt", "In the domain's XML (virsh edit)" },
	[PROXMOX] = { "proxmox", NULL },
	[OPENSTACK] = { "openstack", "In Nova" },
	[KUBEVIRT] = { "kubevirt", "In the VM's spec.template.spec.domain" },
	[FIRECRACKER] = { "firecracker", "In Firecracker's configuration" },
	[CLOUD_HYPERVISOR] = { "cloud-hypervisor", "In cloud-hypervisor's options" },
	[CROSVM] = { "crosvm", "In crosvm's options" },
	[UNKNOWN_VMM] = { "", "In the VMM" },
};

#define NEW_CPU_FEATURE                                                                            \
	"The guest sees other CPU features, so it must shut down; it can then migrate only to "    \
	"hosts that have them."

#define FOR_WINDOWS NEW_CPU_FEATURE " On Proxmox, that OS type also puts the RTC on local time."

/* clang-format off */
static const struct {
	const char *aim, *risk;
	const char *on[PLATFORMS];
	bool is_live;
} remedies[REMEDIES] = {
	[REMEDY_HV_TIME] = { "For Windows, offer Hyper-V's reference clock.", FOR_WINDOWS, {
		[QEMU] = "add hv-time to -cpu",
		[LIBVIRT] = "<timer name='hypervclock' present='yes'/> under <clock>",
		[PROXMOX] = "--ostype win10",
		[OPENSTACK] = "openstack image set --property os_type=windows IMAGE, and rebuild the server",
		[KUBEVIRT] = "clock: {timer: {hyperv: {}}}",
		[CLOUD_HYPERVISOR] = "add kvm_hyperv=on to --cpus" }, false },
	[REMEDY_HV_STIMER] = { "For Windows, offer Hyper-V's timers.", FOR_WINDOWS, {
		[QEMU] = "add hv-time,hv-vpindex,hv-synic,hv-stimer to -cpu",
		[LIBVIRT] = "<vpindex state='on'/><synic state='on'/><stimer state='on'/> under <hyperv>, and <timer name='hypervclock' present='yes'/> under <clock>",
		[PROXMOX] = "--ostype win10",
		[KUBEVIRT] = "features: {hyperv: {vpindex: {}, synic: {}, synictimer: {}}} and clock: {timer: {hyperv: {}}}",
		[CLOUD_HYPERVISOR] = "add kvm_hyperv=on to --cpus" }, false },
	[REMEDY_HV_IPI] = { "Let Windows send many IPIs in one hypercall.", FOR_WINDOWS, {
		[QEMU] = "add hv-vpindex,hv-ipi to -cpu",
		[LIBVIRT] = "<vpindex state='on'/><ipi state='on'/> under <hyperv>",
		[PROXMOX] = "--ostype win10",
		[KUBEVIRT] = "features: {hyperv: {vpindex: {}, ipi: {}}}" }, false },
	[REMEDY_HV_AVIC] = { "Tell Windows not to use auto-EOI.", NEW_CPU_FEATURE, {
		[QEMU] = "add hv-avic to -cpu",
		[LIBVIRT] = "<avic state='on'/> under <hyperv>" }, false },
	[REMEDY_HV_EVMCS] = { "Offer the enlightened VMCS.", NEW_CPU_FEATURE, {
		[QEMU] = "add hv-vapic,hv-evmcs to -cpu",
		[LIBVIRT] = "<vapic state='on'/><evmcs state='on'/> under <hyperv>",
		[PROXMOX] = "--cpu 'ITS-MODEL,flags=ITS-FLAGS;+hv-evmcs'",
		[KUBEVIRT] = "features: {hyperv: {vapic: {}, evmcs: {}}}" }, false },
	[REMEDY_NO_HPET] = { "Take the HPET away.", "A guest with no paravirtual clock falls back on the ACPI timer, which is as slow.", {
		[QEMU] = "add hpet=off to -machine (-no-hpet before QEMU 8.0)",
		[LIBVIRT] = "<timer name='hpet' present='no'/> under <clock>",
		[PROXMOX] = "--args 'ITS-OTHER-ARGS -machine hpet=off'",
		[OPENSTACK] = "openstack image set --property hw_time_hpet=false IMAGE, and rebuild the server",
		[KUBEVIRT] = "clock: {timer: {hpet: {present: false}}}" }, false },
	[REMEDY_NO_USB_TABLET] = { "Drop the USB tablet, which the VMM polls.", "Without a tablet or its virtio driver, the console's pointer drifts.", {
		[QEMU] = "-device virtio-tablet-pci in place of usb-tablet",
		[LIBVIRT] = "<input type='tablet' bus='virtio'/>",
		[PROXMOX] = "--tablet 0",
		[OPENSTACK] = "openstack image set --property hw_input_bus=virtio IMAGE, and rebuild the server",
		[KUBEVIRT] = "devices: {inputs: [{name: tablet, type: tablet, bus: virtio}]}" }, false },
	[REMEDY_VIRTIO_DISK] = { "Move the disks from IDE to virtio.", "The guest will not boot without its virtio driver; install that first.", {
		[QEMU] = "if=virtio in each -drive",
		[LIBVIRT] = "<target dev='vda' bus='virtio'/> in each <disk>",
		[PROXMOX] = "--delete ide0 --virtio0 ITS-VOLUME --boot order=virtio0",
		[OPENSTACK] = "openstack image set --property hw_disk_bus=virtio IMAGE, and rebuild the server",
		[KUBEVIRT] = "disk: {bus: virtio} in each of devices.disks" }, false },
	[REMEDY_VIRTIO_VIDEO] = { "Use a virtio display.", "The guest needs its driver to leave the VGA ports alone.", {
		[QEMU] = "-vga virtio",
		[LIBVIRT] = "<model type='virtio'/> under <video>",
		[PROXMOX] = "--vga virtio",
		[OPENSTACK] = "openstack image set --property hw_video_model=virtio IMAGE, and rebuild the server" }, false },
	[REMEDY_PIT_DISCARD] = { "Let the PIT drop lost ticks.", "An old guest that keeps time by counting ticks will run slow.", {
		[QEMU] = "-global kvm-pit.lost_tick_policy=discard",
		[LIBVIRT] = "<timer name='pit' tickpolicy='discard'/> under <clock>",
		[PROXMOX] = "--args 'ITS-OTHER-ARGS -global kvm-pit.lost_tick_policy=discard'",
		[KUBEVIRT] = "clock: {timer: {pit: {tickPolicy: discard}}}" }, false },
	[REMEDY_X2APIC] = { "Offer the x2APIC.", NEW_CPU_FEATURE, {
		[QEMU] = "x2apic=on in -cpu",
		[LIBVIRT] = "<feature policy='require' name='x2apic'/> under <cpu>",
		[PROXMOX] = "--cpu 'host,ITS-OTHER-OPTIONS'",
		[OPENSTACK] = "add x2apic to cpu_model_extra_flags under [libvirt] in nova.conf",
		[KUBEVIRT] = "cpu: {features: [{name: x2apic}]}" }, false },
	[REMEDY_TSC_DEADLINE] = { "Offer the TSC-deadline timer.", NEW_CPU_FEATURE, {
		[QEMU] = "tsc-deadline=on in -cpu",
		[LIBVIRT] = "<feature policy='require' name='tsc-deadline'/> under <cpu>",
		[PROXMOX] = "--cpu 'host,ITS-OTHER-OPTIONS'",
		[OPENSTACK] = "add tsc-deadline to cpu_model_extra_flags under [libvirt] in nova.conf",
		[KUBEVIRT] = "cpu: {features: [{name: tsc-deadline}]}" }, false },
	[REMEDY_PV_IPI] = { "Let Linux send many IPIs in one hypercall.", NEW_CPU_FEATURE, {
		[QEMU] = "kvm-pv-ipi=on in -cpu",
		[LIBVIRT] = "remove <pv-ipi state='off'/> from <kvm>" }, false },
	[REMEDY_HOST_CPU] = { "Tell the guest the truth about the CPU.", "It can then migrate only between like CPUs. Users report that Windows can get slower, as it turns on mitigations of its own.", {
		[QEMU] = "-cpu host",
		[LIBVIRT] = "<cpu mode='host-passthrough'/>",
		[PROXMOX] = "--cpu 'host,ITS-OTHER-OPTIONS'",
		[OPENSTACK] = "cpu_mode = host-passthrough under [libvirt] in nova.conf",
		[KUBEVIRT] = "cpu: {model: host-passthrough}" }, false },
	[REMEDY_HUGE_PAGES] = { "Back its RAM with huge pages, reserved on the host first.", "The RAM is taken at the start, and cannot be swapped, merged or ballooned.", {
		[QEMU] = "-mem-path /dev/hugepages -mem-prealloc",
		[LIBVIRT] = "<memoryBacking><hugepages/></memoryBacking>",
		[PROXMOX] = "--numa 1 --hugepages 2",
		[OPENSTACK] = "resize it to a flavor with hw:mem_page_size=large",
		[KUBEVIRT] = "memory: {hugepages: {pageSize: 2Mi}}",
		[FIRECRACKER] = "\"huge_pages\": \"2M\" in machine-config",
		[CLOUD_HYPERVISOR] = "add hugepages=on,prefault=on to --memory",
		[CROSVM] = "--hugepages",
		[UNKNOWN_VMM] = "map the guest's RAM from hugetlbfs, or with MADV_HUGEPAGE" }, false },
	[REMEDY_PIN] = { "Move a VM away, use fewer vCPUs, or give this one CPUs of its own.", "Pinned CPUs stand idle when their VM does, and the others get fewer.", {
		[QEMU] = "start it under taskset -c CPUS",
		[LIBVIRT] = "a <vcpupin vcpu='N' cpuset='CPU'/> for each vCPU under <cputune>",
		[PROXMOX] = "--affinity CPUS",
		[OPENSTACK] = "resize it to a flavor with hw:cpu_policy=dedicated",
		[KUBEVIRT] = "cpu: {dedicatedCpuPlacement: true}",
		[FIRECRACKER] = "give the jailer --cgroup cpuset.cpus=CPUS",
		[CLOUD_HYPERVISOR] = "add affinity=[VCPU@[CPU]] to --cpus",
		[CROSVM] = "--cpu-affinity CPUS",
		[UNKNOWN_VMM] = "start it under taskset -c CPUS" }, false },
	[REMEDY_NO_QUOTA] = { "Raise or lift its CPU quota.", "It can then take CPU from its neighbours.", {
		[LIBVIRT] = "remove <quota> and <global_quota> from <cputune>; live, virsh schedinfo DOMAIN --set vcpu_quota=-1",
		[PROXMOX] = "--cpulimit 0",
		[OPENSTACK] = "resize it to a flavor without quota:cpu_quota",
		[KUBEVIRT] = "raise resources.limits.cpu above its vCPUs, or remove it" }, true },
};
/* clang-format on */

static enum platform platform_of(const struct vm_identity *vm)
{
	const char *name = *vm->platform ? vm->platform : vm->vmm;

	for (enum platform platform = 0; platform < UNKNOWN_VMM; platform++)
		if (!strcmp(platforms[platform].name, name))
			return platform;
	return UNKNOWN_VMM;
}

void place_action(struct finding *finding, enum where where, bool needs_restart, const char *risk)
{
	finding->where = where;
	finding->needs_restart = needs_restart;
	finding->risk = risk;
}

bool prescribe(const struct scene *scene, struct finding *finding, enum remedy remedy)
{
	const struct vm_identity *vm = &scene->vm->identity;
	enum platform platform = platform_of(vm);
	const char *how = remedies[remedy].on[platform];
	/* Any process can claim an id, and this one goes into a command. */
	const char *id =
		vm->platform_id[strspn(vm->platform_id, "0123456789")] ? "VMID" : vm->platform_id;
	bool is_live = remedies[remedy].is_live && platform != OPENSTACK && platform != KUBEVIRT;

	if (!how)
		return false;
	if (platform == PROXMOX)
		say(&finding->action, "%s Run `qm set %s %s`.", remedies[remedy].aim, id, how);
	else
		say(&finding->action, "%s %s: %s.", remedies[remedy].aim, platforms[platform].lead,
		    how);
	if (!finding->risk)
		place_action(finding, WHERE_VM_CONFIG, !is_live, remedies[remedy].risk);
	return true;
}

static void name_setting(struct finding *finding, const char *name, const char *value)
{
	finding->where = WHERE_HOST;
	finding->setting = name;
	snprintf(finding->value, sizeof(finding->value), "%s", value);
}

void prescribe_live(struct finding *finding, const char *name, const char *value)
{
	name_setting(finding, name, value);
	say(&finding->action, "Run `kvmlens tune set %s=%s --yes`.", name, value);
}

void prescribe_at_load(struct finding *finding, const char *name, const char *value)
{
	name_setting(finding, name, value);
	finding->needs_restart = true;
	say(&finding->action,
	    "Run `kvmlens tune set %s=%s --persist --yes`, then stop every VM and reload the "
	    "module.",
	    name, value);
}

/* By pid, since a name could be anything. */
void say_how_to_find_code(const struct scene *scene, struct finding *finding, const char *class)
{
	say(&finding->action,
	    "`kvmlens stat -d 5 --vm %u --reason %s --by cause,rip` finds the guest's code.",
	    scene->vm->identity.pid, class);
}
