/* SPDX-License-Identifier: BSD-2-Clause */
/* Seeded choices. The same seed gives the same ones on any machine. */
#ifndef FUZZ_RNG_H
#define FUZZ_RNG_H

#include <stdbool.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof(*(array)))
#define PICK(array)   ((array)[below(LENGTH(array))])

void rng_seed(uint64_t seed);
uint64_t random_bits(void);
uint64_t below(uint64_t limit);
bool one_in(uint64_t count);
/* Mostly small, or next to a power of two or its negative. */
uint64_t awkward_number(void);

#endif
