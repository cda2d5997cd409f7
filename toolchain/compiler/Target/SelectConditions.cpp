// SPDX-License-Identifier: BSD-2-Clause
// Selects what sets and reads the flags. Whatever needs a boolean repeats the
// comparison that made it, so that the flags never live across another generic
// instruction. LLVM then removes the repeats that it can.

#include "Target/Selector.h"

using namespace llvm;
using namespace llvm::Morello;

static Condition getCondition(CmpInst::Predicate Pred) {
  switch (Pred) {
  case CmpInst::ICMP_EQ:
  case CmpInst::FCMP_OEQ:
    return EQ;
  case CmpInst::ICMP_UGT:
    return HI;
  case CmpInst::ICMP_UGE:
    return HS;
  case CmpInst::ICMP_SGT:
  case CmpInst::FCMP_OGT:
    return GT;
  case CmpInst::ICMP_SGE:
  case CmpInst::FCMP_OGE:
    return GE;
  case CmpInst::FCMP_OLT:
    return MI;
  case CmpInst::FCMP_OLE:
    return LS;
  case CmpInst::FCMP_ORD:
    return VC;
  default: // The legalizer has split FCMP_ONE and FCMP_UEQ.
    return invert(getCondition(CmpInst::getInversePredicate(Pred)));
  }
}

Condition MorelloInstructionSelector::emitCompare(CmpInst::Predicate Pred,
                                                  Register L, Register R) {
  if (getConstant(L)) {
    std::swap(L, R);
    Pred = CmpInst::getSwappedPredicate(Pred);
  }
  std::optional<int64_t> Constant = getConstant(R);
  MachineInstr *And = getDef(L, G_AND);
  if (And && Constant == 0 && CmpInst::isEquality(Pred)) {
    auto [_, Value, Mask] = And->getFirst3Regs();
    std::optional<int64_t> Bits = getConstant(Mask);
    if (Bits && isLogicalImmediate(*Bits, getBits(L)))
      emit(pick(L, TSTWri, TSTXri), {Value, *Bits});
    else
      emit(pick(L, TSTWrr, TSTXrr), {Value, Mask});
  } else if (Constant && isArithImmediate(*Constant)) {
    emit(pick(L, CMPWri, CMPXri), {narrow(L, 64), *Constant});
  } else {
    emit(pick(L, CMPWrr, CMPXrr), {narrow(L, 64), narrow(R, 64)});
  }
  return getCondition(Pred);
}

Condition MorelloInstructionSelector::emitFloatCompare(GFCmp &MI) {
  Register L = MI.getLHSReg(), R = MI.getRHSReg();
  const ConstantFP *Constant = getConstantFPVRegVal(R, *MRI);
  if (Constant && Constant->isZero())
    emit(pick(L, FCMPSzero, FCMPDzero), {L});
  else
    emit(pick(L, FCMPS, FCMPD), {L, R});
  return getCondition(MI.getCond());
}

/// Sets C to the carry into an addition, or to no borrow for a subtraction.
void MorelloInstructionSelector::emitCarryIn(GAddSubCarryInOut &MI) {
  Register Carry = MI.getCarryInReg();
  MachineInstr *Low = getDef(Carry, MI.isAdd() ? G_UADDO : G_USUBO);
  if (Low &&
      Low->getOperand(1).getReg() == getSrcRegIgnoringCopies(Carry, *MRI))
    emitOverflowTest(cast<GAddSubCarryOut>(*Low));
  else if (MI.isAdd())
    emit(CMPWri, {Carry, 1});
  else
    emit(CMPWrr, {Register(WZR), Carry});
}

Condition MorelloInstructionSelector::emitOverflowTest(GAddSubCarryOut &MI) {
  Register L = MI.getLHSReg(), R = MI.getRHSReg();
  if (auto *Chained = dyn_cast<GAddSubCarryInOut>(&MI)) {
    emitCarryIn(*Chained);
    make(MI.isAdd() ? pick(L, ADCSW, ADCSX) : pick(L, SBCSW, SBCSX), {L, R});
  } else {
    emit(MI.isAdd() ? pick(L, CMNWrr, CMNXrr) : pick(L, CMPWrr, CMPXrr),
         {L, R});
  }
  return MI.isSigned() ? VS : MI.isAdd() ? HS : LO;
}

/// Repeats the comparison that defines \p Boolean, if one does.
std::optional<Condition>
MorelloInstructionSelector::emitProducer(Register Boolean) {
  auto [Def, Reg] = *getDefSrcRegIgnoringCopies(Boolean, *MRI);
  if (auto *Compare = dyn_cast<GICmp>(Def))
    return emitCompare(Compare->getCond(), Compare->getLHSReg(),
                       Compare->getRHSReg());
  if (auto *Compare = dyn_cast<GFCmp>(Def))
    return emitFloatCompare(*Compare);
  if (auto *Carry = dyn_cast<GAddSubCarryOut>(Def))
    if (Reg == Carry->getCarryOutReg())
      return emitOverflowTest(*Carry);

  unsigned Opcode = Def->getOpcode();
  if (Opcode == G_CAPABILITY_OP) {
    unsigned Check = Def->getOperand(1).getImm();
    emit(Check, {Def->getOperand(2), Def->getOperand(3)});
    return Check == CHKEQ ? EQ : MI;
  }
  if (Opcode == G_FREEZE)
    return emitProducer(Def->getOperand(1).getReg());
  if (Opcode != G_AND && Opcode != G_XOR)
    return std::nullopt;

  // Only bit 0 matters from here on.
  int64_t Mask = getConstant(Def->getOperand(2).getReg()).value_or(0);
  std::optional<Condition> CC =
      Mask & 1 ? emitProducer(Def->getOperand(1).getReg()) : std::nullopt;
  return CC && Opcode == G_XOR ? invert(*CC) : CC;
}

