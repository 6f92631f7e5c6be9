/* Stages each part of a vCPU's time, and checks that it is seen as that part. */
#pragma once

#include "selftest/trial.h"

void check_parts(struct trial *trial);
