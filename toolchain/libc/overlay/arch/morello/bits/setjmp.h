/* SPDX-License-Identifier: BSD-2-Clause */
/* C19 to C30, CSP, D8 to D15, and two registers that sigsetjmp() keeps. */
typedef __uintcap_t __jmp_buf[19];
