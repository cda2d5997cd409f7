// SPDX-License-Identifier: BSD-2-Clause
// Capabilities that exist before main: those in data, and those in the table.

#ifndef MORELLO_ASSEMBLER_CAPABILITIES_H
#define MORELLO_ASSEMBLER_CAPABILITIES_H

#include "Assembler/Operands.h"

#include "llvm/ADT/MapVector.h"

namespace llvm {
class MCSectionELF;
class MCSymbolELF;
} // namespace llvm

namespace morello {

/// Collects the capabilities that a file asks for, and writes their requests at
/// its end, when all is known of its symbols. Each section has its own table
/// and its own requests, so that the linker can drop them together.
class Capabilities {
  struct Slot {
    llvm::MCSymbol *Label;
    const llvm::MCExpr *Target; ///< Null for an ADRP.
    llvm::SMLoc Loc;
    bool IsThreadLocal = false;
    bool HasPage = false; ///< Whether an ADRP names this entry of the table.
  };
  /// A symbol, an addend, and whether it is a thread-local's entry.
  using EntryKey = std::tuple<const llvm::MCSymbol *, int64_t, unsigned>;
  struct Section {
    std::vector<Slot> Slots;
    llvm::MapVector<EntryKey, Slot> Table;
  };

  llvm::MCAsmParser &Parser;
  llvm::MapVector<llvm::MCSectionELF *, Section> Sections;
  unsigned NumCompanions = 0;

public:
  explicit Capabilities(llvm::MCAsmParser &Parser) : Parser(Parser) {}

  /// Parses and emits one operand of .chericap. Returns true after an error.
  bool parseCapability();
  /// The entry that ":got:symbol" or its like names, or null after an error.
  const llvm::MCExpr *getTableEntry(const Operand &Op, bool IsPage);
  /// Notes that the next instruction is an ADRP of something else.
  void notePage(llvm::SMLoc Loc);
  void finish();

private:
  Section &getCurrentSection();
  void addSlot(const llvm::MCExpr *Target, llvm::SMLoc Loc);
  /// A new section, which is in the group of \p Owner if that has one.
  llvm::MCSectionELF *createCompanion(const llvm::MCSectionELF &Owner,
                                      llvm::StringRef Name, unsigned Flags,
                                      const llvm::MCSymbol *LinkedTo = nullptr);
  llvm::MCSectionELF *emitTable(const llvm::MCSectionELF &User, Section &S);
  void startRequests(llvm::MCSectionELF &Holder);
  void emitRequest(const Slot &S, const llvm::MCSectionELF &Holder);
};

} // namespace morello

#endif
