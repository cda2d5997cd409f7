// SPDX-License-Identifier: BSD-2-Clause
/* Keeping flags in the low bits of an aligned pointer, without doubt about its
 * provenance. */
#ifndef __CHERI_H
#define __CHERI_H

#include <cheriintrin.h>

#define cheri_low_bits_get(c, mask)                                            \
  ((__PTRADDR_TYPE__)(c) & (__PTRADDR_TYPE__)(mask))
#define cheri_low_bits_or(c, bits) ((__uintcap_t)(c) | (__PTRADDR_TYPE__)(bits))
#define cheri_low_bits_clear(c, mask)                                          \
  ((__uintcap_t)(c) & ~(__PTRADDR_TYPE__)(mask))
#define cheri_low_bits_set(c, mask, bits)                                      \
  cheri_low_bits_or(cheri_low_bits_clear(c, mask), bits)

#endif
