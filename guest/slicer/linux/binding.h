/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared by the files of capio.ko. */
#ifndef CAPIO_LINUX_BINDING_H
#define CAPIO_LINUX_BINDING_H

#include <linux/fs.h>
#include <linux/mutex.h>

#include "stub.h"

/* Guards the slicer and the list of processes. Taken before any mmap lock. */
extern struct mutex capio_mutex;
extern struct capio_slicer capio_slicer;

long capio_ioctl(struct file *file, unsigned int command, unsigned long arg);
int capio_port_init(void);
int capio_proc_init(void);

/* Returns the calling process's record, or NULL if it holds no role. */
struct capio_process *capio_process_find(void);
/* The same, but makes a record if need be. May return an ERR_PTR(). */
struct capio_process *capio_process_get(void);
/* Drops the record unless the process holds a role. */
void capio_process_put(struct capio_process *process);
pid_t capio_process_pid(const struct capio_process *process);

#endif
