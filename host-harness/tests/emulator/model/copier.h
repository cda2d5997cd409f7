/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef COPIER_H
#define COPIER_H

#define COPIER_SAVES_REGISTERS 1

/* A write to COPIER_TO starts the copy. */
enum {
	COPIER_FROM,
	COPIER_TO,
	COPIER_REGISTERS
};

#endif
