/* What tune needs to know from the kernel's BTF, which anyone may read. */
#pragma once

#include "model/routes.h"

/* In struct kvm. */
enum answer kernel_kvm_has_member(const char *member);
