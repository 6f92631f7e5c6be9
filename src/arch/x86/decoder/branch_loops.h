/* Loops that differ only in what is to be timed. */
#pragma once

#define FEW_COMPARES 4
#define MANY_COMPARES 20

#ifndef __ASSEMBLER__
typedef void branch_loop(unsigned rounds); /* at least one */

branch_loop loop_direct, loop_plain, loop_retpoline, loop_jump_thunk;
branch_loop loop_few_compares, loop_many_compares;
#endif
