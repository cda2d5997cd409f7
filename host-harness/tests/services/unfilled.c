// SPDX-License-Identifier: BSD-2-Clause
/* Leaves a frame in every transmit buffer, and then sends one without filling it. */
#include <capio/e1000e.h>
#include <capio/test.h>
#include <err.h>
#include <string.h>

#define DESCRIPTORS 64

int main(int argc, char **argv)
{
	struct e1000e_frame secret = { .length = E1000E_MAX_FRAME };
	struct e1000e *nic = e1000e_open("driver");
	const char *how = argv[argc - 1];
	struct morello_cap room;

	if (!nic)
		errx(1, "%s", capio_error());
	memset(secret.data, 0xee, secret.length);
	capio_ready();
	if (!strcmp(how, "lent-long-ago") && !e1000e_room(nic, &room))
		return 1;
	for (int sent = 0; sent < DESCRIPTORS;)
		sent += e1000e_send(nic, &secret, 1);
	if (!strcmp(how, "written-and-unsent")) {
		if (!e1000e_room(nic, &room))
			return 1;
		capio_copy_to(&room, 0, secret.data, 1000);
	}
	if ((!strcmp(how, "lent") || !strcmp(how, "written-and-unsent")) &&
	    !e1000e_room(nic, &room))
		return 1;
	return e1000e_send_in_place(nic, E1000E_MAX_FRAME);
}
