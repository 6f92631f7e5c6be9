/* The self-test's guest, as both its code and its VMM see it. */
#pragma once

/* A read gives a count, shifted, and the address of the routine to run that often. */
#define MAILBOX 0x10000000
#define COUNT_SHIFT 12
#define QUICK_DEVICE 0x10001000
#define SLOW_DEVICE 0x10002000

/* The code is at address 0. Each size holds a page of any host. */
#define RAM_SIZE 0x20000
#define LATE_PAGE 0x10000
