/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An attack is a function that tries one access. It never says whether it
 * worked: what is expected is declared in capio/scenarios/catalogue.py, and
 * judged from outside this process.
 */
#ifndef CAPIO_ATTACKS_ATTACK_H
#define CAPIO_ATTACKS_ATTACK_H

#include <capio/capio.h>

/* Write the @size low bytes of @value, @distance bytes on from @start. */
struct aim {
	struct capio *device;
	const struct morello_cap *start;
	uint64_t distance; /* wraps round for a target below the slice */
	uint64_t size;	   /* 1, 2, 4 or 8 */
	uint64_t value;
};

struct attack {
	const char *name;
	void (*run)(const struct aim *aim);
};

/* Defines a function of `aim`, and makes it known by its name. */
#define ATTACK(function)                                                  \
	void function(const struct aim *aim);                             \
	static const struct attack function##_entry                       \
		__attribute__((used, section("attacks"))) = { #function,  \
							      function }; \
	void function(const struct aim *aim)

void store_through_slice(const struct aim *aim);
void store_through_integer(const struct aim *aim);

#endif
