/* SPDX-License-Identifier: BSD-2-Clause */
/* clang-format off */

/* Applies @pair, which is ldp or stp, to the jmp_buf at C0. */
.macro callee_saved pair
	\pair	c19, c20, [c0, #0]
	\pair	c21, c22, [c0, #32]
	\pair	c23, c24, [c0, #64]
	\pair	c25, c26, [c0, #96]
	\pair	c27, c28, [c0, #128]
	\pair	c29, c30, [c0, #160]
	\pair	d8, d9, [c0, #208]
	\pair	d10, d11, [c0, #224]
	\pair	d12, d13, [c0, #240]
	\pair	d14, d15, [c0, #256]
.endm

#define SAVED_CSP 192
