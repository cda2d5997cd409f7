// SPDX-License-Identifier: BSD-2-Clause
// Chooses between general and floating-point registers. Generic instructions do
// not say which values are floats, so those that only move a value go by what
// makes and uses it.

#include "Target/RegisterBankInfo.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

#define GET_TARGET_REGBANK_IMPL
#include "Target/GenRegisterBank.inc"

using namespace llvm;
using namespace llvm::Morello;

namespace {

enum Kind { General, Float, Either };

/// What an instruction needs of one of its operands.
Kind getKind(const MachineOperand &Op) {
  const MachineInstr &MI = *Op.getParent();
  unsigned Index = Op.getOperandNo();
  switch (MI.getOpcode()) {
  case G_SITOFP:
  case G_UITOFP:
  case G_MERGE_VALUES:
    return Op.isDef() ? Float : General;
  case G_FPTOSI:
  case G_FPTOUI:
  case G_FCMP:
  case G_UNMERGE_VALUES:
    return Op.isDef() ? General : Float;
  case G_LOAD:
  case G_STORE: {
    const MachineMemOperand &MMO = **MI.memoperands_begin();
    LLT Ty = MI.getMF()->getRegInfo().getType(Op.getReg());
    return Index == 0 && !MMO.isAtomic() && MMO.getMemoryType() == Ty ? Either
                                                                      : General;
  }
  case G_SELECT:
    return Index == 1 ? General : Either;
  case COPY:
  case G_PHI:
  case G_FREEZE:
  case G_IMPLICIT_DEF:
  case G_CONSTANT_FOLD_BARRIER:
    return Either;
  case G_FCONSTANT:
    return Float;
  default:
    return isPreISelGenericFloatingPointOpcode(MI.getOpcode()) ? Float
                                                               : General;
  }
}

class MorelloRegisterBankInfo final : public MorelloGenRegisterBankInfo {
public:
  const RegisterBank &getRegBankFromRegClass(const TargetRegisterClass &RC,
                                             LLT) const override {
    return FPRBank.covers(RC) ? FPRBank : GPRBank;
  }

  const InstructionMapping &
  getInstrMapping(const MachineInstr &MI) const override {
    const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
    const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
    // A copy may cross banks, so each end keeps what it has.
    unsigned Count = MI.isCopy() ? 1 : MI.getNumOperands();
    SmallVector<const ValueMapping *, 4> Mappings(Count);
    std::optional<Kind> Moved;
    for (unsigned Index = 0; Index != Count; ++Index) {
      const MachineOperand &Op = MI.getOperand(Index);
      if (!Op.isReg() || !Op.getReg())
        continue;
      Kind K = getKind(Op);
      if (K == Either && !Moved)
        Moved = chooseKind(MI, MRI);
      Mappings[Index] = &getValueMapping(
          0, getSizeInBits(Op.getReg(), MRI, TRI),
          (K == Either ? *Moved : K) == Float ? FPRBank : GPRBank);
    }
    return getInstructionMapping(DefaultMappingID, /*Cost=*/1,
                                 getOperandsMapping(Mappings), Count);
  }

private:
  Kind getAssigned(Register Reg, const MachineRegisterInfo &MRI) const {
    const RegisterBank *Bank =
        getRegBank(Reg, MRI, *MRI.getTargetRegisterInfo());
    return !Bank ? Either : Bank == &FPRBank ? Float : General;
  }

  Kind chooseKind(const MachineInstr &MI,
                  const MachineRegisterInfo &MRI) const {
    Register Value = MI.getOperand(0).getReg();
    Kind K = getAssigned(Value, MRI);
    if (K == Either && MI.isCopy())
      K = getAssigned(MI.getOperand(1).getReg(), MRI);
    if (K != Either)
      return K;
    LLT Ty = MRI.getType(Value);
    if (Ty != s32 && Ty != s64)
      return Ty == s128 ? Float : General;
    return touchesFloat(Value, MRI) ? Float : General;
  }

  /// Searches a few of the instructions that \p Start flows through.
  bool touchesFloat(Register Start, const MachineRegisterInfo &MRI) const {
    SmallSetVector<Register, 8> Web;
    Web.insert(Start);
    unsigned Budget = 24;
    for (unsigned Next = 0; Next != Web.size(); ++Next) {
      Kind Assigned = getAssigned(Web[Next], MRI);
      if (Assigned == Float)
        return true;
      if (Assigned == General)
        continue;
      for (const MachineOperand &Op : MRI.reg_nodbg_operands(Web[Next])) {
        Kind K = getKind(Op);
        if (K == Float || !Budget--)
          return K == Float;
        if (K == Either)
          for (const MachineOperand &Other : Op.getParent()->operands())
            if (Other.isReg() && getKind(Other) == Either)
              Web.insert(Other.getReg());
      }
    }
    return false;
  }
};

} // namespace

std::unique_ptr<RegisterBankInfo> Morello::createRegisterBankInfo() {
  return std::make_unique<MorelloRegisterBankInfo>();
}
