// SPDX-License-Identifier: BSD-2-Clause
// Call frame information that a debugger for plain AArch64 follows rightly.

#ifndef MORELLO_ASSEMBLER_FRAMES_H
#define MORELLO_ASSEMBLER_FRAMES_H

#include <cstdint>

namespace llvm {
class MCAsmInfo;
class MCStreamer;
} // namespace llvm

namespace morello {

inline constexpr unsigned LinkRegister = 30;

/// Adds the rules that hold at the entry of every function.
void addInitialFrameRules(llvm::MCAsmInfo &MAI);

/// In place of ".cfi_offset c30, Offset".
void emitSavedLinkRule(llvm::MCStreamer &Out, int64_t Offset);

} // namespace morello

#endif
