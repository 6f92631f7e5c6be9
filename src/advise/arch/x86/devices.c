/* Rules on emulated clocks and devices. */
#include <sys/param.h>

#include "advise/arch/x86/apic.h"
#include "advise/device_words.h"
#include "arch/x86/names.h"

#define HPET_BASE 0xfed00000
#define HPET_SIZE 0x400
#define IOAPIC_BASE 0xfec00000
#define VGA_WINDOW_BASE 0xa0000
#define VGA_WINDOW_SIZE 0x20000
#define PCI_SCAN_EXITS 100
#define DISPLAY_IS_VIRTIO "The VM's display is virtio already, so install its driver in the guest."

static bool is_port(const struct exit_kind *exit, uint64_t first, uint64_t last)
{
	return exit->kind == CAUSE_PORT && exit->operand >= first && exit->operand <= last;
}

static bool is_rtc(const struct exit_kind *exit)
{
	return is_port(exit, 0x70, 0x71);
}

static bool is_pm_timer(const struct exit_kind *exit)
{
	return is_port(exit, 0x408, 0x40b) || is_port(exit, 0x608, 0x60b) ||
	       is_port(exit, 0xb008, 0xb00b);
}

static bool is_hpet(const struct exit_kind *exit)
{
	return exit->kind == CAUSE_MMIO && exit->operand - HPET_BASE < HPET_SIZE;
}

static bool is_other_port(const struct exit_kind *exit)
{
	return exit->class == CLASS_IO && !is_rtc(exit) && !is_pm_timer(exit);
}

static void suggest_guest_clock(struct finding *finding)
{
	say(&finding->action,
	    "In a Linux guest, boot with clocksource=kvm-clock, or tsc. In Windows, run `bcdedit /deletevalue useplatformclock`.");
	add_step(
		finding, WHERE_GUEST, true,
		"The TSC keeps time only if it is stable on every host that the VM moves to. " BCDEDIT);
}

static bool is_of_hypervisor(const struct exit_kind *exit)
{
	return exit->class == CLASS_VIRTUALIZATION || exit->reason_key & KEY_NESTED;
}

/* A hypervisor in the guest, as Windows has with VBS, can use the timers only in direct mode. */
static void offer_hyperv_timers(const struct rule_context *context, struct finding *finding)
{
	bool lacks_timers = !has_config(context, CONFIG_HV_STIMER);
	bool needs_direct = match_exits(context, is_of_hypervisor, 0).tally.exits &&
			    !has_config(context, CONFIG_HV_STIMER_DIRECT);

	if (!lacks_timers)
		say(&finding->action, "Hyper-V's timers are offered already.");
	if (lacks_timers && !prescribe(context, finding, REMEDY_HV_STIMER))
		say(&finding->action, "Hyper-V's timers cannot be set on this platform.");
	else if (needs_direct && !prescribe(context, finding, REMEDY_HV_STIMER_DIRECT))
		say(&finding->action,
		    "The guest runs a hypervisor, which needs those timers in direct mode. This platform has no known setting for that.");
	add_safe_step(finding, WHERE_GUEST, false, NO_HOST_RISK);
}

static bool evaluate_rtc(const struct rule_context *context, const struct matched_exits *matched,
			 struct finding *finding)
{
	(void)matched;
	offer_hyperv_timers(context, finding);
	say(&finding->action,
	    "In any guest, stop the program that polls the RTC or asks for a high timer resolution. In Windows, `powercfg /energy` names that program.");
	say_how_to_find_code(context, finding, "io");
	return true;
}

static bool evaluate_pm_timer(const struct rule_context *context,
			      const struct matched_exits *matched, struct finding *finding)
{
	(void)matched;
	if (!has_config(context, CONFIG_HV_TIME))
		prescribe(context, finding, REMEDY_HV_TIME);
	else
		say(&finding->action,
		    "Hyper-V's clock is offered already. Some Windows guests still read the ACPI timer, and no fix is known for them.");
	suggest_guest_clock(finding);
	say_how_to_find_code(context, finding, "io");
	return true;
}

static bool evaluate_hpet(const struct rule_context *context, const struct matched_exits *matched,
			  struct finding *finding)
{
	(void)matched;
	if (!lacks_config(context, CONFIG_HPET))
		prescribe(context, finding, REMEDY_NO_HPET);
	if (!has_config(context, CONFIG_HV_TIME))
		prescribe(context, finding, REMEDY_HV_TIME);
	suggest_guest_clock(finding);
	return true;
}

/* Returns NULL if the costliest port or address has no name. */
static const struct name_row *top_device(const struct matched_exits *matched)
{
	enum cause_kind kind = kind_of_flags(matched->top.key);

	if (kind != CAUSE_PORT && kind != CAUSE_MMIO)
		return NULL;
	return name_row_of(kind == CAUSE_PORT ? port_names : mmio_names, matched->top.operand);
}

static bool is_pci_config(const struct exit_kind *exit)
{
	return is_port(exit, 0xcf8, 0xcff);
}

/* The first serial port, and QEMU's fw_cfg and debug console. */
static bool is_boot_port(const struct exit_kind *exit)
{
	return is_port(exit, 0x3f8, 0x3ff) || is_port(exit, 0x510, 0x51b) ||
	       is_port(exit, 0x402, 0x402);
}

/* Firmware and kernel scan the PCI bus, and log what they find. */
static bool is_part_of_boot(const struct rule_context *context, const struct matched_exits *matched)
{
	struct exit_kind top = { .kind = kind_of_flags(matched->top.key),
				 .operand = matched->top.operand };

	return (is_pci_config(&top) || is_boot_port(&top)) &&
	       match_exits(context, is_pci_config, 0).count >= PCI_SCAN_EXITS &&
	       match_exits(context, is_boot_port, 0).count;
}

