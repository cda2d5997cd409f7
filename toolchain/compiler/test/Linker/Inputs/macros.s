// SPDX-License-Identifier: BSD-2-Clause

	.macro object name, size, align=1
	.type \name, @object
	.balign \align
\name:	.fill \size, 1, 1
	.size \name, \size
	.endm

	.macro function name
	.type \name, @function
\name:	ret
	.size \name, 4
	.endm

	.macro pointer name, target
	.balign 16
\name:	.chericap \target
	.size \name, 16
	.endm
