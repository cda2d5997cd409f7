/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Arm Morello for a toolchain that does not know it: the instructions as
 * .inst words, and C functions on top of them. Serves user programs, the
 * kernel and its modules, in C and in assembly. All of it assumes A64 state,
 * so pure-capability code gets the functions of <capio/morello-purecap.h>.
 */
#ifndef CAPIO_MORELLO_H
#define CAPIO_MORELLO_H

/* Permissions, as GCPERM reports them and CLRPERM takes them. */
#define MORELLO_PERM_GLOBAL		(1 << 0)
#define MORELLO_PERM_EXECUTIVE		(1 << 1)
#define MORELLO_PERM_USER(n)		(1 << (2 + (n))) /* n is 0 to 3 */
#define MORELLO_PERM_MUTABLE_LOAD	(1 << 6)
#define MORELLO_PERM_COMPARTMENT_ID	(1 << 7)
#define MORELLO_PERM_BRANCH_SEALED_PAIR (1 << 8)
#define MORELLO_PERM_SYSTEM		(1 << 9)
#define MORELLO_PERM_UNSEAL		(1 << 10)
#define MORELLO_PERM_SEAL		(1 << 11)
#define MORELLO_PERM_STORE_LOCAL_CAP	(1 << 12)
#define MORELLO_PERM_STORE_CAP		(1 << 13)
#define MORELLO_PERM_LOAD_CAP		(1 << 14)
#define MORELLO_PERM_EXECUTE		(1 << 15)
#define MORELLO_PERM_STORE		(1 << 16)
#define MORELLO_PERM_LOAD		(1 << 17)
#define MORELLO_PERM_ALL		((1 << 18) - 1)

/* Object types. Anyone can seal with 1 to 3, so those prove nothing. */
#define MORELLO_OTYPE_UNSEALED 0
#define MORELLO_OTYPE_SENTRY   1
#define MORELLO_OTYPE_FIRST    4
#define MORELLO_OTYPE_LAST     0x7fff

/*
 * si_code of the SIGSEGV that a capability fault raises, for a C library that
 * lacks them. The kernel compiles these together with its <asm/siginfo.h>,
 * so the two cannot differ.
 */
#define SEGV_CAPTAGERR	  11
#define SEGV_CAPSEALEDERR 12
#define SEGV_CAPBOUNDSERR 13
#define SEGV_CAPPERMERR	  14
#define SEGV_CAPACCESSERR 15

#ifdef __CHERI_PURE_CAPABILITY__
#include <capio/morello-purecap.h>
#else

/* clang-format off */

/*
 * Instructions. Each macro is a statement in assembly and a string in C.
 * Registers go by name (c3, x3, w3, sp, czr) or, in C, as an operand of the
 * asm statement (%0, %[name]):
 *
 *	asm(MORELLO_LDR(c9, %[slot], 0) MORELLO_GCTAG(%[tag], c9) : ...);
 *
 * MORELLO_INSN() puts register @d at bit 0 of @word, @n at bit 5 and @m at
 * bit @m_at. MORELLO_OP() has a name too, which the output of "cc -S" shows:
 *
 *	morello gctag x0, c9, word="0xc2c09000"
 */
#ifdef __ASSEMBLER__

#define MORELLO_INSN(word, d, n, m, m_at) \
	.inst (word) | .Lmorello_##d | (.Lmorello_##n << 5) | (.Lmorello_##m << m_at)
#define MORELLO_OP(name, word, d, n, m, m_at)	MORELLO_INSN(word, d, n, m, m_at)
#define MORELLO_OP2(name, word, d, n)		MORELLO_INSN2(word, d, n)
#define MORELLO_OP3(name, word, d, n, m)	MORELLO_INSN3(word, d, n, m)

	.irp	n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	.set	.Lmorello_c\n, \n
	.set	.Lmorello_x\n, \n
	.set	.Lmorello_w\n, \n
	.endr
	.irp	name,sp,csp,czr,xzr,wzr
	.set	.Lmorello_\name, 31
	.endr
	.set	.Lmorello_none, 0

