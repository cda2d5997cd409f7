// SPDX-License-Identifier: BSD-2-Clause
// Selects constants, extensions and bit fields.

#include "Target/Selector.h"

using namespace llvm;
using namespace llvm::Morello;

void MorelloInstructionSelector::selectConstant(Register Dst, int64_t Value) {
  bool IsPointer = getBits(Dst) == 128;
  if (!Value)
    copy(Dst, IsPointer ? CZR : pick(Dst, WZR, XZR));
  else if (IsPointer && getFirstMove(Value, 64) == uint64_t(Value))
    emit(MOVCi, {Dst, Value});
  else if (IsPointer)
    emit(INTTOCAP, {Dst, make(MOVXimm, {Value})});
  else
    emit(pick(Dst, MOVWimm, MOVXimm), {Dst, Value});
}

void MorelloInstructionSelector::selectFloatConstant(Register Dst,
                                                     const APFloat &Value) {
  if (Value.isPosZero())
    emit(pick(Dst, FMOVSzero, FMOVDzero), {Dst});
  else if (Value.isNormal() && isFPImmediate(Value.convertToDouble()))
    emit(pick(Dst, FMOVSi, FMOVDi),
         {Dst, bit_cast<int64_t>(Value.convertToDouble())});
  else
    copy(Dst, make(pick(Dst, MOVWimm, MOVXimm),
                   {Value.bitcastToAPInt().getSExtValue()}));
}

/// Whether \p MI becomes an instruction that writes a W register, and so clears
/// the upper half. A copy may come to nothing.
static bool writesWord(const MachineInstr &MI) {
  switch (MI.getOpcode()) {
  case G_ADD:
  case G_SUB:
  case G_MUL:
  case G_UDIV:
  case G_SDIV:
  case G_AND:
  case G_OR:
  case G_XOR:
  case G_SHL:
  case G_LSHR:
  case G_ASHR:
  case G_ROTR:
  case G_CTLZ:
  case G_CTTZ:
  case G_BSWAP:
  case G_SEXT_INREG:
  case G_ICMP:
  case G_FCMP:
  case G_SELECT:
  case G_LOAD:
  case G_ZEXTLOAD:
  case G_SEXTLOAD:
    return true;
  default:
    return false;
  }
}

/// Whether \p MI becomes an LDRH, which clears the other bits.
static bool loadsHalfword(const MachineInstr &MI) {
  return isa<GLoad, GZExtLoad>(MI) && cast<GAnyLoad>(MI).getMemSize() == 2;
}

void MorelloInstructionSelector::extendWord(Register Dst, Register Src,
                                            bool UpperIsZero) {
  if (UpperIsZero) {
    emit(SUBREG_TO_REG, {Dst, 0, Src, sub_32});
    return;
  }
  Register Rest = MRI->createVirtualRegister(&GPR64zRegClass);
  emit(IMPLICIT_DEF, {Rest});
  emit(INSERT_SUBREG, {Dst, Rest, Src, sub_32});
}

void MorelloInstructionSelector::selectExtension(MachineInstr &MI) {
  auto [Dst, Src] = MI.getFirst2Regs();
  unsigned Bits = getBits(Src);
  bool Grows = Bits <= 32 && getBits(Dst) > 32;
  if (MI.getOpcode() == G_ANYEXT)
    return Grows ? extendWord(Dst, Src, false) : copy(Dst, Src);
  if (MI.getOpcode() == G_ZEXT && Bits == 32) {
    if (writesWord(*MRI->getVRegDef(Src)))
      extendWord(Dst, Src, true);
    else
      emit(UXTW, {Dst, Src});
    return;
  }
  if (Grows) {
    Register Word =
        std::exchange(Src, MRI->createVirtualRegister(&GPR64zRegClass));
    extendWord(Src, Word, false);
  }
  emit(MI.getOpcode() == G_ZEXT ? pick(Dst, UBFXW, UBFXX)
                                : pick(Dst, SBFXW, SBFXX),
       {Dst, Src, 0, Bits});
}

