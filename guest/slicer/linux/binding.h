/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared by the files of capio.ko. */
#ifndef CAPIO_LINUX_BINDING_H
#define CAPIO_LINUX_BINDING_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>

#include "request.h"
#include "stub.h"

/* Guards the slicer and the list of processes. Taken before any mmap lock. */
extern struct mutex capio_mutex;
extern struct capio_slicer capio_slicer;

/* A part of the slicer with requests of its own. Hooks may be NULL. */
struct capio_service {
	/* Its requests have the numbers from this one on, a multiple of 16. */
	unsigned int first_request;
	int (*init)(void);
	/* Copies its own arguments, and takes capio_mutex if it needs to. */
	long (*ioctl)(unsigned int command, void __user *arg);
	/* The rest run under capio_mutex. This one follows attach and detach. */
	void (*roles_changed)(const struct capio_process *process);
	bool (*holds)(const struct capio_process *process);
	/* Takes back all that it holds. Its address space may be gone. */
	void (*end)(struct capio_process *process);
};

extern const struct capio_service capio_delegation_service;
extern const struct capio_service capio_buffer_service;
extern const struct capio_service capio_interrupt_service;
extern const struct capio_service capio_compartment_service;
extern const struct capio_service *const capio_services[];

#define capio_for_each_service(service)                               \
	for (const struct capio_service *const *_at = capio_services, \
					       *service;              \
	     (service = *_at); _at++)

/* The owner whose token is in the caller's slot, or an ERR_PTR(). */
struct capio_owner *capio_calling_owner(u64 token_slot);
long capio_ioctl(struct file *file, unsigned int command, unsigned long arg);
int capio_port_init(void);
int capio_proc_init(void);
/* All of a window's pages if they are mapped plainly, else just its address. */
void capio_window_pointer(struct morello_cap *pointer,
			  const struct capio_window *window);
/* Lists the windows that closed last, oldest first. */
int capio_closed_show(struct seq_file *file, void *unused);

/* Returns the calling process's record, or NULL if it holds nothing. */
struct capio_process *capio_process_find(void);
/* The same, but makes a record if need be. May return an ERR_PTR(). */
struct capio_process *capio_process_get(void);
/* Drops the record unless the process holds a role, or anything else. */
void capio_process_put(struct capio_process *process);
pid_t capio_process_pid(const struct capio_process *process);

#endif
