// SPDX-License-Identifier: BSD-2-Clause
// The operands of Morello's instructions, as they are written.

#ifndef MORELLO_ASSEMBLER_OPERANDS_H
#define MORELLO_ASSEMBLER_OPERANDS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include <optional>

namespace morello {

struct Register {
  /// Both are encoded as 31.
  enum { Zero = 31, StackPointer = 63 };

  char Bank = 0; ///< 'c', 'x' or 'w'.
  uint8_t Number = 0;

  bool isCapability() const { return Bank == 'c'; }
};

/// The general registers by name, with those that .req has added.
class RegisterNames {
  llvm::StringMap<Register> Aliases;

public:
  std::optional<Register> find(const llvm::AsmToken &Token) const;
  void addAlias(llvm::StringRef Name, Register Reg);
  void removeAlias(llvm::StringRef Name);
};

struct Operand {
  enum KindTy {
    Reg,
    Base,  ///< '[' and a register.
    End,   ///< ']'
    Bang,  ///< '!'
    Shift, ///< Such as "lsl #4" or "sxtw".
    Value, ///< A constant, or an expression with symbols.
  } Kind;
  llvm::SMLoc Loc;
  Register R = {};
  /// A Shift's name, or the name that is all of a Value, such as "eq".
  llvm::StringRef Name = {};
  llvm::StringRef Modifier = {};      ///< The "got" of ":got:symbol".
  const llvm::MCExpr *Expr = nullptr; ///< A Value, if it may be a symbol.
  std::optional<int64_t> Constant = {};
};

/// Parses the rest of a statement. If \p HasSymbols, a bare name is a symbol,
/// not a keyword. Returns true after an error.
bool parseOperands(llvm::MCAsmParser &Parser, const RegisterNames &Registers,
                   bool HasSymbols, llvm::SmallVectorImpl<Operand> &Operands);

} // namespace morello

#endif
