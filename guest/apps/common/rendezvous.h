/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Local sockets with abstract names, which keep messages apart. Both functions
 * return a descriptor, or -1 with capio_error() set.
 */
#ifndef APPS_COMMON_RENDEZVOUS_H
#define APPS_COMMON_RENDEZVOUS_H

int rendezvous_listen(const char *name);
int rendezvous_connect(const char *name);

#endif
