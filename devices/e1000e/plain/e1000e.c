// SPDX-License-Identifier: BSD-2-Clause
/* The driver's own source, on plain pointers. */
#define E1000E_PLAIN_POINTERS
#include "../driver/e1000e.c"
