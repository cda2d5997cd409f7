// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_ASSEMBLER_PARSER_H
#define MORELLO_ASSEMBLER_PARSER_H

#include "llvm/MC/MCParser/MCTargetAsmParser.h"

namespace morello {

/// The opcode of an instruction that we have encoded. Its operands are the
/// word and, optionally, the type and the expression of a relocation. AArch64
/// has this number for PHI, which no assembler meets.
inline constexpr unsigned EncodedOpcode = 0;

/// A parser of C64, which leaves to \p Stock what C64 shares with A64.
std::unique_ptr<llvm::MCTargetAsmParser>
createC64Parser(std::unique_ptr<llvm::MCTargetAsmParser> Stock,
                const llvm::MCInstrInfo &MII);

} // namespace morello

#endif
