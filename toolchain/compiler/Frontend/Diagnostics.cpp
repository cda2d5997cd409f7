// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/Diagnostics.h"
#include "Frontend/Hooks.h"

using namespace morello;

static constexpr struct {
  Warning ID;
  llvm::StringLiteral Group, Text;
} Warnings[] = {
    {LostProvenance, "cheri-capability-misuse",
     "cast from %0, which has no provenance, to %1 gives a pointer that cannot "
     "be dereferenced; keep pointers in 'uintptr_t'"},
    {AmbiguousProvenance, "cheri-provenance",
     "both operands (%0 and %1) may be pointers, and the result takes its "
     "provenance from the left one; cast the other to 'size_t'"},
    {UnderalignedCapability, "cheri-capability-misuse",
     "field %0 of %1 holds a capability but is aligned to %2 %plural{1:byte|"
     ":bytes}2, not 16, so it cannot keep a tag"},
};

/// Groups of Morello LLVM that programs name, and that have no warning here.
static constexpr llvm::StringLiteral EmptyGroups[] = {
    "cheri-bitwise-operations", "cheri-inefficient", "cheri-pedantic",
    "cheri-prototypes"};

StringRef hook::getDiagnosticText(const DiagnosticIDs &IDs, unsigned ID) {
  for (const auto &W : Warnings)
    if (W.ID == ID)
      return W.Text;
  return real::getDiagnosticText(IDs, ID);
}

StringRef hook::getWarningOption(unsigned ID) {
  for (const auto &W : Warnings)
    if (W.ID == ID)
      return W.Group;
  return real::getWarningOption(ID);
}

/// Returns true if there is no such group.
bool hook::getDiagnosticsInGroup(const DiagnosticIDs &IDs, diag::Flavor Flavor,
                                 StringRef Group,
                                 SmallVectorImpl<diag::kind> &Members) {
  bool Ours = llvm::is_contained(EmptyGroups, Group);
  for (const auto &W : Warnings)
    if (Group == W.Group || Group == "cheri") {
      Members.push_back(W.ID);
      Ours = true;
    }
  return !Ours && real::getDiagnosticsInGroup(IDs, Flavor, Group, Members);
}
