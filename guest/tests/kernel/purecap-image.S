/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A whole pure-capability executable, as data. In C64 the base of a load or a
 * store, and the result of ADR, is the capability register of that number.
 *
 * Given "abc" and a command, it prints "abc", waits for the end of its input,
 * and becomes the command. If a step goes wrong it exits with its number.
 */
#include <asm/unistd.h>
#include <capio/morello.h>

#define BASE 0x400000

	.macro	call, number
	mov	x8, #\number
	svc	#0
	.endm

	.macro	expect, register, value
	add	x28, x28, #1
	cmp	\register, #\value
	b.ne	fail
	.endm

	.section .rodata
	.balign	16
	.global	purecap_image, purecap_image_end
purecap_image:
	.ascii	"\177ELF\2\1\1"
	.skip	9
	.short	2, 183				/* ET_EXEC, EM_AARCH64 */
	.long	1
	.quad	BASE + start - purecap_image + 1, 64, 0
	.long	0x10000				/* EF_AARCH64_CHERI_PURECAP */
	.short	64, 56, 1, 0, 0, 0

	.long	1, 5				/* PT_LOAD, readable and executable */
	.quad	0, BASE, BASE
	.quad	purecap_image_end - purecap_image, purecap_image_end - purecap_image
	.quad	4096

start:	expect	x0, 3
	MORELLO_CPY(c19, c1)
	MORELLO_CPY(c21, c2)
	MORELLO_LDR(c20, c19, 16)
	MORELLO_GCLEN(x0, c20)
	expect	x0, 4
	MORELLO_MRS(c0, MORELLO_DDC)
	MORELLO_GCTAG(x0, c0)
	expect	x0, 0
	bl	1f
1:	MORELLO_GCTYPE(x0, c30)
	expect	x0, MORELLO_OTYPE_SENTRY

	mov	x0, #1				/* past the bounds */
	MORELLO_CPY(c1, c20)
	mov	x2, #5
	call	__NR_write
	expect	x0, -14
	mov	x0, #1				/* with no tag */
	mov	x1, x20
	mov	x2, #3
	call	__NR_write
	expect	x0, -14

	mov	x0, #0
	mov	x1, #100
	mov	x2, #3				/* PROT_READ | PROT_WRITE */
	mov	x3, #0x22			/* MAP_PRIVATE | MAP_ANONYMOUS */
	mov	x4, #-1
	mov	x5, #0
	call	__NR_mmap
	MORELLO_CPY(c22, c0)
	MORELLO_GCLEN(x0, c0)
	expect	x0, 4096

	adr	x0, handler + 1
	MORELLO_SEAL_SENTRY(c0, c0)
	MORELLO_STR(c0, c22, 0)
	mov	x0, #0x04000000			/* SA_RESTORER */
	str	x0, [x22, #16]
	adr	x0, restorer + 1
	MORELLO_SEAL_SENTRY(c0, c0)
	MORELLO_STR(c0, c22, 32)
	mov	x0, #10				/* SIGUSR1 */
	MORELLO_CPY(c1, c22)
	mov	x2, #0
	mov	x3, #8
	call	__NR_rt_sigaction
	expect	x0, 0
	call	__NR_getpid
	mov	x1, #10
	call	__NR_kill
	ldr	x0, [x22, #64]
	expect	x0, 10

	mov	x0, #1
	MORELLO_CPY(c1, c20)
	mov	x2, #3
	call	__NR_write
	expect	x0, 3
	mov	x0, #0
	call	__NR_read
	expect	x0, 0

	add	x1, x19, #32
	MORELLO_SCVALUE(c1, c19, x1)
	MORELLO_LDR(c0, c1, 0)
	MORELLO_CPY(c2, c21)
	call	__NR_execve
	add	x28, x28, #1
fail:	mov	x0, x28
	call	__NR_exit_group

handler:
	ldr	w0, [x1]			/* si_signo */
	str	x0, [x22, #64]
	MORELLO_BR(c30)
restorer:
	call	__NR_rt_sigreturn
purecap_image_end:
