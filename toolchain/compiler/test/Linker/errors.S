// SPDX-License-Identifier: BSD-2-Clause
// RUN: for case in MISALIGNED ODD_SIZE ODD_BASE ADDRESS CTORS GOT IFUNC IS_TLS NOT_TLS WX UNDEFINED; do \
// RUN:   echo old > out; \
// RUN:   not morello-cc -nostdlib -I%S/Inputs -D$case %s -o out 2>&1 | FileCheck %s --check-prefix=$case; \
// RUN:   test ! -e out; \
// RUN: done

	.include "macros.s"
	.globl _start, x
	function _start
	.data
#if defined MISALIGNED
	// MISALIGNED: error: the capability at 'packed'+0x1 is not aligned to 16 bytes
packed:	.byte 1
	.chericap _start
	.size packed, 17
#elif defined ODD_SIZE
	// ODD_SIZE: error: the bounds of 'x' are not representable: its 16385 bytes must be aligned and padded to 8
	pointer p, x
	object x, 16385
#elif defined ODD_BASE
	// ODD_BASE: error: the bounds of 'x' are not representable: its 65536 bytes must be aligned and padded to 32
	.balign 32
	pointer p, x
	object x, 65536
#elif defined ADDRESS
	// ADDRESS: error: .init_array+0x10 is not a capability: use .chericap
	.section .init_array,"aw"
	.chericap _start
	.xword _start
#elif defined CTORS
	// CTORS: error: .ctors is never run
	.section .ctors,"aw"
	.chericap _start
#elif defined GOT
	// GOT: error: a relocation needs .got, which holds no capabilities
	.text
	.reloc ., R_AARCH64_ADR_GOT_PAGE, _start
	nop
#elif defined IFUNC
	// IFUNC: error: indirect functions are not supported
	.text
	.type x, @gnu_indirect_function
x:	bl x
#elif defined IS_TLS
	// IS_TLS: error: 'x' is thread-local, but is used as if it were not
	pointer p, x
	.section .tdata,"awT"
	object x, 4
#elif defined NOT_TLS
	// NOT_TLS: error: 'x' is used as a thread-local, but is not one
	object x, 4
	.text
	adrp c0, :gottprel:x
#elif defined WX
	// WX: error: section both is both writable and executable
	.section both,"awx"
	nop
#elif defined UNDEFINED
	// UNDEFINED: error: undefined symbol: x
	.text
	adrp c0, :got:x
#endif

// RUN: not morello-cc -nostdlib -I%S/Inputs %s -Wl,-e,nowhere 2>&1 | FileCheck %s --check-prefix=ENTRY
// ENTRY: error: there is no entry point

// RUN: echo -shared > options
// RUN: for option in -shared --pie -Tscript --section-start=.text=0 -N @options; do \
// RUN:   not morello-cc -nostdlib -I%S/Inputs %s -Wl,$option 2>&1 | FileCheck %s --check-prefix=OPTION; \
// RUN: done
// OPTION: error: linker option '-{{.*}}' is not supported

#ifdef UNSIZED
// RUN: morello-cc -nostdlib -I%S/Inputs -DUNSIZED %s 2>&1 | FileCheck %s --check-prefix=UNSIZED
// UNSIZED: warning: 'x' has no size, so its bounds are empty
x:	.chericap x
#endif
