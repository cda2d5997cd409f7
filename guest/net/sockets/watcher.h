/* SPDX-License-Identifier: BSD-2-Clause */
/* The layer's own thread. All of these need the lock. */
#ifndef SOCKETS_WATCHER_H
#define SOCKETS_WATCHER_H

/* Does nothing if it runs. */
int start_watcher(void);

/*
 * Has kernel_set_ready() called once, when the kernel's epoll set @fd next has
 * an event. @operation is EPOLL_CTL_ADD at first, and then EPOLL_CTL_MOD.
 */
int watch_kernel_set(int operation, int fd);
void kernel_set_ready(int fd);

#endif