Condition MorelloInstructionSelector::emitTest(Register Boolean) {
  if (std::optional<Condition> CC = emitProducer(Boolean))
    return *CC;
  MachineInstr *And = getDef(Boolean, G_AND);
  if (And && getConstant(And->getOperand(2).getReg()) == 1)
    Boolean = And->getOperand(1).getReg();
  emit(TSTWri, {Boolean, 1});
  return NE;
}

void MorelloInstructionSelector::selectBoolean(Register Dst) {
  Condition CC = emitTest(Dst);
  emit(CSET, {Dst, CC});
}

void MorelloInstructionSelector::selectCarry(GAddSubCarryOut &MI) {
  Register Dst = MI.getDstReg(), L = MI.getLHSReg(), R = MI.getRHSReg();
  if (!MRI->use_nodbg_empty(MI.getCarryOutReg()))
    selectBoolean(MI.getCarryOutReg());
  else
    MRI->markUsesInDebugValueAsUndef(MI.getCarryOutReg());

  if (auto *Chained = dyn_cast<GAddSubCarryInOut>(&MI)) {
    emitCarryIn(*Chained);
    emit(MI.isAdd() ? pick(L, ADCW, ADCX) : pick(L, SBCW, SBCX), {Dst, L, R});
  } else {
    emit(MI.isAdd() ? pick(L, ADDWrr, ADDXrr) : pick(L, SUBWrr, SUBXrr),
         {Dst, L, R});
  }
}

void MorelloInstructionSelector::selectSelect(GSelect &MI) {
  Register Dst = MI.getReg(0), True = MI.getTrueReg(), False = MI.getFalseReg();
  Condition CC = emitTest(MI.getCondReg());
  if (isFloat(Dst) || getBits(Dst) == 128) {
    emit(isFloat(Dst) ? pick(Dst, FCSELS, FCSELD) : CSELC,
         {Dst, True, False, CC});
    return;
  }

  // The instruction can add one to its second operand, invert it or negate it.
  auto Match = [&](Register Value) -> std::pair<unsigned, Register> {
    Register Zero = pick(Dst, WZR, XZR);
    MachineInstr &Def = *MRI->getVRegDef(Value);
    auto Is = [&](unsigned Opcode, unsigned N, int64_t Constant) {
      return Def.getOpcode() == Opcode && MRI->hasOneNonDBGUse(Value) &&
             getConstant(Def.getOperand(N).getReg()) == Constant;
    };
    if (getConstant(Value) == 1)
      return {pick(Dst, CSINCW, CSINCX), Zero};
    if (getConstant(Value) == -1)
      return {pick(Dst, CSINVW, CSINVX), Zero};
    if (Is(G_ADD, 2, 1))
      return {pick(Dst, CSINCW, CSINCX), Def.getOperand(1).getReg()};
    if (Is(G_XOR, 2, -1))
      return {pick(Dst, CSINVW, CSINVX), Def.getOperand(1).getReg()};
    if (Is(G_SUB, 1, 0))
      return {pick(Dst, CSNEGW, CSNEGX), Def.getOperand(2).getReg()};
    return {pick(Dst, CSELW, CSELX), Value};
  };
  if (Match(False).second == False && Match(True).second != True) {
    std::swap(True, False);
    CC = invert(CC);
  }
  auto [Opcode, Second] = Match(False);
  emit(Opcode, {Dst, True, Second, CC});
}

void MorelloInstructionSelector::selectBranch(Register Boolean,
                                              const MachineOperand &Target) {
  auto BranchOnBit = [&](Condition CC, Register Value, int64_t Bit) {
    if (MachineInstr *Extension = getDef(Value, G_SEXT_INREG)) {
      Value = Extension->getOperand(1).getReg();
      Bit = std::min(Bit, Extension->getOperand(2).getImm() - 1);
    }
    emit(pick(Value, TBW, TBX), {CC, narrow(Value, 64), Bit, Target});
  };
  auto BranchOnZero = [&](Condition CC, Register Value) {
    if (MachineInstr *And = getDef(Value, G_AND)) {
      uint64_t Mask = getConstant(And->getOperand(2).getReg()).value_or(0) &
                      maskTrailingOnes<uint64_t>(getBits(Value));
      if (isPowerOf2_64(Mask))
        return BranchOnBit(CC, And->getOperand(1).getReg(), Log2_64(Mask));
    }
    emit(pick(Value, CBW, CBX), {CC, narrow(Value, 64), Target});
  };

  if (auto *Compare = getOpcodeDef<GICmp>(Boolean, *MRI)) {
    CmpInst::Predicate Pred = Compare->getCond();
    Register L = Compare->getLHSReg();
    std::optional<int64_t> R = getConstant(Compare->getRHSReg());
    int64_t Sign = pick(L, 31, 63);
    if (R == 0 && CmpInst::isEquality(Pred))
      return BranchOnZero(getCondition(Pred), L);
    if ((R == 0 && Pred == CmpInst::ICMP_SLT) ||
        (R == -1 && Pred == CmpInst::ICMP_SLE))
      return BranchOnBit(NE, L, Sign);
    if ((R == 0 && Pred == CmpInst::ICMP_SGE) ||
        (R == -1 && Pred == CmpInst::ICMP_SGT))
      return BranchOnBit(EQ, L, Sign);
  }
  if (std::optional<Condition> CC = emitProducer(Boolean))
    emit(Bcc, {*CC, Target});
  else
    BranchOnZero(NE, Boolean);
}
