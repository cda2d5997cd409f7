// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_TARGET_FRAMELOWERING_H
#define MORELLO_TARGET_FRAMELOWERING_H

#include "llvm/CodeGen/TargetFrameLowering.h"

namespace llvm {

class MorelloFrameLowering final : public TargetFrameLowering {
public:
  MorelloFrameLowering()
      : TargetFrameLowering(StackGrowsDown, Align(16), 0, Align(16),
                            /*StackReal=*/false) {}

  bool hasFP(const MachineFunction &MF) const override;
  bool hasReservedCallFrame(const MachineFunction &MF) const override;
  bool enableShrinkWrapping(const MachineFunction &) const override {
    return true;
  }

  void determineCalleeSaves(MachineFunction &MF, BitVector &Saved,
                            RegScavenger *RS) const override;
  bool
  assignCalleeSavedSpillSlots(MachineFunction &MF, const TargetRegisterInfo *,
                              std::vector<CalleeSavedInfo> &CSI) const override;
  StackOffset getFrameIndexReference(const MachineFunction &MF, int Slot,
                                     Register &Base) const override;

  void emitPrologue(MachineFunction &MF, MachineBasicBlock &MBB) const override;
  void emitEpilogue(MachineFunction &MF, MachineBasicBlock &MBB) const override;
  void resetCFIToInitialState(MachineBasicBlock &MBB) const override;
  MachineBasicBlock::iterator
  eliminateCallFramePseudoInstr(MachineFunction &MF, MachineBasicBlock &MBB,
                                MachineBasicBlock::iterator MI) const override;

  // The prologue and the epilogue do these, as they move CSP.
  bool spillCalleeSavedRegisters(MachineBasicBlock &,
                                 MachineBasicBlock::iterator,
                                 ArrayRef<CalleeSavedInfo>,
                                 const TargetRegisterInfo *) const override {
    return true;
  }
  bool restoreCalleeSavedRegisters(MachineBasicBlock &,
                                   MachineBasicBlock::iterator,
                                   MutableArrayRef<CalleeSavedInfo>,
                                   const TargetRegisterInfo *) const override {
    return true;
  }
};

} // namespace llvm

#endif
