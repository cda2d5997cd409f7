// SPDX-License-Identifier: BSD-2-Clause
// The vocabulary of Instructions.def: what an operand may be, and its bits.

#ifndef MORELLO_ASSEMBLER_FORMS_H
#define MORELLO_ASSEMBLER_FORMS_H

#include "Assembler/Keywords.h"

namespace morello::forms {

struct Field {
  enum KindTy : uint8_t {
    None,
    Reg,
    Base,
    End,
    Bang,
    Fixed,     ///< The immediate Only.
    Immediate, ///< Width bits, after division by 1 << Scale.
    Shift,     ///< "lsl #Only".
    Keyword,
    Extend, ///< A keyword, and a shift of 0 to 4.
    Index,  ///< A keyword, and a shift of 0 or 4.
    Page,   ///< A symbol's page.
    Lo12,   ///< A symbol's offset in its page, divided by 1 << Scale.
  };
  enum FlagTy : uint8_t {
    Optional = 1,
    AllowsSP = 2, ///< Register 31 is the stack pointer.
    Signed = 4,
    Negated = 8,
    Split = 16,    ///< The low two bits go to bit 29, as in ADRP.
    Distinct = 32, ///< No other operand may be this register.
    Pair = 64,     ///< The operand before may not be this register.
    Implied = 128, ///< It must be the register Only, which is not encoded.
  };

  KindTy Kind = None;
  uint8_t Position = 0, Flags = 0;
  char Bank = 0;
  uint8_t Width = 0, Scale = 0, Only = 0;
  Keywords Set = {};
};

struct Form {
  llvm::StringLiteral Mnemonic;
  uint32_t Bits;
  Field Fields[6];
};

constexpr Field reg(char Bank, uint8_t Position, uint8_t Flags = 0) {
  return {Field::Reg, Position, Flags, Bank};
}
constexpr Field uimm(uint8_t Position, uint8_t Width, uint8_t Scale = 0) {
  return {Field::Immediate, Position, 0, 0, Width, Scale};
}
constexpr Field with(Field F, uint8_t Flags, uint8_t Only = 0) {
  F.Flags |= Flags;
  F.Only |= Only;
  return F;
}
constexpr Field simm(uint8_t Position, uint8_t Width, uint8_t Scale = 0) {
  return with(uimm(Position, Width, Scale), Field::Signed);
}
constexpr Field negated(uint8_t Position, uint8_t Width, uint8_t Scale = 0) {
  return with(uimm(Position, Width, Scale), Field::Negated);
}
constexpr Field optional(Field F) { return with(F, Field::Optional); }
constexpr Field lsl(uint8_t Amount) { return with({Field::Shift}, 0, Amount); }
constexpr Field named(Field::KindTy Kind, uint8_t Position, Keywords Set) {
  return {Kind, Position, 0, 0, 0, 0, 0, Set};
}

constexpr Field Cd = reg('c', 0), Cn = reg('c', 5), Cm = reg('c', 16);
constexpr Field Xd = reg('x', 0), Xn = reg('x', 5), Xm = reg('x', 16);
constexpr Field Wm = reg('w', 16), Status = reg('w', 16, Field::Distinct);
constexpr Field CdSP = with(Cd, Field::AllowsSP);
constexpr Field CnSP = with(Cn, Field::AllowsSP);
constexpr Field CmSP = with(Cm, Field::AllowsSP);
constexpr Field Ct = Cd, Ct2 = reg('c', 10), Ct2Loaded = with(Ct2, Field::Pair);
constexpr Field C29 = with(Cd, Field::Implied, 29);
constexpr Field CZR = with(Cd, Field::Implied, 31);

constexpr Field Base = {Field::Base, 5, Field::AllowsSP, 'c'};
constexpr Field UpdatedBase = with(Base, Field::Distinct);
constexpr Field End = {Field::End}, Bang = {Field::Bang};
constexpr Field Zero = optional({Field::Fixed});
constexpr Field Four = with({Field::Fixed}, 0, 4);

constexpr Field Page = {Field::Page};
constexpr Field PageOffset = with(simm(5, 20, 12), Field::Split);
constexpr Field DataPageOffset = with(uimm(5, 20, 12), Field::Split);
constexpr Field AddLo12 = {Field::Lo12};
constexpr Field LoadLo12 = {Field::Lo12, 0, 0, 0, 0, 4};

constexpr Field Condition = named(Field::Keyword, 12, Keywords::Condition);
constexpr Field Permissions = named(Field::Keyword, 13, Keywords::Permissions);
constexpr Field SealForm = named(Field::Keyword, 13, Keywords::SealForm);
constexpr Field ExtendX = named(Field::Extend, 13, Keywords::ExtendX);
constexpr Field ExtendW = named(Field::Extend, 13, Keywords::ExtendW);
constexpr Field IndexX = named(Field::Index, 13, Keywords::IndexX);
constexpr Field IndexW = named(Field::Index, 13, Keywords::IndexW);
constexpr Field CapabilitySysReg =
    named(Field::Keyword, 5, Keywords::CapabilitySysReg);
constexpr Field IntegerSysReg =
    named(Field::Keyword, 5, Keywords::IntegerSysReg);

inline constexpr Form Table[] = {
#define FORM(MNEMONIC, BITS, ...) {MNEMONIC, BITS, {__VA_ARGS__}},
#include "Assembler/Instructions.def"
};

} // namespace morello::forms

#endif