#else

#define MORELLO_INSN(word, d, n, m, m_at) \
	".inst (" MORELLO_STRING(word) ") | .Lmorello_" #d \
	" | (.Lmorello_" #n " << 5) | (.Lmorello_" #m " << " #m_at ")\n"
#define MORELLO_NAMED(name, word, ...) \
	"morello " #name " " #__VA_ARGS__ ", word=\"" MORELLO_STRING(word) "\"\n"
#define MORELLO_OP(name, word, d, n, m, at)	MORELLO_NAMED(name, word, d, n, m, m_at=at)
#define MORELLO_OP2(name, word, d, n)		MORELLO_NAMED(name, word, d, n)
#define MORELLO_OP3(name, word, d, n, m)	MORELLO_NAMED(name, word, d, n, m)
#define MORELLO_STRING(text) #text

__asm__(".ifndef .Lmorello_none\n"
	".macro morello name, d, n, m=none, m_at=16, word\n"
	".inst (\\word) | .Lmorello_\\d | (.Lmorello_\\n << 5) | (.Lmorello_\\m << \\m_at)\n"
	".endm\n"
	".endif\n"
	".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
	".set .Lmorello_c\\n, \\n\n"
	".set .Lmorello_x\\n, \\n\n"
	".set .Lmorello_w\\n, \\n\n"
	".endr\n"
	".irp name,sp,csp,czr,xzr,wzr\n"
	".set .Lmorello_\\name, 31\n"
	".endr\n"
	".set .Lmorello_none, 0\n");

#endif

#define MORELLO_INSN2(word, d, n)	MORELLO_INSN(word, d, n, none, 0)
#define MORELLO_INSN3(word, d, n, m)	MORELLO_INSN(word, d, n, m, 16)

/* Load and store a capability at an integer address. @at is a multiple of 16. */
#define MORELLO_LDR(ct, xn, at)		MORELLO_OP2(ldr, 0xc2400000 | ((at) / 16 << 10), ct, xn)
#define MORELLO_STR(ct, xn, at)		MORELLO_OP2(str, 0xc2000000 | ((at) / 16 << 10), ct, xn)
#define MORELLO_LDP(ct, ct2, xn, at)	MORELLO_OP(ldp, 0x42c00000 | ((at) / 16 << 15), ct, xn, ct2, 10)
#define MORELLO_STP(ct, ct2, xn, at)	MORELLO_OP(stp, 0x42800000 | ((at) / 16 << 15), ct, xn, ct2, 10)
#define MORELLO_LDTR(ct, xn)		MORELLO_OP2(ldtr, 0xa2400800, ct, xn)
#define MORELLO_STTR(ct, xn)		MORELLO_OP2(sttr, 0xa2000800, ct, xn)

/* Load and store through a capability, at [cn, xm]. */
#define MORELLO_ALDR8(wt, cn, xm)	MORELLO_OP3(aldr8, 0x82c06000, wt, cn, xm)
#define MORELLO_ALDR16(wt, cn, xm)	MORELLO_OP3(aldr16, 0x82c06c00, wt, cn, xm)
#define MORELLO_ALDR32(wt, cn, xm)	MORELLO_OP3(aldr32, 0x82e06000, wt, cn, xm)
#define MORELLO_ALDR64(xt, cn, xm)	MORELLO_OP3(aldr64, 0x82e06400, xt, cn, xm)
#define MORELLO_ALDRC(ct, cn, xm)	MORELLO_OP3(aldrc, 0xc2e06c00, ct, cn, xm)
#define MORELLO_ASTR8(wt, cn, xm)	MORELLO_OP3(astr8, 0x82806000, wt, cn, xm)
#define MORELLO_ASTR16(wt, cn, xm)	MORELLO_OP3(astr16, 0x82806c00, wt, cn, xm)
#define MORELLO_ASTR32(wt, cn, xm)	MORELLO_OP3(astr32, 0x82a06000, wt, cn, xm)
#define MORELLO_ASTR64(xt, cn, xm)	MORELLO_OP3(astr64, 0x82a06400, xt, cn, xm)
#define MORELLO_ASTRC(ct, cn, xm)	MORELLO_OP3(astrc, 0xc2e06400, ct, cn, xm)

