// SPDX-License-Identifier: BSD-2-Clause
// The steps that the target adds to LLVM's.

#ifndef MORELLO_TARGET_PASSES_H
#define MORELLO_TARGET_PASSES_H

#include "llvm/CodeGen/MachineFunctionPass.h"

namespace llvm {

class Target;

namespace Morello {

/// Rewrites the IR that GlobalISel would translate badly or not at all. Returns
/// false after reporting an error.
bool prepare(Module &M);

MachineFunctionPass *createCombiner();
MachineFunctionPass *createSinkIncrements();
MachineFunctionPass *createMergeAccesses();

/// Registers the descriptions and printers of the MC layer.
void registerMC(Target &T);
void registerAsmPrinter(Target &T);

/// Prints a register as the one that has its number and starts with \p Letter.
void printRegisterAs(raw_ostream &OS, MCRegister Reg, char Letter);
const char *getRegisterName(MCRegister Reg);

} // namespace Morello
} // namespace llvm

#endif
