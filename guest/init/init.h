/* SPDX-License-Identifier: BSD-2-Clause */
/* The parts of init. */
#ifndef CAPIO_INIT_INIT_H
#define CAPIO_INIT_INIT_H

#include <stdbool.h>

/* Tells the harness, which then ends the machine. */
_Noreturn void fail(const char *step, const char *reason);

/* Mounts /dev, /proc and /sys. Nothing can be reported yet, so failure exits. */
void mount_kernel_files(void);

/* Fails unless every file that the harness added is here, and whole. */
void check_unpacked(void);

/* Gives programs what they expect of any Linux, such as /dev/fd and loopback. */
void set_up_environment(void);

/* Loads the slicer with these parameters, and gives each device its stub. */
void bind_devices(const char *parameters);

/* Sets the policy if there is one, says that all is ready, and starts a shell. */
void finish_boot(const char *slicer_parameters);

/* Takes one from the results channel. Returns false if that has closed. */
bool serve_request(void);

#endif
