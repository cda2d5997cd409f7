// SPDX-License-Identifier: BSD-2-Clause
// Where everything goes in an executable.

#ifndef MORELLO_LINKER_LAYOUT_H
#define MORELLO_LINKER_LAYOUT_H

namespace morello {

/// The table lies below the text since C64's ADRP is A64's with bit 23 set,
/// which lld gives it for every negative offset. PCC is narrowed to the two, so
/// they are aligned as their bounds need.
///
/// The build ID shares the table's first page. Start-up writes to that, so it
/// is in the page tables of every process, even after fork(), where a debugger
/// of the whole machine can read it.
inline constexpr char LinkerScript[] = R"(
SECTIONS {
  . = 0x200000 + SIZEOF_HEADERS;
  .rodata : { *(.rodata .rodata.*) }
  .eh_frame_hdr : { *(.eh_frame_hdr) }
  .eh_frame : { KEEP(*(.eh_frame)) }
  __cap_relocs : ALIGN(8) {
    __cap_relocs_start = .;
    *(__cap_relocs)
    __cap_relocs_end = .;
  }

  . = ALIGN(SIZEOF(.captable) + SIZEOF(.text) < 15M ? 4K : 32K);
  .note.gnu.build-id : {
    __captable_start = .;
    *(.note.anchor .note.gnu.build-id)
  }
  .captable : {
    *(.captable)
    __captable_end = .;
  }

  . = ALIGN(4K);
  .text : {
    *(.text.unlikely .text.unlikely.*)
    *(.text .text.*)
  }
  PROVIDE(etext = .);
  PROVIDE(_etext = .);
  . = ALIGN(SIZEOF(.captable) + SIZEOF(.text) < 15M ? 4K : 32K);
  __text_end = .;

  . = DATA_SEGMENT_ALIGN(4K, 4K);
  . = ALIGN(MAX(ALIGNOF(.tdata), ALIGNOF(.tbss)));
  __relro_start = .;
  .tdata : { *(.tdata .tdata.*) }
  .tbss : { *(.tbss .tbss.*) }
  .preinit_array : ALIGN(16) {
    __preinit_array_start = .;
    KEEP(*(.preinit_array))
    __preinit_array_end = .;
  }
  .init_array : ALIGN(16) {
    __init_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*(.init_array))
    __init_array_end = .;
  }
  .fini_array : ALIGN(16) {
    __fini_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
    KEEP(*(.fini_array))
    __fini_array_end = .;
  }
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.* .bss.rel.ro .bss.rel.ro.*) }
  . = DATA_SEGMENT_RELRO_END(0, .);
  __relro_end = .;

  .data : { *(.data .data.*) }
  .bss : { *(.bss .bss.* COMMON) }
  /DISCARD/ : { *(.purecap) }
}
)";

/// lld puts a section that the script does not name beside the most similar one
/// that has an input. These see to it that that is never the table. The last
/// two make the build ID a part of the table's writable segment, and the
/// constructor arrays a part of theirs even when they are empty.
inline constexpr char AnchorSections[] = R"(
.section .rodata.anchor,"aR"
.section .text.anchor,"axR"
.section .data.rel.ro.anchor,"awR"
.section .data.anchor,"awR"
.section .bss.anchor,"awR",@nobits
.section .note.anchor,"awR",@note
.section .preinit_array,"awR",@preinit_array
)";

} // namespace morello

#endif
