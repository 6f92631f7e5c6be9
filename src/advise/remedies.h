/* Changes to a VM's configuration, in the terms of the platform that runs it. */
#pragma once

#include "advise/rule.h"

enum remedy {
	REMEDY_HV_TIME,
	REMEDY_HV_STIMER,
	REMEDY_HV_IPI,
	REMEDY_HV_AVIC,
	REMEDY_HV_EVMCS,
	REMEDY_NO_HPET,
	REMEDY_NO_USB_TABLET,
	REMEDY_VIRTIO_DISK,
	REMEDY_VIRTIO_VIDEO,
	REMEDY_PIT_DISCARD,
	REMEDY_X2APIC,
	REMEDY_TSC_DEADLINE,
	REMEDY_PV_IPI,
	REMEDY_HOST_CPU,
	REMEDY_HUGE_PAGES,
	REMEDY_PIN,
	REMEDY_NO_QUOTA,
	REMEDIES,
};

/* Adds it to the finding's action. False, with nothing changed, if the VM's platform lacks it. */
bool prescribe(const struct scene *scene, struct finding *finding, enum remedy remedy);

/* A parameter that tune can write now, or only for the next load of the module. */
void prescribe_live(struct finding *finding, const char *name, const char *value);
void prescribe_at_load(struct finding *finding, const char *name, const char *value);

/* Says that the action is in the guest, or elsewhere; the caller adds what it is. */
void place_action(struct finding *finding, enum where where, bool needs_restart, const char *risk);

/* Adds the command that shows the guest's code behind exits of a class. */
void say_how_to_find_code(const struct scene *scene, struct finding *finding, const char *class);

#define NO_RISK "None for the host."
