// SPDX-License-Identifier: BSD-2-Clause

#include "Target/Subtarget.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

#define GET_REGINFO_TARGET_DESC
#include "Target/GenRegisterInfo.inc"

using namespace llvm;

const MCPhysReg *
MorelloRegisterInfo::getCalleeSavedRegs(const MachineFunction *) const {
  return CSR_SaveList;
}

const uint32_t *
MorelloRegisterInfo::getCallPreservedMask(const MachineFunction &,
                                          CallingConv::ID) const {
  return CSR_RegMask;
}

BitVector
MorelloRegisterInfo::getReservedRegs(const MachineFunction &MF) const {
  BitVector Reserved(getNumRegs());
  markSuperRegs(Reserved, Morello::WSP);
  markSuperRegs(Reserved, Morello::WZR);
  if (getFrameLowering(MF)->hasFP(MF))
    markSuperRegs(Reserved, Morello::W29);
  return Reserved;
}

Register
MorelloRegisterInfo::getFrameRegister(const MachineFunction &MF) const {
  return getFrameLowering(MF)->hasFP(MF) ? Morello::C29 : Morello::CSP;
}

bool MorelloRegisterInfo::useFPForScavengingIndex(
    const MachineFunction &MF) const {
  return MF.getFrameInfo().hasVarSizedObjects();
}

// Wherever a frame index stands, the next operand is an offset from it.
bool MorelloRegisterInfo::eliminateFrameIndex(MachineBasicBlock::iterator MI,
                                              int, unsigned OpNo,
                                              RegScavenger *) const {
  MachineBasicBlock &MBB = *MI->getParent();
  MachineFunction &MF = *MBB.getParent();
  const MorelloInstrInfo &TII = *getSubtarget(MF).getInstrInfo();
  const DebugLoc &DL = MI->getDebugLoc();
  MachineOperand &Slot = MI->getOperand(OpNo);
  MachineOperand &Displacement = MI->getOperand(OpNo + 1);

  Register Base;
  int64_t Offset = getFrameLowering(MF)
                       ->getFrameIndexReference(MF, Slot.getIndex(), Base)
                       .getFixed() +
                   Displacement.getImm();

  unsigned Size = Morello::getAccessSize(MI->getDesc());
  if (!Size) {
    Register Dst = MI->getOperand(0).getReg();
    TII.addOffset(MBB, MI, DL, Dst, Base, Offset);
    if (MI->getOpcode() == Morello::LOCAL)
      BuildMI(MBB, MI, DL, TII.get(Morello::SCBNDSi), Dst)
          .addReg(Dst)
          .add(MI->getOperand(3));
    MI->eraseFromParent();
    return true;
  }

  if (!Morello::isAccessOffset(Offset, Size)) {
    int64_t Low = Offset > 0 && Offset % Size == 0 ? Offset & 0xfff : 0;
    Register Near =
        MF.getRegInfo().createVirtualRegister(&Morello::CapRegClass);
    TII.addOffset(MBB, MI, DL, Near, Base, Offset - Low);
    Base = Near;
    Offset = Low;
  }
  Slot.ChangeToRegister(Base, /*isDef=*/false);
  Displacement.setImm(Offset);
  return false;
}