/* The ports do not tell a disk from a CD-ROM. Unless the arguments do, advise on both. */
static bool prescribe_for_ide(const struct rule_context *context, struct finding *finding)
{
	bool has_drive = has_config(context, CONFIG_IDE_DISK | CONFIG_IDE_CDROM);
	bool is_known = has_config(context, CONFIG_KNOWN) && has_drive;

	if (!has_drive && has_config(context, CONFIG_DEVICES_KNOWN)) {
		add_safe_step(finding, WHERE_GUEST, false, NO_HOST_RISK);
		say(&finding->action,
		    "The VM was started without an IDE disk or CD-ROM. Find the driver that polls the controller, and stop it.");
		say_how_to_find_code(context, finding, "io");
		return true;
	}
	if (!is_known || has_config(context, CONFIG_IDE_DISK))
		prescribe(context, finding, REMEDY_VIRTIO_DISK);
	if (!is_known || has_config(context, CONFIG_IDE_CDROM))
		prescribe(context, finding, REMEDY_NO_IDE_CDROM);
	return finding->action;
}

static bool evaluate_port(const struct rule_context *context, const struct matched_exits *all,
			  struct finding *finding)
{
	const struct matched_exits judged = apart_from_kicks(context, is_other_port, all, finding),
				   *matched = &judged;
	const struct name_row *row = top_device(matched);
	enum port_device device = row ? row->tag : DEVICE_OTHER;

	if (is_part_of_boot(context, matched)) {
		excuse(finding);
		say(&finding->evidence, "The guest scans its PCI bus, so it is probably booting.");
		say(&finding->action, "These exits end with the boot.");
		if (device != DEVICE_SERIAL) {
			add_safe_step(finding, WHERE_GUEST, false, ONLY_WAITING);
			return true;
		}
	}
	if (blames_slow_vmm(context, matched, finding) ||
	    explains_kicks(context, matched, finding) ||
	    explains_virtio(context, matched, finding) ||
	    (device == DEVICE_IDE && prescribe_for_ide(context, finding)) ||
	    (device == DEVICE_VGA && !has_config(context, CONFIG_VIRTIO_VIDEO) &&
	     prescribe(context, finding, REMEDY_VIRTIO_VIDEO)))
		return true;
	if (device == DEVICE_SERIAL) {
		add_step(
			finding, WHERE_GUEST, true,
			"Less of the guest's log reaches the host. Without ttyS0, the serial console shows no login and no crash.");
		say(&finding->action,
		    "Each byte on a serial port costs one or two exits. Boot the guest with quiet, or %s in place of console=ttyS0. Until then, `dmesg -n 1` in the guest keeps kernel messages off the console.",
		    !platform_of(&context->vm->identity)->lacks_virtio_console
			    ? "give it a virtio console and console=hvc0"
			    : "with 8250.nr_uarts=0");
	} else if (device == DEVICE_PIT) {
		say(&finding->action, "The guest keeps or measures time with the PIT.");
		suggest_guest_clock(finding);
	} else {
		if (!row)
			suggest_for_devices(context, true, finding);
		else if (device == DEVICE_VGA && has_config(context, CONFIG_VIRTIO_VIDEO))
			say(&finding->action, DISPLAY_IS_VIRTIO);
		suggest_stopping_driver(finding);
		say_how_to_find_code(context, finding, "io");
	}
	return true;
}

static bool has_own_rule(const struct exit_kind *exit)
{
	return is_hpet(exit) || apic_register(exit);
}

static bool explains_mmio(const struct rule_context *context, const struct matched_exits *matched,
			  struct finding *finding)
{
	if (matched->top.operand - VGA_WINDOW_BASE < VGA_WINDOW_SIZE) {
		say(&finding->action,
		    "The guest draws through the VGA window, where each access is an exit. Have it use a linear framebuffer, or write less to its text console.");
		if (has_config(context, CONFIG_VIRTIO_VIDEO))
			say(&finding->action, DISPLAY_IS_VIRTIO);
		else
			prescribe(context, finding, REMEDY_VIRTIO_VIDEO);
		add_safe_step(finding, WHERE_GUEST, false, NO_HOST_RISK);
	} else if (matched->top.operand >> 12 == IOAPIC_BASE >> 12) {
		add_step(finding, WHERE_GUEST, true,
			 "MSI may be off because a driver fails with it.");
		say(&finding->action,
		    "Have the guest's drivers use MSI in place of legacy interrupts; in Linux, remove pci=nomsi.");
	} else {
		return false;
	}
	return true;
}

const struct known_mmio x86_mmio = { has_own_rule, explains_mmio };

/* clang-format off */
const struct rule device_rules[] = {
	{ "rtc-storm", "Accesses to the RTC, at ports 0x70 and 0x71",
	  WITH_CAUSES, is_rtc, HANDLING, 500, 1, 2, evaluate_rtc },
	{ "pm-timer-storm", "Accesses to the ACPI timer, at port 0x408, 0x608 or 0xb008",
	  WITH_CAUSES, is_pm_timer, HANDLING, 500, 1, 2, evaluate_pm_timer },
	{ "hpet-storm", "Accesses to the HPET, at address 0xfed00000",
	  WITH_CAUSES, is_hpet, HANDLING, 500, 1, 2, evaluate_hpet },
	{ "legacy-port-storm", "Accesses to all other ports. Virtio kicks and a boot are only info",
	  WITH_CAUSES, is_other_port, HANDLING, 1000, 1, DEVICE_PERCENT, evaluate_port },
	{ 0 },
};
/* clang-format on */