/* Inspect. */
#define MORELLO_GCBASE(xd, cn)		MORELLO_OP2(gcbase, 0xc2c01000, xd, cn)
#define MORELLO_GCLEN(xd, cn)		MORELLO_OP2(gclen, 0xc2c03000, xd, cn)
#define MORELLO_GCVALUE(xd, cn)		MORELLO_OP2(gcvalue, 0xc2c05000, xd, cn)
#define MORELLO_GCTAG(xd, cn)		MORELLO_OP2(gctag, 0xc2c09000, xd, cn)
#define MORELLO_GCSEAL(xd, cn)		MORELLO_OP2(gcseal, 0xc2c0b000, xd, cn)
#define MORELLO_GCPERM(xd, cn)		MORELLO_OP2(gcperm, 0xc2c0d000, xd, cn)
#define MORELLO_GCTYPE(xd, cn)		MORELLO_OP2(gctype, 0xc2c0f000, xd, cn)
#define MORELLO_CHKEQ(cn, cm)		MORELLO_OP3(chkeq, 0xc2c0a401, none, cn, cm)

/* Derive. */
#define MORELLO_CPY(cd, cn)		MORELLO_OP2(cpy, 0xc2c1d000, cd, cn)
#define MORELLO_CSEL_EQ(cd, cn, cm)	MORELLO_OP3(csel.eq, 0xc2c00c00, cd, cn, cm)
#define MORELLO_CLRTAG(cd, cn)		MORELLO_OP2(clrtag, 0xc2c19000, cd, cn)
#define MORELLO_SCTAG(cd, cn, xm)	MORELLO_OP3(sctag, 0xc2c08000, cd, cn, xm)	/* from EL1 */
#define MORELLO_CLRPERM(cd, cn, xm)	MORELLO_OP3(clrperm, 0xc2c0a000, cd, cn, xm)
#define MORELLO_SCVALUE(cd, cn, xm)	MORELLO_OP3(scvalue, 0xc2c04000, cd, cn, xm)
#define MORELLO_SCBNDS(cd, cn, xm)	MORELLO_OP3(scbnds, 0xc2c00000, cd, cn, xm)
#define MORELLO_SCBNDSE(cd, cn, xm)	MORELLO_OP3(scbndse, 0xc2c02000, cd, cn, xm)
#define MORELLO_SEAL(cd, cn, cm)	MORELLO_OP3(seal, 0xc2c00800, cd, cn, cm)
#define MORELLO_UNSEAL(cd, cn, cm)	MORELLO_OP3(unseal, 0xc2c04800, cd, cn, cm)
#define MORELLO_SEAL_SENTRY(cd, cn)	MORELLO_OP2(seal.rb, 0xc2c33000, cd, cn)
#define MORELLO_CVTP(cd, xn)		MORELLO_OP2(cvtp, 0xc2c5b000, cd, xn)

/* Branch. BRR may enter Restricted mode; BX4 toggles between A64 and C64. */
#define MORELLO_BR(cn)			MORELLO_OP2(br, 0xc2c21000, none, cn)
#define MORELLO_BRR(cn)			MORELLO_OP2(brr, 0xc2c21003, none, cn)
#define MORELLO_BX4			MORELLO_OP2(bx, 0xc2c273e0, none, none)

/* Capability system registers, all with op0 = 3. */
#define MORELLO_SYSREG(op1, crn, crm, op2) \
	((1 << 19) | (op1 << 16) | (crn << 12) | (crm << 8) | (op2 << 5))
