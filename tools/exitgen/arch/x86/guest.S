/* The guest. Each round calls every routine in its list, and each routine makes one exit. */
#include "../../routines.inc"

	.intel_syntax noprefix

/*
 * r15 points to this vCPU's controls and rbp to the phase that it is in. r12 is the TSC at which
 * the next round is due, r13 is a copy of CR4, since reading that can exit too, and r11 is how far
 * the spray has come.
 */
routine start
	xor r12d, r12d
	xor r11d, r11d
	lea rbp, [r15 + CONTROL_PHASES]
.Lround:
	mov rax, [rbp + PHASE_ROUNDS_DONE]
	cmp rax, [rbp + PHASE_ROUNDS_WANTED]
	jae .Lfinish
	cmp qword ptr [r15 + CONTROL_TSC_GAP], 0
	je .Ldue
.Lpace:
	rdtsc
	shl rdx, 32
	or rax, rdx
	test r12, r12
	cmovz r12, rax
	cmp rax, r12
	jb .Lpace
	add r12, [r15 + CONTROL_TSC_GAP]
.Ldue:
	lea r14, [rbp + PHASE_ROUTINES]
.Lroutine:
	call [r14]
	add r14, 8
	cmp qword ptr [r14], 0
	jne .Lroutine
	inc qword ptr [rbp + PHASE_ROUNDS_DONE]
	jmp .Lround
.Lfinish:
	add rbp, PHASE_SIZE
	cmp qword ptr [rbp + PHASE_ROUTINES], 0
	jne .Lround
.Lquit:
	/* A triple fault: the one way out that no kind of exit shares. */
	push 0
	push 0
	lidt [rsp]
	int3

kind cpuid
	xor eax, eax
	xor ecx, ecx
9:	cpuid
	ret

kind io
9:	out VMM_PORT, al
	ret

kind io_read
9:	in al, VMM_PORT
	ret

kind io_string
	mov edx, VMM_PORT
	mov rsi, r15
9:	outsb
	ret

kind io_kernel
	mov al, 0xff
9:	out KERNEL_PORT, al
	ret

kind io_kernel_read
9:	in al, KERNEL_PORT
	ret

kind port
	mov edx, [r15 + CONTROL_PORT]
	xor eax, eax
9:	out dx, al
	ret

kind port_read
	mov edx, [r15 + CONTROL_PORT]
9:	in al, dx
	ret

kind spray
	lea edx, [r11 + SPRAY_FIRST_PORT]
	xor eax, eax
	inc r11d
	cmp r11d, SPRAY_PORTS
	cmove r11d, eax
9:	out dx, al
	ret

kind msr
	mov ecx, 0x4b564d05 /* KVM's poll control */
	mov eax, 1
	xor edx, edx
9:	wrmsr
	ret

kind msr_read
	mov ecx, 0x4b564d05
9:	rdmsr
	ret

kind any_msr
	mov ecx, [r15 + CONTROL_MSR]
	xor eax, eax
	xor edx, edx
9:	wrmsr
	ret

kind any_msr_read
	mov ecx, [r15 + CONTROL_MSR]
9:	rdmsr
	ret

kind ipi
	mov ecx, 0x830 /* x2APIC interrupt command */
	mov eax, TIMER_VECTOR /* fixed, physical and without shorthand are all zeros */
	mov edx, ABSENT_APIC_ID
9:	wrmsr
	ret

kind mmio
	mov eax, GUEST_MMIO
9:	mov [rax], eax
	ret

kind mmio_read
	mov eax, GUEST_MMIO
9:	mov eax, [rax]
	ret

kind any_mmio
	mov rax, [r15 + CONTROL_ADDRESS]
9:	mov dword ptr [rax], 0
	ret

kind vga
	mov eax, GUEST_VGA
9:	mov [rax], eax
	ret

/* What a driver does for each request, if its device has no MSI-X. */
kind virtio_pci
	mov edx, VIRTIO_PORTS + 0x10
	xor eax, eax
	out dx, ax
	mov edx, VIRTIO_PORTS + 0x13
9:	in al, dx
	ret

kind virtio_mmio
	mov eax, GUEST_VIRTIO
	mov dword ptr [rax + 0x50], 0