/// Selects a shift together with a mask, an extension or another shift.
bool MorelloInstructionSelector::selectBitField(MachineInstr &MI) {
  Register Dst = MI.getOperand(0).getReg(), Src = MI.getOperand(1).getReg();
  int64_t Bits = getBits(Dst);
  auto GetAmount = [&](const MachineInstr *Shift) -> int64_t {
    auto Amount = Shift ? getConstant(Shift->getOperand(2).getReg()) : 0;
    return Amount && *Amount > 0 && *Amount < Bits ? *Amount : 0;
  };
  auto GetWidth = [&](const MachineInstr *And) -> int64_t {
    auto Mask = And ? getConstant(And->getOperand(2).getReg()) : 0;
    return Mask && *Mask > 0 && isMask_64(*Mask) ? countr_one(uint64_t(*Mask))
                                                 : 0;
  };
  auto Emit = [&](bool Signed, bool Insert, Register From, int64_t Lsb,
                  int64_t Width) {
    static constexpr unsigned Opcodes[2][2][2] = {
        {{UBFXW, UBFXX}, {UBFIZW, UBFIZX}}, {{SBFXW, SBFXX}, {SBFIZW, SBFIZX}}};
    emit(Opcodes[Signed][Insert][Bits == 64],
         {Dst, From, Lsb, std::min(Width, Bits - Lsb)});
    return true;
  };
  MachineInstr &Inner = *getDefIgnoringCopies(Src, *MRI);
  unsigned InnerOpcode = Inner.getOpcode();
  auto InnerSrc = [&] { return Inner.getOperand(1).getReg(); };
  bool InnerShiftsRight = InnerOpcode == G_LSHR || InnerOpcode == G_ASHR;

  switch (MI.getOpcode()) {
  case G_SEXT_INREG:
  case G_AND: {
    bool Signed = MI.getOpcode() == G_SEXT_INREG;
    int64_t Width = Signed ? MI.getOperand(2).getImm() : GetWidth(&MI);
    int64_t Lsb = InnerShiftsRight ? GetAmount(&Inner) : 0;
    if (Width && Lsb && Lsb + Width <= Bits)
      return Emit(Signed, false, InnerSrc(), Lsb, Width);
    // CSET has cleared the other bits.
    if (!Signed && Width && InnerOpcode == G_ANYEXT && Bits == 64 &&
        getBits(InnerSrc()) == 32 &&
        isa<GAnyCmp>(MRI->getVRegDef(InnerSrc()))) {
      extendWord(Dst, InnerSrc(), true);
      return true;
    }
    return Signed && Emit(true, false, Src, 0, Width);
  }
  case G_SHL: {
    int64_t Lsb = GetAmount(&MI);
    if (!Lsb)
      return false;
    if (int64_t Width = InnerOpcode == G_AND ? GetWidth(&Inner) : 0)
      return Emit(false, true, InnerSrc(), Lsb, Width);
    if ((InnerOpcode != G_ZEXT && InnerOpcode != G_SEXT) ||
        getBits(InnerSrc()) != 32)
      return false;
    Register Wide = MRI->createVirtualRegister(&GPR64zRegClass);
    extendWord(Wide, InnerSrc(), false);
    return Emit(InnerOpcode == G_SEXT, true, Wide, Lsb, 32);
  }
  default: {
    int64_t Right = GetAmount(&MI);
    if (MI.getOpcode() == G_LSHR && InnerOpcode == G_BSWAP && Bits == 32 &&
        Right == 16 && loadsHalfword(*MRI->getVRegDef(InnerSrc()))) {
      emit(REV16, {Dst, InnerSrc()});
      return true;
    }
    int64_t Left = InnerOpcode == G_SHL ? GetAmount(&Inner) : 0;
    return Left && Right &&
           Emit(MI.getOpcode() == G_ASHR, Left > Right, InnerSrc(),
                std::abs(Right - Left), Bits - std::max(Left, Right));
  }
  }
}