#define MORELLO_DDC			MORELLO_SYSREG(3, 4, 1, 1)
#define MORELLO_CID_EL0			MORELLO_SYSREG(3, 13, 0, 7)
#define MORELLO_CTPIDR_EL0		MORELLO_SYSREG(3, 13, 0, 2)
#define MORELLO_CTPIDRRO_EL0		MORELLO_SYSREG(3, 13, 0, 3)
#define MORELLO_RCSP_EL0		MORELLO_SYSREG(7, 4, 1, 3)
#define MORELLO_RCTPIDR_EL0		MORELLO_SYSREG(3, 13, 0, 4)
#define MORELLO_RDDC_EL0		MORELLO_SYSREG(3, 4, 3, 1)
#define MORELLO_CSP_EL0			MORELLO_SYSREG(0, 4, 1, 0)	/* from EL1 */
#define MORELLO_DDC_EL0			MORELLO_SYSREG(0, 4, 1, 1)	/* from EL1 */
#define MORELLO_CELR_EL1		MORELLO_SYSREG(0, 4, 0, 1)
#define MORELLO_CVBAR_EL1		MORELLO_SYSREG(0, 12, 0, 0)
#define MORELLO_MRS(ct, sysreg)		MORELLO_OP2(mrs, 0xc2900000 | sysreg, ct, none)
#define MORELLO_MSR(sysreg, ct)		MORELLO_OP2(msr, 0xc2800000 | sysreg, ct, none)

#ifndef __ASSEMBLER__

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

/*
 * A slot: memory that holds one capability.
 *
 * The compiler moves 64 bits at a time, which drops the tag. So slots are
 * passed by pointer and copied with morello_copy(), never by assignment,
 * memcpy() or realloc(), and each function below loads and uses its
 * capability within one asm statement. A zeroed slot holds the null capability.
 */
struct morello_cap {
	uint64_t bits[2];
} __attribute__((aligned(16)));

/* Inspection: morello_tag(slot), morello_base(slot) and so on. */
#define MORELLO_DEFINE_GETTER(type, name, insn)					\
static inline type morello_##name(const struct morello_cap *slot)		\
{										\
	uint64_t value;								\
										\
	__asm__(MORELLO_LDR(%0, %1, 0) insn(%0, %0)				\
		: "=r"(value) : "r"(slot), "m"(*slot));				\
	return (type)value;							\
}

MORELLO_DEFINE_GETTER(bool, tag, MORELLO_GCTAG)
MORELLO_DEFINE_GETTER(bool, sealed, MORELLO_GCSEAL)
MORELLO_DEFINE_GETTER(uint64_t, base, MORELLO_GCBASE)
MORELLO_DEFINE_GETTER(uint64_t, length, MORELLO_GCLEN)
MORELLO_DEFINE_GETTER(uint64_t, address, MORELLO_GCVALUE)
MORELLO_DEFINE_GETTER(uint32_t, perms, MORELLO_GCPERM)
MORELLO_DEFINE_GETTER(uint32_t, type, MORELLO_GCTYPE)

/* Whether all 128 bits and the tag are the same. */
static inline bool morello_equal(const struct morello_cap *a, const struct morello_cap *b)
{
	uint64_t equal, other;

	__asm__(MORELLO_LDR(%0, %2, 0)
		MORELLO_LDR(%1, %3, 0)
		MORELLO_CHKEQ(%0, %1)
		"cset %0, eq"
		: "=&r"(equal), "=&r"(other) : "r"(a), "r"(b), "m"(*a), "m"(*b) : "cc");
	return equal;
}

static inline void morello_copy(struct morello_cap *dst, const struct morello_cap *src)
{
	uint64_t cap;

	__asm__ volatile(MORELLO_LDR(%0, %3, 0) MORELLO_STR(%0, %2, 0)
			 : "=&r"(cap), "=m"(*dst) : "r"(dst), "r"(src), "m"(*src));
}

/* Makes the slot null. */
static inline void morello_clear(struct morello_cap *slot)
{
	__asm__ volatile(MORELLO_STR(czr, %1, 0) : "=m"(*slot) : "r"(slot));
}

