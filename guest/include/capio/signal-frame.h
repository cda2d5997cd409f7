/* SPDX-License-Identifier: BSD-2-Clause */
/* The capability registers in a signal frame. See docs/internals/kernel.md. */
#ifndef CAPIO_SIGNAL_FRAME_H
#define CAPIO_SIGNAL_FRAME_H

#include <capio/morello.h>
#include <signal.h>

#define MORELLO_MAGIC	   0x4d524c4f
#define MORELLO_PSTATE_C64 (1 << 26)

struct morello_record {
	uint32_t magic, size;
	struct morello_cap c[31], csp, pcc, ddc, cid, rddc, rcsp, rctpidr;
};

/* Returns NULL if the frame has none. */
static inline struct morello_record *morello_find_record(mcontext_t *frame)
{
	struct morello_record *record;

	for (unsigned char *at = frame->__reserved;; at += record->size) {
		record = (struct morello_record *)at;
		if (!record->size)
			return NULL;
		if (record->magic == MORELLO_MAGIC)
			return record;
	}
}

#endif
