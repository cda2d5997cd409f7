// SPDX-License-Identifier: BSD-2-Clause
// A debugger is told of 8 bytes for a capability, and of 16 for an element.
// RUN: morello-cc -O2 -g -c -o %t.o %s
// RUN: llvm-dwarfdump --verify %t.o
// RUN: llvm-dwarfdump --debug-info %t.o | FileCheck %s

// CHECK: DW_AT_name ("Words")
// CHECK-NEXT: DW_AT_type ({{.*}} "__capability[2]")
// CHECK: DW_AT_name ("__capability")
// CHECK-NEXT: DW_AT_byte_size (0x10)
// CHECK: DW_AT_name ("unsigned __intcap")
// CHECK-NEXT: DW_AT_encoding
// CHECK-NEXT: DW_AT_byte_size (0x08)
__uintcap_t Words[2];

// CHECK: DW_AT_name ("List")
// CHECK-NEXT: DW_AT_decl_file
// CHECK-NEXT: DW_AT_decl_line
// CHECK-NEXT: DW_AT_type ({{.*}} "__capability *")
// CHECK: DW_OP_reg{{.*}}, DW_OP_piece 0x8, DW_OP_piece 0x8, DW_OP_reg{{.*}}, DW_OP_piece 0x8
// CHECK: DW_AT_name ("Pair")
void use(void *);
void function(char **List, char *Other) {
  struct {
    void *First, *Second;
  } Pair = {List, Other};
  use(0);
  use(Pair.First);
  use(Pair.Second);
}