/*
 * Derivation. @dst may be @src. Nothing here faults: a request for more than
 * @src allows, or on a sealed @src, leaves @dst without its tag.
 *
 *	morello_set_address(dst, src, address)
 *	morello_set_bounds(dst, src, length)	from its address on, exactly
 *	morello_clear_perms(dst, src, perms)
 *	morello_seal(dst, src, sealer)		the type is the sealer's address
 *	morello_unseal(dst, src, sealer)
 */
#define MORELLO_DEFINE_SETTER(name, insn)					\
static inline void morello_##name(struct morello_cap *dst,			\
				  const struct morello_cap *src, uint64_t value)\
{										\
	uint64_t cap;								\
										\
	__asm__ volatile(MORELLO_LDR(%0, %3, 0) insn(%0, %0, %4)		\
			 MORELLO_STR(%0, %2, 0)					\
			 : "=&r"(cap), "=m"(*dst)				\
			 : "r"(dst), "r"(src), "r"(value), "m"(*src));		\
}

MORELLO_DEFINE_SETTER(set_address, MORELLO_SCVALUE)
MORELLO_DEFINE_SETTER(set_bounds, MORELLO_SCBNDSE)
MORELLO_DEFINE_SETTER(clear_perms, MORELLO_CLRPERM)

#define MORELLO_DEFINE_SEALER(name, insn)					\
static inline void morello_##name(struct morello_cap *dst,			\
				  const struct morello_cap *src,		\
				  const struct morello_cap *sealer)		\
{										\
	uint64_t cap, key;							\
										\
	__asm__ volatile(MORELLO_LDR(%0, %4, 0) MORELLO_LDR(%1, %5, 0)		\
			 insn(%0, %0, %1) MORELLO_STR(%0, %3, 0)		\
			 : "=&r"(cap), "=&r"(key), "=m"(*dst)			\
			 : "r"(dst), "r"(src), "r"(sealer), "m"(*src), "m"(*sealer));\
}

MORELLO_DEFINE_SEALER(seal, MORELLO_SEAL)
MORELLO_DEFINE_SEALER(unseal, MORELLO_UNSEAL)

/*
 * Narrows @src to exactly [@base, @base + @length) and to at most @perms.
 * Returns false, with @dst untagged, if @src does not cover that range or
 * the bounds are not representable.
 */
static inline bool morello_derive(struct morello_cap *dst, const struct morello_cap *src,
				  uint64_t base, uint64_t length, uint32_t perms)
{
	morello_set_address(dst, src, base);
	morello_set_bounds(dst, dst, length);
	morello_clear_perms(dst, dst, MORELLO_PERM_ALL & ~perms);
	return morello_tag(dst);
}

/* Moves a capability between a slot and a system register such as MORELLO_DDC. */
#define morello_read_sysreg(dst, sysreg) do {					\
	struct morello_cap *slot_ = (dst);					\
	uint64_t cap_;								\
										\
	__asm__ volatile(MORELLO_MRS(%0, sysreg) MORELLO_STR(%0, %2, 0)		\
			 : "=&r"(cap_), "=m"(*slot_) : "r"(slot_));		\
} while (0)

#define morello_write_sysreg(sysreg, src) do {					\
	uint64_t cap_;								\
										\
	__asm__ volatile(MORELLO_LDR(%0, %1, 0) MORELLO_MSR(sysreg, %0)		\
			 : "=&r"(cap_) : "r"(src) : "memory");			\
} while (0)

static inline void morello_get_ddc(struct morello_cap *dst)
{
	morello_read_sysreg(dst, MORELLO_DDC);
}

static inline void morello_get_pcc(struct morello_cap *dst)
{
	uint64_t cap;

	__asm__ volatile("adr %0, .\n" MORELLO_CVTP(%0, %0) MORELLO_STR(%0, %2, 0)
			 : "=&r"(cap), "=m"(*dst) : "r"(dst));
}

