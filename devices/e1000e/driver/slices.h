/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * How the driver reaches the card: through slices alone.
 *
 * A descriptor, to the driver, is a capability for each field that it may use.
 * With those side by side, an access costs one load more than a pointer's.
 */
#ifndef E1000E_SLICES_H
#define E1000E_SLICES_H

#include <capio/capio.h>

struct rx_descriptor {
	struct morello_cap length, status, errors, buffer;
};

struct tx_descriptor {
	struct morello_cap length, command, status, buffer;
};

struct ring {
	void *descriptors;
	const struct morello_cap *tail;
	size_t size;
	const struct capio_slice *addresses; /* NULL if they are the stub's */
};

/* These fail as in libcapio. Unbind even then. A sender binds no @rx. */
int e1000e_bind(struct capio *capio, struct ring *rx, struct ring *tx);
void e1000e_unbind(struct ring *rx, struct ring *tx);

#ifdef __CHERI_PURE_CAPABILITY__
#define GET(bits, descriptor, field) morello_load##bits(&(descriptor)->field, 0)
#define STORE(bits, slots, at, value)                                        \
	morello_store##bits((const void *)((const char *)(slots) + (at)), 0, \
			    value)
#else
/* clang-format off */
#define GET(bits, descriptor, field) ({ \
	uint64_t value_; \
	\
	__asm__ volatile(MORELLO_LDR(%0, %1, %c2) MORELLO_ALDR##bits(%0, %0, xzr) \
			 : "=r"(value_) \
			 : "r"(descriptor), "i"(offsetof(typeof(*(descriptor)), field))); \
	value_; \
})

#define STORE(bits, slots, at, value) do { \
	uint64_t cap_; \
	\
	__asm__ volatile(MORELLO_LDR(%0, %1, %c2) MORELLO_ASTR##bits(%x3, %0, xzr) \
			 : "=&r"(cap_) : "r"(slots), "i"(at), "rZ"(value)); \
} while (0)
/* clang-format on */
#endif

#define SET(bits, descriptor, field, value) \
	STORE(bits, descriptor, offsetof(typeof(*(descriptor)), field), value)
#define SET_TAIL(ring, value) STORE(32, (ring)->tail, 0, value)

#define ADDRESSES(ring) ((ring)->addresses)

/* The buffer of @descriptor, which is number @index of @ring. */
#define BUFFER(ring, descriptor, index) (&(descriptor)->buffer)
#define copy_from_buffer		capio_copy_from
#define copy_to_buffer			capio_copy_to

#endif
