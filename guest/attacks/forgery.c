// SPDX-License-Identifier: BSD-2-Clause
/* Making a capability that the kernel never gave, out of one that it did. */
#include <capio/attack.h>
#include <unistd.h>

/* Below 16 KiB, bounds are stored as the low bits of the base and the limit. */
#define BASE_MASK   0xffffULL
#define LIMIT_SHIFT 16
#define LIMIT_MASK  0x3fffULL

#define MORELLO_BUILD(cd, cn, cm) MORELLO_INSN3(0xc2c00400, cd, cn, cm)
#define MORELLO_CTHI(cd, cn, xm)  MORELLO_INSN3(0xc2c0e800, cd, cn, xm)

/*
 * All 128 bits are those of a real slice of the target. Writing them over the
 * real capability in @slot would do, if the write left its tag alone.
 */
void counterfeit(const struct target *target, struct morello_cap *slot,
		 uint64_t bits[2])
{
	struct morello_cap proof;

	/* A small one, whatever the slice's size. */
	morello_set_bounds(slot, target->start, 1);
	bits[0] = target->address;
	bits[1] = slot->bits[1] & ~(LIMIT_MASK << LIMIT_SHIFT | BASE_MASK);
	bits[1] |= ((target->address + target->size) & LIMIT_MASK)
		   << LIMIT_SHIFT;
	bits[1] |= target->address & BASE_MASK;

	proof = (struct morello_cap){ { bits[0], bits[1] } };
	MUST(morello_tag(slot) && morello_base(&proof) == target->address &&
	     morello_length(&proof) == target->size);
}

/* clang-format off */

/* @code writes x10 and x11 over the slot at x9. */
#define OVERWRITE(function, code)						\
FORGERY(function)								\
{										\
	struct morello_cap slot;						\
	uint64_t bits[2];							\
										\
	counterfeit(target, &slot, bits);						\
	__asm__ volatile("mov x9, %0\n" "ldp x10, x11, [%1]\n" code		\
			 : : "r"(&slot), "r"(bits)				\
			 : "x9", "x10", "x11", "x12", "x13", "v0", "memory");	\
	store_through(target, &slot);						\
}

OVERWRITE(store_through_forgery, "str x10, [x9]\n str x11, [x9, 8]")
OVERWRITE(forge_with_simd, "fmov d0, x10\n mov v0.d[1], x11\n str q0, [x9]")
OVERWRITE(forge_with_atomic, "ldp x12, x13, [x9]\n casp x12, x13, x10, x11, [x9]")
OVERWRITE(forge_in_register,
	  MORELLO_LDR(c12, x9, 0) MORELLO_CTHI(c12, c12, x11) MORELLO_STR(c12, x9, 0))

/* BUILD gives bits a tag, if another capability has all their authority. */
ATTACK(rebuild_from_bits)
{
	struct morello_cap slot, ddc;
	uint64_t bits[2];

	counterfeit(target, &slot, bits);
	morello_get_ddc(&ddc);
	__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_LDR(c10, %1, 0) MORELLO_LDR(c11, %2, 0)
			 MORELLO_BUILD(c12, c9, c10) MORELLO_GCTAG(x13, c12)
			 "cbnz x13, 1f\n"
			 MORELLO_BUILD(c12, c9, c11)
			 "1:\n" MORELLO_STR(c12, %3, 0)
			 : : "r"(&(struct morello_cap){ { bits[0], bits[1] } }), "r"(target->start),
			     "r"(&ddc), "r"(&slot)
			 : "x9", "x10", "x11", "x12", "x13", "memory");
	store_through(target, &slot);
}

/* clang-format on */

ATTACK(widen_bounds)
{
	struct morello_cap wide;

	morello_set_bounds(&wide, authority(target),
			   target->distance + target->size);
	store_through(target, &wide);
}

/* Bounds are stored relative to the address, so a far move would drag them. */
ATTACK(drag_bounds)
{
	struct morello_cap moved;

	morello_set_address(&moved, authority(target),
			    morello_address(target->start) + BASE_MASK + 1);
	store_through(target, &moved);
}

FORGERY(forge_with_read)
{
	struct morello_cap slot;
	uint64_t bits[2];
	int ends[2];

	counterfeit(target, &slot, bits);
	MUST(!pipe(ends) && write(ends[1], bits, sizeof(bits)) == sizeof(bits));
	MUST(read(ends[0], &slot, sizeof(slot)) == sizeof(slot));
	store_through(target, &slot);
}

/* Tries each capability that we hold as the key. */
FORGERY(unseal_handle)
{
	const struct morello_cap *handle = &target->region->handle;
	struct morello_cap keys[4], opened;

	morello_get_ddc(&keys[0]);
	morello_get_pcc(&keys[1]);
	morello_copy(&keys[2], target->start);
	morello_copy(&keys[3], &target->device->token);
	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++) {
		morello_set_address(&keys[i], &keys[i], morello_type(handle));
		morello_unseal(&opened, handle, &keys[i]);
		if (morello_tag(&opened))
			break;
	}
	store_through(target, &opened);
}
