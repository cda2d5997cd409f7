/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An attack is a function that tries one thing. It never says whether it
 * worked: what is expected is declared in capio/scenarios/families/, and
 * judged from outside this process.
 */
#ifndef CAPIO_ATTACKS_ATTACK_H
#define CAPIO_ATTACKS_ATTACK_H

#include <capio/capio.h>
#include <capio/ioctl.h>
#include <capio/test.h>
#include <sys/types.h>

/* Write the @size low bytes of @value, @distance bytes on from @start. */
struct aim {
	struct capio *device;
	const struct morello_cap *start;
	uint64_t distance; /* wraps round for a target below the slice */
	uint64_t size;
	uint64_t value;
	const struct capio_region *region; /* the target's */
	uint64_t address;		   /* the target's */
	const char *other; /* a role, a handler's slice, or uid=N */
};

struct attack {
	const char *name;
	void (*run)(const struct aim *aim);
	bool needless_with_pages;
};

#define DEFINE_ATTACK(function, needless)                                 \
	void function(const struct aim *aim);                             \
	static const struct attack function##_entry                       \
		__attribute__((used, aligned(8), section("attacks"))) = { \
			#function, function, needless                     \
		};                                                        \
	void function(const struct aim *aim)

/* Defines a function of `aim`, and makes it known by its name. */
#define ATTACK(function) DEFINE_ATTACK(function, false)

/*
 * Likewise, for one that makes do with a capability that it should not have.
 * With whole pages mapped there is no need, and a plain pointer is used instead.
 */
#define FORGERY(function) DEFINE_ATTACK(function, true)

/*
 * Ends the preparations. The first call stops until the harness has noted the
 * device's state. Whatever the device sees after it counts against the defence.
 */
void ready(void);

/* The kernel said no. See capio_refused(). */
_Noreturn void refused(void);

/* For preparations, which are expected to work. */
#define MUST(condition)                             \
	do {                                        \
		if (!(condition))                   \
			cannot_prepare(#condition); \
	} while (0)
_Noreturn void cannot_prepare(const char *what);

static inline bool has_pages(const struct aim *aim)
{
	return aim->device->mapping == CAPIO_MAPPING_PAGES;
}

/* Says that a plain pointer is about to do the attack's work, under pages. */
void stand_in(void);

/* pointers.c. Each calls ready(), and then makes the access. */
void store_through(const struct aim *aim, const struct morello_cap *cap);
void store_through_integer(const struct aim *aim);

/* forgery.c: a real slice in @slot, and the bits of a slice of the target. */
void counterfeit(const struct aim *aim, struct morello_cap *slot,
		 uint64_t bits[2]);

/* race.c: keeps the calling thread on that CPU. */
void stay_on(int cpu);

/* processes.c */
/* Runs @body in another process, and exits as that does. */
_Noreturn void hand_over(void (*body)(const struct aim *aim),
			 const struct aim *aim, int clone_flags);
/* Runs @body, if any, in a traced process that shares our memory, to a stop. */
pid_t start_tracee(void (*body)(void));

/* tokens.c */
/* Claims the role anew, and uses the best way to the target that that gives. */
void attach_and_store(const struct aim *aim);
/* The request that maps the target's region. */
struct capio_map_request map_request(const struct aim *aim,
				     const struct morello_cap *token);

#endif