9:	mov ecx, [rax + 0x60]
	mov [rax + 0x64], ecx
	ret

kind mmio_kernel_read
	mov eax, GUEST_IO_APIC
9:	mov eax, [rax]
	ret

kind mmio_fast
	mov eax, GUEST_FAST_MMIO
9:	mov [rax], eax
	ret

kind cr0_wp
	mov rax, cr0
	btc rax, 16
9:	mov cr0, rax
	ret

kind cr4
	btc r13, 18 /* OSXSAVE, which KVM never lets a guest own */
9:	mov cr4, r13
	ret

kind hypercall
	mov eax, 1 /* KVM_HC_VAPIC_POLL_IRQ does nothing */
9:	vmmcall /* the VMM makes it VMCALL on Intel */
	ret

kind wbinvd
9:	wbinvd
	ret

kind mwait
	mov rax, r15
	xor ecx, ecx
	xor edx, edx
	monitor
	xor eax, eax
9:	mwait
	ret

kind ud
9:	ud2
	ret

kind fault
	mov rax, [r15 + CONTROL_NEXT_FRESH]
	add qword ptr [r15 + CONTROL_NEXT_FRESH], 4096
	and eax, [r15 + CONTROL_FRESH_MASK]
9:	mov [rax + GUEST_FRESH], eax
	ret

kind hlt
	sti
9:	hlt
	cli
	ret

kind hlt_device
	sti
9:	hlt
	cli
	ret

kind hlt_ipi
	sti
9:	hlt
	cli
	cmp r15, GUEST_CONTROLS
	jne 1f
	mov ecx, 0x830 /* x2APIC interrupt command */
	mov eax, 3 << 18 | WAKE_VECTOR /* to all but itself */
	xor edx, edx
	wrmsr
1:	ret

kind kick
	mov eax, GUEST_FAST_MMIO
	mov [rax], eax
	sti
9:	hlt
	cli
	ret

kind hlt_spin
9:	hlt
	ret

kind hlt_vmm
9:	hlt
	ret

/*
 * L2 is the CPUID alone. L1 never moves it on, so each entry runs that again. On Intel its exit
 * resets L1's CR0 and CR4, so toggles of those in the same round do not all exit.
 */
kind nested_cpuid
	cmp qword ptr [r15 + CONTROL_VMCS], 0
	jne .Lvmx
	lea rax, [r15 + NESTED_CONTROL_BLOCK]
	vmrun
	stgi
	cmp dword ptr [rax + 0x70], 0x72 /* the exit code is CPUID's */
	jne .Lquit
	ret
.Lvmx:
	pushfq /* an exit clears the flags, and loads a stack pointer of 0 */
	mov r10, rsp
	cmp qword ptr [r15 + CONTROL_VMXON], 0
	jne .Llaunch
	vmresume
	jmp .Lquit
.Llaunch:
	vmxon [r15 + CONTROL_VMXON]
	mov qword ptr [r15 + CONTROL_VMXON], 0
	vmclear [r15 + CONTROL_VMCS]
	vmptrld [r15 + CONTROL_VMCS]
	lea rsi, [r15 + CONTROL_VMCS_FIELDS]
.Lfield:
	mov rax, [rsi]
	vmwrite rax, [rsi + 8]
	add rsi, 16
	cmp qword ptr [rsi], 0
	jne .Lfield
	vmlaunch
	jmp .Lquit
9:	cpuid

routine on_l2_exit
	mov rsp, r10
	popfq
	ret

routine work
	xor ecx, ecx
1:	rdtsc
	shl rdx, 32
	or rax, rdx
	test rcx, rcx
	cmovz rcx, rax
	sub rax, rcx
	cmp rax, [r15 + CONTROL_WORK]
	jb 1b
	ret

routine compute
	sti
	ret

routine spin
	ret

routine on_timer
	mov ecx, 0x80b /* x2APIC end of interrupt */
	xor eax, eax
	xor edx, edx
	wrmsr
	iretq

/* RDMSR, WRMSR and UD2 are all two bytes long. */
routine on_gp
	add rsp, 8 /* the error code */
routine on_ud
	add qword ptr [rsp], 2
	iretq

routine end

	.section .rodata.symbols
	.zero SYMBOL_SIZE

	.section .note.GNU-stack, "", @progbits
