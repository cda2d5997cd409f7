// SPDX-License-Identifier: BSD-2-Clause
// Encodes the instructions of Instructions.def.

#ifndef MORELLO_ASSEMBLER_ENCODER_H
#define MORELLO_ASSEMBLER_ENCODER_H

#include "Assembler/Operands.h"

namespace morello {

struct Encoding {
  uint32_t Word = 0;
  /// The operand that needs a relocation, if any, and the relocation's type.
  const Operand *Symbolic = nullptr;
  unsigned Relocation = 0;
};

/// Whether Morello has an instruction of this name, which A64 may have too.
bool isMorelloMnemonic(llvm::StringRef Mnemonic);

/// Reports an error to \p Parser, and gives nothing, if no form fits.
std::optional<Encoding> encode(llvm::MCAsmParser &Parser,
                               llvm::StringRef Mnemonic, llvm::SMLoc Loc,
                               llvm::ArrayRef<Operand> Operands);

} // namespace morello

#endif
