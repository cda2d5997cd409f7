// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_FRONTEND_DEBUGINFO_H
#define MORELLO_FRONTEND_DEBUGINFO_H

namespace llvm {
class Module;
} // namespace llvm

namespace morello {

/// Where 16 bytes of a variable are in a capability, says so only of the first
/// 8. A debugger would take the others from the next X register.
void narrowDebugValues(llvm::Module &M);

} // namespace morello

#endif
