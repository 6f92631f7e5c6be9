/* The guest's memory, as the guest's code and the VMM both see it. */
#pragma once

#define GUEST_PAGE_TABLES 0x1000 /* six pages, which map the first 4 GiB to themselves */
#define GUEST_GDT 0x8000
#define GUEST_IDT 0x9000
#define GUEST_CODE 0x10000
#define GUEST_ASYNC_FAULTS 0x20000
#define GUEST_VGA 0xa0000       /* for `vga`, a hole in the RAM up to the controls */
#define GUEST_CONTROLS 0x100000 /* a page per vCPU: its controls, and its stack at the end */
#define GUEST_BANK 0x800000     /* the size of all those pages; two more such banks follow */
#define NESTED_CONTROL_BLOCK GUEST_BANK /* from a vCPU's controls to its VMCB or VMCS */
#define NESTED_HOST_AREA 0x1000000      /* and to its host save area or VMXON region */
#define GUEST_FRESH 0x40000000          /* RAM that nothing has touched */
#define GUEST_FRESH_SIZE 0x40000000
#define GUEST_MMIO 0xd0000000
#define GUEST_FAST_MMIO 0xd0001000
#define GUEST_VIRTIO 0xd0002000
#define GUEST_QUIT 0xd0003000 /* on arm64, a store here ends the vCPU */
#define GUEST_GICD 0xe0000000
#define GUEST_GICR 0xe0100000
#define GUEST_IO_APIC 0xfec00000
#define GUEST_XAPIC 0xfee00000

#define CONTROL_TSC_GAP 0
#define CONTROL_NEXT_FRESH 8
#define CONTROL_PORT 16
#define CONTROL_MSR 24
#define CONTROL_VMCS 32
#define CONTROL_VMXON 40
#define CONTROL_ADDRESS 48
#define CONTROL_WORK 56
#define CONTROL_FRESH_MASK 64
#define CONTROL_HALT 72
#define CONTROL_ID 80
#define CONTROL_PHASES 88
#define CONTROL_VMCS_FIELDS 0x800 /* pairs of field and value, up to a field of 0 */

#define MAX_KINDS 32
#define PHASE_ROUNDS_WANTED 0
#define PHASE_ROUNDS_DONE 8
#define PHASE_ROUTINES 16
#define PHASE_SIZE (PHASE_ROUTINES + 8 * (MAX_KINDS + 1))

#define SYMBOL_SIZE 32

#define GUEST_CODE_SELECTOR 8
#define GUEST_DATA_SELECTOR 16
#define VMM_PORT 0x10
#define KERNEL_PORT 0x21 /* the interrupt controller's mask */
#define VIRTIO_PORTS 0xc000
#define SPRAY_FIRST_PORT 0x1000
#define SPRAY_PORTS 60000
#define ABSENT_APIC_ID 0x7fff
#define UD_VECTOR 6
#define GP_VECTOR 13
#define TIMER_VECTOR 0x40
#define WAKE_VECTOR 0x41 /* of the device and of IPIs */
#define WAKE_SGI 1
#define WAKE_SPI 32
