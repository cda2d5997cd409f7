/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Requests in user memory. In those of a pure-capability caller each address is
 * a capability, so the fields lie elsewhere and the command has another size.
 * The rest of the slicer sees only its own layout, and its own commands.
 */
#ifndef CAPIO_LINUX_REQUEST_H
#define CAPIO_LINUX_REQUEST_H

#include <linux/stddef.h>
#include <linux/types.h>

/* Our number for the caller's @command, or 0 if it has the wrong size. */
unsigned int capio_own_command(unsigned int command);

/* These return 0 or -EFAULT. The second leaves capabilities as they are. */
int capio_get_request(void *request, const void __user *user,
		      unsigned int command);
int capio_put_request(void __user *user, const void *request,
		      unsigned int command);

/* &user->member, in the caller's layout. */
#define capio_user_field(user, command, member)                                \
	((typeof(&(user)->member))((void __user *)(user) +                     \
				   capio_user_offset(command,                  \
						     offsetof(typeof(*(user)), \
							      member))))
size_t capio_user_offset(unsigned int command, size_t offset);

#endif
