/* SPDX-License-Identifier: BSD-2-Clause */
/* An application: all that DDC covers, and then all that PCC does. See libcapio/gate.h. */
ENTRY(capio_start)
EXTERN(capio_start)
GROUP(-lapplication -lcapio -lgcc)

PHDRS
{
	data PT_LOAD FLAGS(6);
	code PT_LOAD FLAGS(5);
}

SECTIONS
{
	.data 0 : {
		HIDDEN(capio_image = .);
		QUAD(0) /* so that no object has the address 0 in the image */
		*(.rodata .rodata.* .data .data.*)
	} :data
	.got : { *(.got .got.plt) }
	.rela.dyn : ALIGN(8) {
		HIDDEN(capio_relocations = .);
		*(.rela.*)
		HIDDEN(capio_relocations_end = .);
	}
	.dynamic : { *(.dynamic) }
	.dynsym : { *(.dynsym) }
	.dynstr : { *(.dynstr) }
	.gnu.hash : { *(.gnu.hash) }
	.note.gnu.build-id : { *(.note.gnu.build-id) }
	.unsupported : { KEEP(*(.init_array* .fini_array* .tdata* .tbss*)) }
	.bss : { *(.bss .bss.* COMMON) }

	.text ALIGN(4096) : { *(.text .text.*) } :code

	/DISCARD/ : { *(.interp .eh_frame* .note.*) }
}

ASSERT(SIZEOF(.unsupported) == 0,
       "an application can have no constructor, destructor or thread-local variable")
