// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_TARGET_REGISTERINFO_H
#define MORELLO_TARGET_REGISTERINFO_H

#include "Target/Operands.h"

#define GET_REGINFO_HEADER
#include "Target/GenRegisterInfo.inc"

namespace llvm {

class MorelloRegisterInfo final : public MorelloGenRegisterInfo {
public:
  MorelloRegisterInfo() : MorelloGenRegisterInfo(Morello::C30) {}

  const MCPhysReg *getCalleeSavedRegs(const MachineFunction *) const override;
  const uint32_t *getCallPreservedMask(const MachineFunction &,
                                       CallingConv::ID) const override;
  BitVector getReservedRegs(const MachineFunction &MF) const override;
  Register getFrameRegister(const MachineFunction &MF) const override;
  bool eliminateFrameIndex(MachineBasicBlock::iterator MI, int SPAdj,
                           unsigned OpNo, RegScavenger *) const override;

  bool requiresRegisterScavenging(const MachineFunction &) const override {
    return true;
  }
  bool requiresFrameIndexScavenging(const MachineFunction &) const override {
    return true;
  }
  bool useFPForScavengingIndex(const MachineFunction &MF) const override;
};

} // namespace llvm

#endif
