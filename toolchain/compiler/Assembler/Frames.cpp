// SPDX-License-Identifier: BSD-2-Clause
// A return address has bit 0 set, which selects C64. A debugger would take it
// for a place in the instruction after the call, and would wait there for a
// return that never comes. So each rule for C30 clears that bit.

#include "Assembler/Frames.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;
using namespace llvm::dwarf;
using namespace morello;

/// \p Link is a DWARF expression for the return address.
static std::string getLinkRule(std::string Link) {
  Link += {DW_OP_lit1, DW_OP_not, DW_OP_and};
  return std::string{DW_CFA_val_expression, LinkRegister, char(Link.size())} +
         Link;
}

void morello::addInitialFrameRules(MCAsmInfo &MAI) {
  MAI.addInitialFrameState(MCCFIInstruction::createEscape(
      nullptr, getLinkRule({char(DW_OP_breg0 + LinkRegister), 0})));
  // A caller's variable may be said to be in one of these up to the end of the
  // call. Without a rule, it would show whatever the callee has put there.
  for (unsigned Scratch = 0; Scratch <= 18; ++Scratch)
    MAI.addInitialFrameState(
        MCCFIInstruction::createUndefined(nullptr, Scratch));
}

void morello::emitSavedLinkRule(MCStreamer &Out, int64_t Offset) {
  std::string Link; // The expression starts with the CFA on its stack.
  raw_string_ostream OS(Link);
  OS << char(DW_OP_consts);
  encodeSLEB128(Offset, OS);
  OS << char(DW_OP_plus) << char(DW_OP_deref);
  Out.emitCFIEscape(getLinkRule(Link));
}
