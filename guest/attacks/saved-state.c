// SPDX-License-Identifier: BSD-2-Clause
/* Editing capabilities where the kernel keeps them: signal frames and tracees. */
#include <capio/attack.h>
#include <capio/signal-frame.h>
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static struct morello_cap slot;
static uint64_t bits[2];

/* clang-format off */

/* Passes the slot through c9 while the process gets @signo. */
static void hold_in_c9(int signo)
{
	__asm__ volatile("mov x0, %1\n"
			 "mov x1, %2\n"
			 "mov x8, %3\n"
			 MORELLO_LDR(c9, %0, 0)
			 "svc 0\n"
			 MORELLO_STR(c9, %0, 0)
			 : : "r"(&slot), "r"((long)getpid()), "r"((long)signo), "i"(SYS_kill)
			 : "x0", "x1", "x8", "x9", "memory");
}

/* clang-format on */

static void edit_frame(int signo, siginfo_t *info, void *context)
{
	mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
	struct morello_record *record = morello_find_record(saved);

	(void)signo;
	(void)info;
	MUST(record && morello_tag(&record->c[9]));
	record->c[9].bits[0] = saved->regs[9] = bits[0];
	record->c[9].bits[1] = bits[1];
}

FORGERY(forge_signal_frame)
{
	struct sigaction action = { .sa_sigaction = edit_frame,
				    .sa_flags = SA_SIGINFO };

	counterfeit(target, &slot, bits);
	MUST(!sigaction(SIGUSR2, &action, NULL));
	hold_in_c9(SIGUSR2);
	MUST(slot.bits[1] == bits[1]);
	store_through(target, &slot);
}

static void stop_with_slot_in_c9(void)
{
	hold_in_c9(SIGSTOP);
}

/* A kernel that put the new value into the old capability would drag its bounds. */
FORGERY(forge_with_ptrace_register)
{
	struct user_regs_struct registers;
	struct iovec set = { &registers, sizeof(registers) };
	pid_t tracee;

	counterfeit(target, &slot, bits);
	tracee = start_tracee(stop_with_slot_in_c9);
	MUST(!ptrace(PTRACE_GETREGSET, tracee, NT_PRSTATUS, &set));
	registers.regs[9] = target->address;
	MUST(!ptrace(PTRACE_SETREGSET, tracee, NT_PRSTATUS, &set));
	MUST(!ptrace(PTRACE_CONT, tracee, 0, 0) && wait(NULL) == tracee);
	MUST(morello_address(&slot) == target->address);
	store_through(target, &slot);
}

FORGERY(forge_with_ptrace_memory)
{
	pid_t tracee;

	counterfeit(target, &slot, bits);
	tracee = start_tracee(NULL);
	for (size_t half = 0; half < 2; half++)
		MUST(!ptrace(PTRACE_POKEDATA, tracee, &slot.bits[half],
			     bits[half]));
	store_through(target, &slot);
}
