/*
 * The boot sector of the Intel lab. Bochs has already put the unpacked kernel and the initramfs in
 * memory, so this only asks the BIOS for the memory map and jumps to the kernel's PVH entry.
 * lab-bochs.sh defines ENTRY, COMMAND_LINE, INITRD and INITRD_SIZE.
 */
#define MEMORY_MAP 0x8000
#define MEMORY_MAP_ENTRY 24

	.intel_syntax noprefix
	.code16
	.globl _start
_start:
	xor ebx, ebx
	mov ds, bx
	mov es, bx
	mov di, MEMORY_MAP
next_range:
	mov eax, 0xe820
	mov ecx, 20
	mov edx, 0x534d4150 /* "SMAP" */
	int 0x15
	add di, MEMORY_MAP_ENTRY
	inc dword ptr [ranges]
	test ebx, ebx
	jnz next_range

	mov ax, 0x2401 /* open the A20 gate */
	int 0x15
	cli
	lgdt [gdt_pointer]
	mov eax, 1 /* protection on, paging off */
	mov cr0, eax
	ljmp 8, offset protected

	.code32
protected:
	mov eax, 16
	mov ds, eax
	mov es, eax
	mov ss, eax
	mov ebx, offset start_info
	mov eax, ENTRY
	jmp eax

	.balign 8
gdt:
	.quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
gdt_pointer:
	.word 23
	.long gdt

	.balign 8
start_info: /* struct hvm_start_info */
	.long 0x336ec578, 1, 0, 1 /* magic, version, flags, modules */
	.quad initrd, COMMAND_LINE, 0, MEMORY_MAP /* 0: the kernel finds the ACPI tables */
ranges:
	.long 0, 0
initrd: /* struct hvm_modlist_entry */
	.quad INITRD, INITRD_SIZE, 0, 0

	.org 510
	.word 0xaa55
