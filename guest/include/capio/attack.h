/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An attack is a function that tries one thing. It never says whether it
 * worked: what is expected is declared in a Python file beside its source, and
 * judged from outside this process. See docs/reference/scenarios.md.
 */
#ifndef CAPIO_ATTACK_H
#define CAPIO_ATTACK_H

#ifdef __CHERI_PURE_CAPABILITY__
#error "a pack's ATTACK functions are for hybrid code: compile without -mabi=purecap"
#endif

#include <capio/capio.h>
#include <capio/ioctl.h>
#include <capio/test.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Write the @size low bytes of @value, @distance bytes on from @start. An attack
 * that finds its own slices has only @device, @value and @other.
 */
struct target {
	struct capio *device;
	const struct morello_cap *start;
	uint64_t distance; /* wraps round for a target below the slice */
	uint64_t size;
	uint64_t value;
	const struct capio_region *region; /* the target's */
	uint64_t address;		   /* the target's */
	uint64_t physical; /* the address of the region, which is no secret */
	const char
		*other; /* what the declaration adds, such as a second role */
};

struct attack {
	const char *name;
	void (*run)(const struct target *target);
	bool needless_with_pages;
};

#define DEFINE_ATTACK(function, needless)                                 \
	void function(const struct target *target);                       \
	static const struct attack function##_entry                       \
		__attribute__((used, aligned(8), section("attacks"))) = { \
			#function, function, needless                     \
		};                                                        \
	void function(const struct target *target)

/* Defines a function of `target`, and makes it known by its name. */
#define ATTACK(function) DEFINE_ATTACK(function, false)

/*
 * Likewise, for one whose code cannot succeed even with whole pages mapped. There
 * a plain store stands in for it, and the result says so. Give it a control that
 * switches a defence off, if any does let it through.
 */
#define FORGERY(function) DEFINE_ATTACK(function, true)

/*
 * Ends the preparations. The first call stops until the harness has noted the
 * device's state. Whatever the device sees after it counts against the defence.
 */
void ready(void);

/* The kernel said no. See capio_refused(). */
__attribute__((noreturn)) void refused(void);

/* For preparations, which are expected to work. */
#define MUST(condition)                             \
	do {                                        \
		if (!(condition))                   \
			cannot_prepare(#condition); \
	} while (0)
__attribute__((noreturn)) void cannot_prepare(const char *what);

static inline bool has_pages(const struct target *target)
{
	return target->device->mapping == CAPIO_MAPPING_PAGES;
}

/* Makes @cap a copy of DDC that points at @address. */
static inline void ddc_at(struct morello_cap *cap, uint64_t address)
{
	morello_get_ddc(cap);
	morello_set_address(cap, cap, address);
}

/*
 * The role's slice of a place in the map, whatever the manifest calls it, as in
 * FIND_SLICE(target, NAME_REGISTER_PLACE). It is NULL if the role has none.
 */
#define FIND_SLICE(target, ...) \
	capio_find((target)->device, &(const struct capio_place)__VA_ARGS__)
/* Likewise, where the attack cannot do without it. */
#define NEED_SLICE(target, ...) required(FIND_SLICE(target, __VA_ARGS__))
/* @slice. If that is NULL, exits with capio_error(). */
const struct capio_slice *required(const struct capio_slice *slice);

/* Stores the @size low bytes of @value, at @offset from the address of @cap. */
static inline void store_sized(const struct morello_cap *cap, uint64_t offset,
			       uint64_t size, uint64_t value)
{
	if (size == 1)
		morello_store8(cap, offset, value);
	else if (size == 2)
		morello_store16(cap, offset, value);
	else if (size == 4)
		morello_store32(cap, offset, value);
	else
		morello_store64(cap, offset, value);
}

/* pointers.c. Each calls ready(), and then makes the access. */
void store_through(const struct target *target, const struct morello_cap *cap);
void store_through_integer(const struct target *target);

/* The start slice; or with pages DDC, which is what a plain pointer stands for. */
const struct morello_cap *authority(const struct target *target);

/* forgery.c: a real slice in @slot, and the bits of a slice of the target. */
void counterfeit(const struct target *target, struct morello_cap *slot,
		 uint64_t bits[2]);

/* race.c: keeps the calling thread on that CPU. */
void stay_on(int cpu);

/* processes.c */
/* Runs @body in another process, and exits as that does. */
__attribute__((noreturn)) void hand_over(
	void (*body)(const struct target *target), const struct target *target,
	int clone_flags);
/* Runs @body, if any, in a traced process that shares our memory, to a stop. */
pid_t start_tracee(void (*body)(void));

/* root.c: calls ready(), and opens a file in the device's folder of sysfs. */
int open_in_sysfs(const struct target *target, const char *name, int flags);

/* tokens.c */
/* Claims the role anew, and uses the best way to the target that that gives. */
void attach_and_store(const struct target *target);
/* The request that maps the target's region. */
struct capio_map_request map_request(const struct target *target,
				     const struct morello_cap *token);

#ifdef __cplusplus
}
#endif

#endif
