/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libcapio: a driver's way to its device.
 *
 *	struct capio *nic = capio_open("mycard", "driver");
 *	const struct capio_slice *tdt = capio_slice(nic, "TDT");
 *
 *	capio_write32(tdt, 0, tail);
 *
 * A function that fails returns -1 or NULL and sets errno, and capio_error()
 * then says why. The accessors make no system call and no check of their own:
 * the processor checks, and raises SIGSEGV.
 */
#ifndef CAPIO_CAPIO_H
#define CAPIO_CAPIO_H

#include <capio/morello.h>
#include <capio/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAPIO_DEFAULT_ROLE "driver"

/* One [[slice]] of the manifest. */
struct capio_slice {
	struct capio_slice_info info;
	struct morello_cap *caps; /* info.count slots; null until mapped */
	const struct capio_region *region;
};

struct capio_region {
	struct capio_region_info info;
	bool mapped;
	/* Of its first byte. A usable pointer only with CAPIO_MAPPING_PAGES. */
	uintptr_t address;
	struct morello_cap handle;
	struct morello_cap *caps; /* of all its slices, in order */
};

/* A register, or a field of each entry. A device's header has one for each. */
struct capio_place {
	const char *name;
	uint32_t region, entry_size; /* a BAR is one entry */
	uint32_t offset, size;
	uint32_t alias; /* another offset at which it answers, or @offset */
};

/* A role that this process holds. Programs may read every field. */
struct capio {
	struct morello_cap token;
	int fd;
	char device[CAPIO_NAME_SIZE];
	char role[CAPIO_NAME_SIZE];
	enum capio_mapping mapping;
	size_t region_count;
	struct capio_region regions[CAPIO_MAX_REGIONS];
	size_t slice_count;
	struct capio_slice *slices; /* those granted, in the manifest's order */
	struct capio_view *views;   /* what capio_find() has made of them */
};

/* Why this thread's last call failed. */
const char *capio_error(void);
/* For drivers: sets errno and what capio_error() says. Returns -1. */
__attribute__((format(printf, 2, 3))) int capio_fail(int error,
						     const char *format, ...);

/* Attaches, and maps every region in which the role has a slice. */
struct capio *capio_open(const char *device, const char *role);

struct capio *capio_attach(const char *device, const char *role);
int capio_map(struct capio *capio, const char *region);
/* The slots keep their capabilities, which then point at nothing. */
int capio_unmap(struct capio *capio, const char *region);
/* Gives the role up, and frees @capio even if the kernel refuses. */
int capio_detach(struct capio *capio);

/* Names match in any letter case. A slice must be granted and mapped. */
const struct capio_slice *capio_slice(const struct capio *capio,
				      const char *name);
const struct capio_region *capio_region(const struct capio *capio,
					const char *name);

/*
 * The role's slice of a place, such as MYCARD_TDT_PLACE, however the manifest
 * names and cuts it. A field's has the first run of entries that the role holds.
 * If the role has none of it whole, this is capio_slice() of its name.
 */
const struct capio_slice *capio_find(struct capio *capio,
				     const struct capio_place *place);

/*
 * capio_find(), for a driver that needs @access to the whole place, in each of
 * its first @count entries. If the role's share of a ring starts later, add that
 * to the place's offset and alias. The error says what the manifest must grant.
 */
const struct capio_slice *capio_require(struct capio *capio,
					const struct capio_place *place,
					enum capio_access access, size_t count);

/* A privileged operation of the stub. @buffer and @result may be NULL. */
int capio_call(const struct capio *capio, uint32_t operation, uint32_t argument,
	       const struct morello_cap *buffer, uint64_t *result);

/*
 * Zeroed pages for capabilities alone, to free(). An emulator has to watch every
 * store to a page that holds tags, so hot variables should not share one.
 */
void *capio_alloc_slots(size_t size);

/* For init, as root. @path holds a compiled manifest. */
int capio_load_manifest(const char *path);
int capio_check_manifest(const char *path);
int capio_lock(void);

/*
 * Repetition @index of a slice as a C pointer, with the slice's bounds and
 * permissions. With CAPIO_MAPPING_PAGES it has those of the whole mapping.
 */
#ifdef __CHERI_PURE_CAPABILITY__
static inline void *capio_pointer(const struct capio_slice *slice, size_t index)
{
	const struct morello_cap *cap = &slice->caps[index];
	void *mapping = (void *)slice->region->address;

	if (!__builtin_cheri_tag_get(mapping))
		return cap->pointer;
	return __builtin_cheri_address_set(mapping, morello_address(cap));
}
#else
#define CAPIO_PURECAP_ONLY                                                \
	__attribute__((                                                   \
		unavailable("a hybrid pointer cannot hold a capability: " \
			    "compile with -mabi=purecap")))
void *capio_pointer(const struct capio_slice *slice,
		    size_t index) CAPIO_PURECAP_ONLY;
#endif

/*
 * Read or write the start of repetition @index of a slice. For an offset within
 * it, use morello_load32(&slice->caps[index], offset) and its kin.
 *
 *	capio_read32(slice, index)
 *	capio_write32(slice, index, value)	and likewise 8, 16 and 64
 */
#define CAPIO_DEFINE_ACCESSORS(bits)                                          \
	static inline uint##bits##_t capio_read##bits(                        \
		const struct capio_slice *slice, size_t index)                \
	{                                                                     \
		return morello_load##bits(&slice->caps[index], 0);            \
	}                                                                     \
	static inline void capio_write##bits(const struct capio_slice *slice, \
					     size_t index,                    \
					     uint##bits##_t value)            \
	{                                                                     \
		morello_store##bits(&slice->caps[index], 0, value);           \
	}

CAPIO_DEFINE_ACCESSORS(8)
CAPIO_DEFINE_ACCESSORS(16)
CAPIO_DEFINE_ACCESSORS(32)
CAPIO_DEFINE_ACCESSORS(64)

/*
 * Copy bytes out of and into the RAM that @cap covers, from @offset on. They
 * touch no byte outside the range, and carry no tags.
 */
void capio_copy_from(void *dst, const struct morello_cap *cap, size_t offset,
		     size_t size);
void capio_copy_to(const struct morello_cap *cap, size_t offset,
		   const void *src, size_t size);

/* Likewise, with a capability on each side, or on the only one. */
void capio_cap_copy(const struct morello_cap *to, size_t to_offset,
		    const struct morello_cap *from, size_t from_offset,
		    size_t size);
void capio_cap_zero(const struct morello_cap *cap, size_t offset, size_t size);
uint16_t capio_cap_checksum(const struct morello_cap *cap, size_t offset,
			    size_t size);

/* Likewise, by pointer. The two sides of a copy must not overlap. */
void capio_copy_bytes(void *to, const void *from, size_t size);
void capio_zero_bytes(void *to, size_t size);
/* The Internet checksum's sum (RFC 1071): in network order, and not inverted. */
uint16_t capio_checksum(const void *bytes, size_t size);

/* Orders a read of a "done" flag before reads of what the device wrote. */
static inline void capio_acquire(void)
{
	__asm__ volatile("dmb oshld" ::: "memory");
}

/* Orders every earlier access before the write that tells the device. */
static inline void capio_release(void)
{
	__asm__ volatile("dmb osh" ::: "memory");
}

/*
 * Ends a poll that found nothing to do. Call it once for each such poll, and
 * nowhere else: that is how the emulator's counters tell spinning from work.
 */
static inline void capio_relax(void)
{
	__asm__ volatile("yield" ::: "memory");
}

#ifdef __cplusplus
}
#endif

#endif
