// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_ASSEMBLER_PARSER_H
#define MORELLO_ASSEMBLER_PARSER_H

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"

namespace morello {

/// The opcode of an instruction that we have encoded. Its operands are the
/// word and, optionally, the type and the expression of a relocation. AArch64
/// has this number for PHI, which no assembler meets.
inline constexpr unsigned EncodedOpcode = 0;

/// The words of the statements that have only registers and numbers. Most of a
/// compiler's output repeats these, and parsing is most of the cost.
struct KnownWords {
  llvm::StringMap<uint32_t> ByText;
  /// The statement that the parser has passed on, if the emitter may note it.
  llvm::StringRef Current;
};

/// A parser of C64, which leaves to \p Stock what C64 shares with A64.
std::unique_ptr<llvm::MCTargetAsmParser>
createC64Parser(std::unique_ptr<llvm::MCTargetAsmParser> Stock,
                const llvm::MCInstrInfo &MII, KnownWords &Known);

} // namespace morello

#endif
