/*
 * A made-up kernel, in the shapes that compilers and the kernel's patching give the dispatch.
 * It is only read, never run. A test renames one function to be the vendor's exit handler.
 */
#pragma once

#include <stdint.h>

#define SAMPLE_ADDRESS 0xffffffffc0000000
#define SAMPLE_EXIT_CODE_OFFSET 0x100
#define SAMPLE_VMCB_OFFSET 0x200

/* By offset, up to one of 0. A "mark" is no function, but a place in the one before it. */
extern const struct sample {
	uint32_t offset;
	char name[44];
} sample_list[];
extern const uint8_t sample_text[];

__asm__(".intel_syntax noprefix\n"
	".pushsection .rodata.sample_list, \"a\"\n"
	".balign 4\n"
	"sample_list:\n"
	".section .rodata.sample_text, \"a\"\n"
	".balign 64\n"
	"sample_text:\n"
	".set TEXT, -0x40000000\n"

	".macro list name\n"
	"98: .pushsection .rodata.sample_list\n"
	".long 98b - sample_text\n"
	"99: .ascii \"\\name\"; .skip 44 - (. - 99b)\n"
	".popsection\n"
	".endm\n"
	".macro fn label, name\n"
	".balign 16, 0xcc\n"
	"\\label: .ifb \\name; list \\label; .else; list \\name; .endif\n"
	".endm\n"
	".macro mark; list mark; .endm\n"

	/* Both tables come first, so that their addresses are constants. */
	".macro entry handler; .quad TEXT + (\\handler - sample_text); .endm\n"
	".set VMX_TABLE, TEXT\n"
	".rept 12; entry on_other; .endr\n"
	"entry on_halt; .quad 0\n"
	".rept 36; entry on_other; .endr\n"
	"entry past_the_table\n"
	".set SVM_TABLE, TEXT + 51 * 8\n"
	".rept 0x80; entry on_other; .endr; .skip 0x380 * 8\n"
	"entry on_fault; entry on_other\n"

	"fn on_other; ret\n"
	"fn on_halt; ret\n"
	"fn on_fault; ret\n"
	"fn past_the_table; ret\n"
	"fn helper; ret\n"
	"fn tracer; ret\n"
	"fn stack_smashed, __stack_chk_fail; ud2\n"
	"fn get_fenced, __get_user_nocheck_8; ret\n"
	"fn get_masked, __get_user_8; ret\n"
	"fn retpoline; call 1f; 2: pause; lfence; jmp 2b; 1: mov [rsp], rax; ret\n"
	"fn retpoline_r11; call 1f; int3; 1: mov [rsp], r11; ret\n"
	"fn counting_retpoline; sar qword ptr gs:[16], 5; call 1f; int3; 1: mov [rsp], rax; ret\n"
	"fn jump_thunk; jmp rax\n"

	/* As gcc lays it out. Code 49 is also compared early, and code 3 in a side path. */
	".macro vmx name, ladder, branch:vararg\n"
	"fn \\name\n"
	"endbr64; call tracer\n"
	"push rbx; push rbp; push r12\n"
	"mov rbx, rdi; mov ebp, esi; mov r12d, [rdi + 0x100]\n"
	"cmp byte ptr [rdi + 8], 0; je 1f\n"
	"cmp r12w, 3; je 8f\n"
	"call helper\n"
	"1: mov eax, r12d; shr eax, 24; test al, al; js 8f\n"
	"cmp r12w, 49; je 2f\n"
	"inc dword ptr [rbx + 16]\n"
	"2: test ebp, ebp; jne 8f\n"
	"cmp r12w, 49; ja 8f\n"
	".if \\ladder\n"
	".irp code, 32, 7, 12, 49; cmp r12w, \\code; je 7f; .endr\n"
	".endif\n"
	"movzx eax, r12w; cmp eax, 50; sbb rax, rax; and eax, r12d; movzx eax, ax\n"
	"mov rax, [rax * 8 + VMX_TABLE]; test rax, rax; je 8f\n"
	"mov rdi, rbx\n"
	"mark; \\branch\n"
	"jmp 8f\n"
	"7: call on_other\n"
	"8: pop r12; pop rbp; pop rbx; ret\n"
	".endm\n"
	"vmx with_retpoline, 1, call retpoline\n"
	"vmx with_counting, 1, call counting_retpoline\n"
	"vmx with_jump_thunk, 1, call jump_thunk\n"
	"vmx with_plain, 1, call rax\n"
	"vmx with_notrack, 1, notrack call rax\n"
	"vmx with_wrong_register, 1, call retpoline_r11\n"
	"vmx with_no_branch, 1, call helper\n"
	"vmx without_ladder, 0, call rax\n"

	/* As clang does: a binary search, a spilled code, kCFI and a conditional tail call. */
	"fn searching\n"
	"call tracer\n"
	"push rbp; mov rbp, rsp; sub rsp, 16\n"
	"mov eax, [rdi + 0x100]; mov [rbp - 8], eax\n"
	"call helper\n"
	"cmp dword ptr [rbp - 16], 0; je 1f\n"
	"call stack_smashed\n"
	"1: movzx ecx, word ptr [rbp - 8]; leave\n"
	"cmp ecx, 50; jae helper\n"
	"cmp ecx, 11; jg 2f\n"
	"test ecx, ecx; je on_other\n"
	"cmp ecx, 7; jne 3f\n"
	"jmp on_other\n"
	"2: cmp ecx, 32; je on_other\n"
	"cmp ecx, 12; jne 3f\n"
	"jmp on_halt\n"
	"3: lea rdx, [rip + sample_text]; mov r11, [rdx + rcx * 8]\n"
	"mov r10d, 0x12345678; add r10d, [r11 - 15]; je 4f\n"
	"ud2\n"
	"4: test r11, r11; jne retpoline_r11\n"
	"ret\n"

	"fn through_memory\n"
	"movzx eax, word ptr [rdi + 0x100]; cmp eax, 49; ja helper\n"
	"lfence; jmp [rax * 8 + VMX_TABLE]\n"

	"fn with_fine_ibt\n"
	"movzx eax, word ptr [rdi + 0x100]; cmp eax, 49; ja helper\n"
	"mov r11, [rax * 8 + VMX_TABLE]; mov r10d, 0x12345678; sub r11, 16; call r11; ret\n"

	/* Calls the inner function through its padding, as with call depth tracking. */
	"fn in_two_parts\n"
	"push rbx; call inner - 9; pop rbx; ret\n"
	"fn padding, __pfx___vmx_handle_exit; .skip 16, 0x90\n"
	"fn inner, __vmx_handle_exit.constprop.0\n"
	"movzx eax, word ptr [rdi + 0x100]; cmp eax, 49; ja helper\n"
	"jmp inner_cold\n"
	"fn inner_cold, __vmx_handle_exit.cold\n"
	"cmp eax, 12; je on_halt\n"
	"jmp [rax * 8 + VMX_TABLE]\n"

	"fn without_bound\n"
	"movzx eax, word ptr [rdi + 0x100]; jmp [rax * 8 + VMX_TABLE]\n"

	"fn with_range\n"
	"movzx eax, word ptr [rdi + 0x100]; cmp eax, 49; ja helper\n"
	"cmp eax, 2; jb on_other\n"
	"jmp [rax * 8 + VMX_TABLE]\n"

	"fn with_lost_code\n"
	"mov ecx, [rdi + 0x100]; mov rbx, rdi\n"
	"cmp byte ptr [rdi], 0; je 1f\n"
	"call helper\n"
	"1: cmp cx, 12; je on_halt\n"
	"movzx eax, word ptr [rbx + 0x100]; cmp eax, 49; ja helper\n"
	"jmp [rax * 8 + VMX_TABLE]\n"

	/* Loads the handler before its ladder. */
	"fn svm\n"
	"call tracer\n"
	"mov rax, [rdi + 0x200]; mov ecx, [rax + 0x100]\n"
	"test esi, esi; jne helper\n"
	"mov esi, ecx; jmp svm_invoke\n"
	"fn svm_invoke, svm_invoke_exit_handler\n"
	"call tracer\n"
	"cmp rsi, 0x401; ja helper\n"
	"mov rax, [rsi * 8 + SVM_TABLE]; test rax, rax; je helper\n"
	"mark; cmp rsi, 0x7c; je on_other\n"
	"cmp rsi, 0x400; je on_fault\n"
	"cmp rsi, 0x60; je on_other\n"
	"jmp retpoline\n"

	"fn walker_fenced; call get_masked; call get_fenced; ret\n"
	"fn walker_in_line; lfence; mov rax, [rdi]; ret\n"
	"fn walker_masked; call helper; call get_masked; ret\n"
	"fn walker_other; call helper; ret\n"

	"fn the_end\n"
	".section .rodata.sample_list\n"
	".long 0\n"
	".popsection\n"
	".att_syntax\n");
