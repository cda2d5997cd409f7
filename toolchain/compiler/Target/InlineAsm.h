// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_TARGET_INLINEASM_H
#define MORELLO_TARGET_INLINEASM_H

#include "llvm/CodeGenTypes/MachineValueType.h"
#include "llvm/Support/Error.h"

namespace llvm {

class CallBase;
class CallBrInst;
class TargetRegisterClass;

namespace Morello {

/// Replaces \p Goto by plain inline assembly and a switch.
void lowerAsmGoto(CallBrInst &Goto);

/// Gives each operand of the inline assembly that \p Call runs the one
/// constraint that suits it, and the text its source line.
Error resolveConstraints(CallBase &Call);

/// The register, if it is named, and the class for a resolved constraint.
std::pair<unsigned, const TargetRegisterClass *>
getConstraintRegister(StringRef Code, MVT VT);

} // namespace Morello
} // namespace llvm

#endif
