// SPDX-License-Identifier: BSD-2-Clause
// The operands that are names, and how each is encoded.

#ifndef MORELLO_ASSEMBLER_KEYWORDS_H
#define MORELLO_ASSEMBLER_KEYWORDS_H

#include "llvm/ADT/StringRef.h"
#include <optional>

namespace morello {

enum class Keywords : uint8_t {
  Condition,
  Permissions,
  SealForm,
  ExtendX, ///< How an X register is extended before it is added.
  ExtendW,
  IndexX, ///< How an X register is extended to be an index.
  IndexW,
  CapabilitySysReg,
  IntegerSysReg, ///< Only those that Morello adds.
};

std::optional<unsigned> findKeyword(Keywords Set, llvm::StringRef Name);

} // namespace morello

#endif
