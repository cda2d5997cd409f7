// SPDX-License-Identifier: BSD-2-Clause
// Selects what makes, moves and inspects capabilities.

#include "Target/Selector.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/IR/GlobalVariable.h"

using namespace llvm;
using namespace llvm::Morello;

/// Looks through the shift and the extension that an instruction can do itself.
MorelloInstructionSelector::Index MorelloInstructionSelector::matchIndex(
    Register Reg, function_ref<bool(uint64_t)> AllowsShift) {
  int64_t Shift = 0;
  MachineInstr *Def = getDefIgnoringCopies(Reg, *MRI);
  if (Def->getOpcode() == G_SHL || Def->getOpcode() == G_MUL) {
    uint64_t Amount = getConstant(Def->getOperand(2).getReg()).value_or(-1);
    if (Def->getOpcode() == G_MUL)
      Amount = isPowerOf2_64(Amount) ? Log2_64(Amount) : -1;
    if (AllowsShift(Amount)) {
      Shift = Amount;
      Reg = Def->getOperand(1).getReg();
      Def = getDefIgnoringCopies(Reg, *MRI);
    }
  }

  unsigned Opcode = Def->getOpcode();
  bool FromWord = false;
  if (Opcode == G_SEXT || Opcode == G_ZEXT)
    FromWord = getBits(Def->getOperand(1).getReg()) == 32;
  else if (Opcode == G_SEXT_INREG)
    FromWord = Def->getOperand(2).getImm() == 32;
  else if (Opcode == G_AND)
    FromWord = getConstant(Def->getOperand(2).getReg()) == 0xffffffff;
  if (!FromWord)
    return {Reg, LSL | Shift};
  return {narrow(Def->getOperand(1).getReg(), 32),
          (Opcode == G_ZEXT || Opcode == G_AND ? UXTW32 : SXTW32) | Shift};
}

void MorelloInstructionSelector::selectUntagged(Register Dst,
                                                Register Address) {
  if (std::optional<int64_t> Constant = getConstant(Address))
    selectConstant(Dst, *Constant);
  else
    emit(INTTOCAP, {Dst, Address});
}

void MorelloInstructionSelector::selectPointerAdd(Register Dst, Register Base,
                                                  Register Offset) {
  std::optional<int64_t> Constant = getConstant(Offset);
  if (getConstant(Base) == 0) {
    selectUntagged(Dst, Offset);
  } else if (Constant && isArithImmediate(*Constant)) {
    MachineInstr *Slot = getDef(Base, G_FRAME_INDEX);
    emit(ADDCri, {Dst, Slot ? Slot->getOperand(1) : Operand(Base), *Constant});
  } else {
    Index I = matchIndex(Offset, [](uint64_t Shift) { return Shift <= 4; });
    emit(I.isWord() ? ADDCrw : ADDCrx, {Dst, Base, I.Reg, I.Extension});
  }
}

void MorelloInstructionSelector::selectCapabilityOp(MachineInstr &MI) {
  Register Dst = MI.getOperand(0).getReg();
  unsigned Opcode = MI.getOperand(1).getImm();
  if (!TII.get(Opcode).getNumDefs())
    return selectBoolean(Dst);

  SmallVector<Operand, 3> Operands{Dst};
  append_range(Operands, drop_begin(MI.operands(), 2));
  if (Opcode == SCVALUE && getConstant(Operands[1].getReg()) == 0)
    return selectUntagged(Dst, Operands[2].getReg());
  // A length that is short enough for an immediate is always exact.
  if (Opcode == SCBNDS || Opcode == SCBNDSE) {
    int64_t Length = getConstant(Operands[2].getReg()).value_or(-1);
    if (isLengthImmediate(Length)) {
      if (MachineInstr *Slot = getDef(Operands[1].getReg(), G_FRAME_INDEX))
        emit(LOCAL, {Dst, Slot->getOperand(1), 0, Length});
      else
        emit(SCBNDSi, {Dst, Operands[1], Length});
      return;
    }
  }
  emit(Opcode, Operands);
}

void MorelloInstructionSelector::selectGlobal(Register Dst,
                                              const GlobalValue &GV) {
  Operand Symbol = MachineOperand::CreateGA(&GV, 0);
  if (!GV.isThreadLocal()) {
    emit(GLOBAL, {Dst, Symbol});
    return;
  }
  Register Offset = MRI->createVirtualRegister(&GPR64RegClass);
  Register Size = MRI->createVirtualRegister(&GPR64RegClass);
  emit(LDRXpair, {Offset, Size, make(TLSENTRY, {Symbol}), 0})
      .addMemOperand(MF->getMachineMemOperand(
          MachinePointerInfo::getGOT(*MF),
          MachineMemOperand::MOLoad | MachineMemOperand::MOInvariant |
              MachineMemOperand::MODereferenceable,
          16, Align(16)));
  Register Start = make(ADDCrx, {make(GETTP), Offset, LSL});
  const auto *Variable = dyn_cast<GlobalVariable>(GV.getAliaseeObject());
  if (Variable && Variable->isConstant()) {
    constexpr int64_t StorePermissions = 1 << 16 | 1 << 13 | 1 << 12;
    Start = make(CLRPERM, {Start, make(MOVXimm, {StorePermissions})});
  }
  emit(SCBNDS, {Dst, Start, Size});
}

bool MorelloInstructionSelector::selectIntrinsic(GIntrinsic &MI) {
  Intrinsic::ID ID = MI.getIntrinsicID();
  if (ID == Intrinsic::threadlocal_address) {
    copy(MI.getReg(0), MI.getReg(2));
    return true;
  }
  if (ID == Intrinsic::thread_pointer) {
    emit(GETTP, {MI.getReg(0)});
    return true;
  }
  if (ID != Intrinsic::returnaddress && ID != Intrinsic::frameaddress)
    return false;

  int64_t Depth = MI.getOperand(2).getImm();
  MachineFrameInfo &MFI = MF->getFrameInfo();
  if (ID == Intrinsic::returnaddress && !Depth) {
    MFI.setReturnAddressIsTaken(true);
    copy(MI.getReg(0),
         getFunctionLiveInPhysReg(*MF, TII, C30, CapRegClass, DebugLoc()));
    return true;
  }
  MFI.setFrameAddressIsTaken(true);
  Register Value = C29;
  while (Depth--)
    Value = make(LDRC, {Value, 0});
  copy(MI.getReg(0),
       ID == Intrinsic::returnaddress ? make(LDRC, {Value, 16}) : Value);
  return true;
}
