#include "advise/device_words.h"

#include <sys/param.h>

#include "advise/kicks.h"

#define SLOW_VMM_NS (2 * NS_PER_MS)

/* If each exit is this slow, the cause is not the device but what the VMM waits for. */
bool blames_slow_vmm(const struct rule_context *context, const struct matched_exits *matched,
		     struct finding *finding)
{
	uint64_t each_ns = matched->tally.ns[PART_VMM] / MAX(matched->tally.exits, 1);

	if (each_ns < SLOW_VMM_NS)
		return false;
	say(&finding->evidence, "The VMM takes %s to handle each exit.",
	    say_duration(each_ns).text);
	add_step(
		finding, WHERE_HOST, false,
		"strace slows every system call of the VMM, and so slows the guest for those seconds.");
	say(&finding->action,
	    "Find what the VMM waits for, with strace: a disk, a log file or a socket behind the device.");
	add_look(context, finding, "timeout 3 strace -f -T -p %u");
	if (!role_of(context, matched->top))
		say(&finding->action, "A virtio device would not make the vCPU wait.");
	return true;
}

/* Kicks must not excuse other devices. If those cost enough alone, the finding is about them. */
struct matched_exits apart_from_kicks(const struct rule_context *context, takes_exit *takes,
				      const struct matched_exits *all, struct finding *finding)
{
	if (!(role_of(context, all->top) & CAUSE_DOORBELL))
		return *all;

	struct matched_exits rest = match_exits_but(context, takes, HANDLING, is_kick);

	if (!is_enough(&rest, SLOW_STORM_RATE, DEVICE_PERCENT))
		return *all;
	describe_exits(context, &rest, DEVICE_PERCENT, finding);
	return rest;
}

/* A virtio device's notifications are the price of doing I/O. */
bool explains_kicks(const struct rule_context *context, const struct matched_exits *matched,
		    struct finding *finding)
{
	if (!(role_of(context, matched->top) & CAUSE_DOORBELL))
		return false;
	excuse(finding);
	add_step(finding, WHERE_GUEST, false, "Batching adds latency.");
	say(&finding->action,
	    "KVM handles these writes without the VMM, as it does a virtio kick. Only larger or batched requests in the guest reduce their number.");
	return true;
}

bool explains_virtio(const struct rule_context *context, const struct matched_exits *matched,
		     struct finding *finding)
{
	bool is_port = kind_of_flags(matched->top.key) == CAUSE_PORT;
	uint64_t role = role_of(context, matched->top);

	if (role & CAUSE_VIRTIO_STATUS) {
		add_safe_step(finding, WHERE_GUEST, false, ONLY_LOOKING);
		say(&finding->action,
		    "This is the status register of a virtio device. A driver needs it only to start or reset the device, so look for a failing driver in the guest's log.");
		say_how_to_find_code(context, finding, is_port ? "io" : "memory");
		return true;
	}
	if (!(role & (CAUSE_VIRTIO_ISR | CAUSE_VIRTIO_ACK)))
		return false;
	add_step(
		finding, is_port ? WHERE_GUEST : WHERE_VM_CONFIG, true,
		"The guest needs a driver for virtio on PCI with MSI-X, and its devices can get other names.");
	say(&finding->action,
	    "The device is virtio already, but each of its interrupts costs these exits. Use MSI-X, which needs none of them. %s",
	    is_port ? "Give the device MSI-X vectors, and remove any pci=nomsi from a Linux guest."
		    : "Put a virtio-mmio device on PCI. On PCI, give the device MSI-X vectors, and remove any pci=nomsi from a Linux guest.");
	return true;
}

/* Names those of the VM's devices that may be behind a port or an address that has no name. */
void suggest_for_devices(const struct rule_context *context, bool is_port, struct finding *finding)
{
	static const struct {
		unsigned config;
		bool has_ports;
		const char *action, *risk;
	} devices[] = {
		{ CONFIG_EMULATED_NIC, true,
		  "If it is the VM's emulated network card, replace that by a virtio one.",
		  NEW_DEVICE },
		{ CONFIG_SATA_DISK, false,
		  "If it is the SATA controller, move the VM's SATA disks to virtio.", NEW_DEVICE },
		{ CONFIG_OTHER_SCSI, true,
		  "If it is the VM's emulated SCSI controller, replace that by virtio-scsi.",
		  NEW_DEVICE },
		{ CONFIG_USB_TABLET, true,
		  "If it is the USB controller, replace the VM's USB tablet by a virtio one.",
		  NEW_DEVICE },
		{ CONFIG_PASSTHROUGH, false,
		  "If it is the device that is passed through, have the VMM map its BAR, which must be page-aligned and apart from the MSI-X table.",
		  "The VMM cannot filter accesses to a mapped BAR." },
	};
	bool is_known = has_config(context, CONFIG_DEVICES_KNOWN);

	say(&finding->action, "The guest's %s names the device.",
	    is_port ? "/proc/ioports" : "/proc/iomem");
	for (size_t i = 0; is_known && i < COUNT_OF(devices); i++)
		if (has_config(context, devices[i].config) && (devices[i].has_ports || !is_port)) {
			add_step(finding, WHERE_VM_CONFIG, true, devices[i].risk);
			say(&finding->action, "%s", devices[i].action);
		}
	if (!is_known) {
		add_step(finding, WHERE_VM_CONFIG, true, NEW_DEVICE);
		say(&finding->action,
		    "If it is an emulated disk controller or network card, replace it by a virtio one.");
	} else if (!has_config(context, CONFIG_EMULATED_NIC | CONFIG_SATA_DISK | CONFIG_OTHER_SCSI |
						CONFIG_IDE_DISK)) {
		say(&finding->action,
		    "The VM was started with no IDE or SATA disk, and with no emulated SCSI controller or network card that virtio would replace.");
	}
}

void suggest_stopping_driver(struct finding *finding)
{
	add_step(finding, WHERE_GUEST, false, "The device stops working when its driver stops.");
	say(&finding->action,
	    "If the guest does not need the device, stop the driver that uses it.");
}