/*
 * One access of the given width at the capability's address plus @offset.
 * The capability itself does not move, so an offset that is out of bounds
 * gives a bounds fault however large it is.
 *
 *	morello_load32(slot, offset)
 *	morello_store32(slot, offset, value)	and likewise 8, 16 and 64
 */
#define MORELLO_DEFINE_ACCESSORS(bits)						\
static inline uint##bits##_t morello_load##bits(const struct morello_cap *slot,	\
						uint64_t offset)		\
{										\
	uint64_t cap;								\
	uint##bits##_t value;							\
										\
	__asm__ volatile(MORELLO_LDR(%0, %2, 0) MORELLO_ALDR##bits(%x1, %0, %3)	\
			 : "=&r"(cap), "=r"(value) : "r"(slot), "r"(offset)	\
			 : "memory");						\
	return value;								\
}										\
										\
static inline void morello_store##bits(const struct morello_cap *slot,		\
				       uint64_t offset, uint##bits##_t value)	\
{										\
	uint64_t cap;								\
										\
	__asm__ volatile(MORELLO_LDR(%0, %1, 0) MORELLO_ASTR##bits(%x3, %0, %2)	\
			 : "=&r"(cap) : "r"(slot), "r"(offset), "r"(value)	\
			 : "memory");						\
}

MORELLO_DEFINE_ACCESSORS(8)
MORELLO_DEFINE_ACCESSORS(16)
MORELLO_DEFINE_ACCESSORS(32)
MORELLO_DEFINE_ACCESSORS(64)

/* Runs @word while 8 of the %[size] bytes remain, then @byte for the rest. */
#define MORELLO_COPY_LOOP(word, byte)						\
	MORELLO_LDR(%[cap], %[slot], 0)						\
	"	b	2f\n"							\
	"1:\n"	word								\
	"	add	%[offset], %[offset], #8\n"				\
	"2:	subs	%[size], %[size], #8\n"					\
	"	b.hs	1b\n"							\
	"	adds	%[size], %[size], #8\n"					\
	"	b.eq	4f\n"							\
	"3:\n"	byte								\
	"	add	%[offset], %[offset], #1\n"				\
	"	subs	%[size], %[size], #1\n"					\
	"	b.ne	3b\n"							\
	"4:"

/*
 * Copy plain bytes out of and into the memory that a capability covers,
 * touching no byte outside the range. For RAM: the accesses may be unaligned.
 */
static inline void morello_read(void *dst, const struct morello_cap *slot,
				uint64_t offset, size_t size)
{
	uint64_t cap, data;

	__asm__ volatile(MORELLO_COPY_LOOP(
		MORELLO_ALDR64(%[data], %[cap], %[offset]) "str %[data], [%[dst]], #8\n",
		MORELLO_ALDR8(%[data], %[cap], %[offset]) "strb %w[data], [%[dst]], #1\n")
		: [cap] "=&r"(cap), [data] "=&r"(data), [dst] "+&r"(dst),
		  [offset] "+&r"(offset), [size] "+&r"(size)
		: [slot] "r"(slot) : "cc", "memory");
}

static inline void morello_write(const struct morello_cap *slot, uint64_t offset,
				 const void *src, size_t size)
{
	uint64_t cap, data;

	__asm__ volatile(MORELLO_COPY_LOOP(
		"ldr %[data], [%[src]], #8\n" MORELLO_ASTR64(%[data], %[cap], %[offset]),
		"ldrb %w[data], [%[src]], #1\n" MORELLO_ASTR8(%[data], %[cap], %[offset]))
		: [cap] "=&r"(cap), [data] "=&r"(data), [src] "+&r"(src),
		  [offset] "+&r"(offset), [size] "+&r"(size)
		: [slot] "r"(slot) : "cc", "memory");
}

/* clang-format on */

#endif /* !__ASSEMBLER__ */
#endif /* !__CHERI_PURE_CAPABILITY__ */
#endif /* CAPIO_MORELLO_H */
