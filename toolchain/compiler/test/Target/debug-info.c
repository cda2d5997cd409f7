// SPDX-License-Identifier: BSD-2-Clause
// Debug information is valid, and holds constants whose bytes are not text.
// RUN: morello-cc -O2 -g -c -o %t.o %s
// RUN: llvm-dwarfdump --verify %t.o
// RUN: llvm-dwarfdump --debug-info --eh-frame %t.o | FileCheck %s

// CHECK: DW_OP_implicit_value 0x8 0x0a 0x00 0x00 0x00 0x00 0x00 0xf0 0x3f
// CHECK: DW_AT_name ("Value")

// The frame record is where C29 points. A return address loses its bit 0, and
// no caller has a value in a scratch register.
// CHECK: CFA=WSP: W0=undefined, {{.*}} W18=undefined, W30=DW_OP_breg30 W30+0, DW_OP_lit1, DW_OP_not, DW_OP_and
// CHECK: CFA=W29+48: {{.*}} W29=[CFA-48], W30=DW_OP_consts -32, DW_OP_plus, DW_OP_deref, DW_OP_lit1, DW_OP_not, DW_OP_and, B8=[CFA-16]
void use(double);
void function(double Given) {
  double Value = 0x1.000000000000ap0;
  use(Value);
  Value = Given;
  use(Value);
  use(0);
}
