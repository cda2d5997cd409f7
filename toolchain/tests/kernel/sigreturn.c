// SPDX-License-Identifier: BSD-2-Clause
/* A frame holds nothing that the process lacks, and gives it nothing more. */
#include <ucontext.h>

#include "support.h"

#define MORELLO_MAGIC 0x4d524c4f

struct record {
	uint32_t magic, size;
	void *c[31], *csp, *pcc, *ddc, *cid, *rddc, *rcsp, *rctpidr;
};

static char object[16], other[32];
static void (*edit)(mcontext_t *, struct record *);

static void handler(int number, siginfo_t *info, void *context)
{
	mcontext_t *frame = &((ucontext_t *)context)->uc_mcontext;
	struct record *record = (struct record *)frame->__reserved;

	while (record->magic != MORELLO_MAGIC)
		record = (struct record *)((char *)record + record->size);
	for (void **cap = record->c; cap <= &record->rctpidr; cap++)
		CHECK(!cheri_tag_get(*cap) ||
		      (cheri_length_get(*cap) <= 8 * MIB &&
		       !(cheri_perms_get(*cap) & (SYSTEM | SEAL | UNSEAL))));
	edit(frame, record);
}

/* What becomes of a capability in c5. */
static char *across_signal(void (*how)(mcontext_t *, struct record *))
{
	long pid = getpid();
	register long x0 __asm__("x0") = pid, x1 __asm__("x1") = SIGUSR1;
	register long x8 __asm__("x8") = SYS_kill;
	register char *c5 __asm__("c5") = object;

	edit = how;
	__asm__ volatile("svc #0"
			 : "+r"(x0), "+r"(c5)
			 : "r"(x1), "r"(x8)
			 : "memory");
	return c5;
}

static void leave(mcontext_t *frame, struct record *record)
{
}

static void replace(mcontext_t *frame, struct record *record)
{
	record->c[5] = other;
	frame->regs[5] = cheri_address_get(other);
}

static void move(mcontext_t *frame, struct record *record)
{
	frame->regs[5] = cheri_address_get(other);
}

static void widen(mcontext_t *frame, struct record *record)
{
	record->c[5] =
		cheri_high_set(record->c[5], cheri_high_get(record->csp));
	record->ddc = untagged(record->csp);
}

static void jump_to_data(mcontext_t *frame, struct record *record)
{
	frame->pc = cheri_address_get(other) & ~3L;
	signal(SIGSEGV, SIG_DFL);
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = handler,
				    .sa_flags = SA_SIGINFO };
	char *result;
	pid_t child;

	CHECK(!sigaction(SIGUSR1, &action, 0));
	result = across_signal(leave);
	CHECK_SAME(result, &object[0]);
	result = across_signal(replace);
	CHECK_SAME(result, &other[0]);
	result = across_signal(move);
	CHECK(result == other && !cheri_tag_get(result));
	CHECK(!cheri_tag_get(across_signal(widen)));
	CHECK(!cheri_tag_get(cheri_ddc_get()));

	if (!(child = fork()))
		_exit(!across_signal(jump_to_data));
	CHECK_EQUAL(check_fault_of(child), -SIGSEGV);

	/* The stack pointer must cover a frame, both to make one and to return. */
	for (int returns = 0; returns < 2; returns++) {
		if (!(child = fork())) {
			char *pages = map(4 * PAGE, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE);
			char *stack =
				(char *)narrow(pages + 2 * PAGE, 256) + 128;
			long pid = getpid();
			register long x0 __asm__("x0") = pid,
					 x1 __asm__("x1") = SIGUSR1;
			register long x8 __asm__("x8") =
				returns ? SYS_rt_sigreturn : SYS_kill;

			__asm__ volatile("mov csp, %1; svc #0; brk #0"
					 : "+r"(x0)
					 : "r"(stack), "r"(x1), "r"(x8)
					 : "memory");
		}
		CHECK_EQUAL(check_fault_of(child), -SIGSEGV);
	}
}
