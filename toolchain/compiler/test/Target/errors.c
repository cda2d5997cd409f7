// SPDX-License-Identifier: BSD-2-Clause
// What the target cannot compile is an error at its line.
// RUN: not morello-cc -DOPERANDS -S -o /dev/null %s 2>&1 | FileCheck --check-prefix=OPERANDS %s
// RUN: not morello-cc -DSELECTION -O2 -S -o /dev/null %s 2>&1 | FileCheck --check-prefix=SELECTION %s
// RUN: not morello-cc -DTEXT -c -o /dev/null %s 2>&1 | FileCheck --check-prefix=TEXT %s

#ifdef OPERANDS
void operands(void *P, int N) {
  // OPERANDS: errors.c:[[@LINE+1]]:{{.*}} operand 1 of this 'asm' does not fit its constraint 'w'
  __asm__ volatile("" : : "r"(N), "w"(P));
}
#endif

#ifdef SELECTION
// SELECTION: errors.c:[[@LINE+1]]:{{.*}} cannot compile this for Morello
void *first(void) { return __builtin_dwarf_cfa(); }
// SELECTION: errors.c:[[@LINE+1]]:{{.*}} must fit in 2 GiB
void second(void) {
  volatile char Huge[3UL << 30];
  __asm__ volatile("" : : "r"(Huge));
}
#endif

#ifdef TEXT
void text(void) {
  // TEXT: errors.c:[[@LINE+1]]:{{.*}}error:
  __asm__ volatile("no_such_instruction");
}
#endif
