/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rest of arch/arm64 calls for a pure-capability process. */
#ifndef __ASM_PURECAP_H
#define __ASM_PURECAP_H

#include <linux/compiler_types.h>
#include <linux/types.h>

struct elf64_hdr;
struct ksignal;
struct mm_struct;
struct pt_regs;

/* Exec. All but the first come after the point of no return. */
int purecap_check_elf(const struct elf64_hdr *header, bool has_interpreter);
void purecap_set_task(bool purecap);
void purecap_start_thread(const struct elf64_hdr *header, struct pt_regs *regs);

void purecap_init_context(struct mm_struct *mm);

long purecap_syscall(struct pt_regs *regs, unsigned int nr);

/* If a misaligned PCC could not be executed anyway, raises that fault. */
bool purecap_bad_branch(unsigned long address, unsigned long esr);

/*
 * A signal frame is Linux's own from uc_mcontext on. What precedes that is
 * larger, so it begins a little below the @frame that these functions mean.
 */
unsigned long purecap_signal_stack(struct ksignal *ksig, struct pt_regs *regs);
int purecap_enter_handler(struct ksignal *ksig, const void *mask,
			  void __user *frame, struct pt_regs *regs);
void __user *purecap_returning_frame(struct pt_regs *regs);
void __user *purecap_frame_sigmask(void __user *frame);
int purecap_restore_altstack(void __user *frame);

#endif /* __ASM_PURECAP_H */
