// SPDX-License-Identifier: BSD-2-Clause

#include "Assembler/Keywords.h"

#include "llvm/ADT/ArrayRef.h"

using namespace llvm;
using namespace morello;

namespace {

struct Keyword {
  StringLiteral Name;
  unsigned Value;
};

constexpr Keyword Conditions[] = {
    {"eq", 0},  {"ne", 1},  {"cs", 2},  {"hs", 2},  {"cc", 3},  {"lo", 3},
    {"mi", 4},  {"pl", 5},  {"vs", 6},  {"vc", 7},  {"hi", 8},  {"ls", 9},
    {"ge", 10}, {"lt", 11}, {"gt", 12}, {"le", 13}, {"al", 14}, {"nv", 15}};
constexpr Keyword Permissions[] = {{"x", 1},  {"w", 2},  {"wx", 3}, {"r", 4},
                                   {"rx", 5}, {"rw", 6}, {"rwx", 7}};
constexpr Keyword SealForms[] = {{"rb", 1}, {"lpb", 2}, {"lb", 3}};
constexpr Keyword ExtendsOfX[] = {{"lsl", 3}, {"uxtx", 3}, {"sxtx", 7}};
constexpr Keyword ExtendsOfW[] = {{"uxtb", 0}, {"uxth", 1}, {"uxtw", 2},
                                  {"sxtb", 4}, {"sxth", 5}, {"sxtw", 6}};
constexpr Keyword IndexesOfW[] = {{"uxtw", 2}, {"sxtw", 6}};

/// All have an op0 of 3.
constexpr unsigned key(unsigned Op1, unsigned CRn, unsigned CRm, unsigned Op2) {
  return 1 << 14 | Op1 << 11 | CRn << 7 | CRm << 3 | Op2;
}

constexpr Keyword CapabilitySysRegs[] = {
    {"ctpidr_el0", key(3, 13, 0, 2)},  {"ctpidr_el1", key(0, 13, 0, 4)},
    {"ctpidr_el2", key(4, 13, 0, 2)},  {"ctpidr_el3", key(6, 13, 0, 2)},
    {"rctpidr_el0", key(3, 13, 0, 4)}, {"ctpidrro_el0", key(3, 13, 0, 3)},
    {"ddc", key(3, 4, 1, 1)},          {"ddc_el0", key(0, 4, 1, 1)},
    {"ddc_el1", key(4, 4, 1, 1)},      {"ddc_el2", key(6, 4, 1, 1)},
    {"rddc_el0", key(3, 4, 3, 1)},     {"cid_el0", key(3, 13, 0, 7)},
    {"csp_el0", key(0, 4, 1, 0)},      {"csp_el1", key(4, 4, 1, 0)},
    {"csp_el2", key(6, 4, 1, 0)},      {"rcsp_el0", key(7, 4, 1, 3)},
    {"celr_el1", key(0, 4, 0, 1)},     {"celr_el12", key(5, 4, 0, 1)},
    {"celr_el2", key(4, 4, 0, 1)},     {"celr_el3", key(6, 4, 0, 1)},
    {"cvbar_el1", key(0, 12, 0, 0)},   {"cvbar_el12", key(5, 12, 0, 0)},
    {"cvbar_el2", key(4, 12, 0, 0)},   {"cvbar_el3", key(6, 12, 0, 0)}};
constexpr Keyword IntegerSysRegs[] = {
    {"cctlr_el0", key(3, 1, 2, 2)},  {"cctlr_el1", key(0, 1, 2, 2)},
    {"cctlr_el12", key(5, 1, 2, 2)}, {"cctlr_el2", key(4, 1, 2, 2)},
    {"cctlr_el3", key(6, 1, 2, 2)},  {"chcr_el2", key(4, 1, 2, 3)},
    {"cscr_el3", key(6, 1, 2, 3)},   {"rsp_el0", key(7, 4, 1, 3)},
    {"rtpidr_el0", key(3, 13, 0, 4)}};

/// In the order of Keywords.
constexpr ArrayRef<Keyword> Sets[] = {
    Conditions, Permissions, SealForms,         ExtendsOfX,    ExtendsOfW,
    ExtendsOfX, IndexesOfW,  CapabilitySysRegs, IntegerSysRegs};

} // namespace

std::optional<unsigned> morello::findKeyword(Keywords Set, StringRef Name) {
  for (const Keyword &K : Sets[unsigned(Set)])
    if (K.Name.equals_insensitive(Name))
      return K.Value;
  return std::nullopt;
}
