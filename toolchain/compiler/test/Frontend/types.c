// SPDX-License-Identifier: BSD-2-Clause
// Sizes, conversions and constant expressions, as the parser sees them.
// RUN: morello-cc -fsyntax-only -Xclang -verify -std=c17 -pedantic -Wall %s
// expected-no-diagnostics

#include <stddef.h>
#include <stdint.h>

#define CHECK(...) _Static_assert(__VA_ARGS__, "")
#define HAS_TYPE(E, T) CHECK(_Generic((E), T: 1, default: 0))

CHECK(sizeof(void *) == 16 && _Alignof(void *) == 16);
CHECK(sizeof(uintptr_t) == 16 && _Alignof(uintptr_t) == 16);
CHECK(sizeof(size_t) == 8 && sizeof(ptraddr_t) == 8 && sizeof(intmax_t) == 8);
CHECK(sizeof(__builtin_va_list) == 16 && _Alignof(max_align_t) == 16);

CHECK((uintptr_t)-1 == UINTPTR_MAX);
CHECK((uintptr_t)UINTPTR_MAX + 1 == 0);
CHECK((intptr_t)UINTPTR_MAX == -1);
CHECK(~(uintptr_t)0 >> 63 == 1);
CHECK((__int128)(uintptr_t)-1 >> 64 == 0);
CHECK(sizeof(char[(uintptr_t)-1 >> 60]) == 15);
enum { Top = (uintptr_t)-2 >> 62 };
CHECK(Top == 3);

HAS_TYPE((uintptr_t)1, unsigned __intcap);
HAS_TYPE((intptr_t)1, __intcap_t);
HAS_TYPE((intptr_t)1 + 1U, intptr_t);
HAS_TYPE((intptr_t)1 + 1LL, intptr_t);
HAS_TYPE((intptr_t)1 + 1UL, __uintcap_t);
HAS_TYPE((uintptr_t)1 + (__int128)1, __int128_t);
HAS_TYPE((unsigned __int128)1 + (intptr_t)1, __uint128_t);
HAS_TYPE(1 << (uintptr_t)1, int);
typedef int ModeTI __attribute__((mode(TI)));
HAS_TYPE((ModeTI)1, __int128);
typedef int ModeWord __attribute__((mode(word)));
CHECK(sizeof(ModeWord) == 8);

extern const short Array[4];
extern const volatile uintptr_t Word;
HAS_TYPE(__builtin_cheri_bounds_set(Array, 2), const short *);
HAS_TYPE(__builtin_cheri_tag_clear(Word), uintptr_t);
HAS_TYPE(__builtin_cheri_tag_get(Word), _Bool);
HAS_TYPE(__builtin_cheri_address_get(Array), ptraddr_t);
HAS_TYPE((__cheri_tocap char *__capability)0, char *);
