// SPDX-License-Identifier: BSD-2-Clause
// The parts of the target. There is one processor, so there is one of each.

#ifndef MORELLO_TARGET_SUBTARGET_H
#define MORELLO_TARGET_SUBTARGET_H

#include "Target/FrameLowering.h"
#include "Target/InstrInfo.h"
#include "Target/RegisterInfo.h"

#include "llvm/CodeGen/GlobalISel/CallLowering.h"
#include "llvm/CodeGen/GlobalISel/InlineAsmLowering.h"
#include "llvm/CodeGen/GlobalISel/InstructionSelector.h"
#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace llvm {

class MorelloSubtarget;

namespace Morello {

inline constexpr LLT s1 = LLT::scalar(1), s16 = LLT::scalar(16),
                     s32 = LLT::scalar(32), s64 = LLT::scalar(64),
                     s128 = LLT::scalar(128), p0 = LLT::pointer(0, 128);

std::unique_ptr<TargetLowering> createLowering(const TargetMachine &TM,
                                               const TargetRegisterInfo &TRI);
std::unique_ptr<CallLowering> createCallLowering(const TargetLowering &TLI);
std::unique_ptr<InlineAsmLowering>
createInlineAsmLowering(const TargetLowering &TLI);
std::unique_ptr<LegalizerInfo> createLegalizerInfo();
std::unique_ptr<RegisterBankInfo> createRegisterBankInfo();
std::unique_ptr<InstructionSelector>
createInstructionSelector(const MorelloSubtarget &STI);

} // namespace Morello

class MorelloSubtarget final : public TargetSubtargetInfo {
public:
  explicit MorelloSubtarget(const TargetMachine &TM);

  const MorelloInstrInfo *getInstrInfo() const override { return &TII; }
  const MorelloRegisterInfo *getRegisterInfo() const override { return &TRI; }
  const MorelloFrameLowering *getFrameLowering() const override {
    return &Frames;
  }
  const TargetLowering *getTargetLowering() const override { return &*TLI; }
  const CallLowering *getCallLowering() const override { return &*Calls; }
  const InlineAsmLowering *getInlineAsmLowering() const override {
    return &*InlineAsms;
  }
  const LegalizerInfo *getLegalizerInfo() const override { return &*Legality; }
  const RegisterBankInfo *getRegBankInfo() const override { return &*Banks; }
  InstructionSelector *getInstructionSelector() const override {
    return &*Selector;
  }

private:
  MorelloInstrInfo TII;
  MorelloRegisterInfo TRI;
  MorelloFrameLowering Frames;
  std::unique_ptr<TargetLowering> TLI;
  std::unique_ptr<CallLowering> Calls;
  std::unique_ptr<InlineAsmLowering> InlineAsms;
  std::unique_ptr<LegalizerInfo> Legality;
  std::unique_ptr<RegisterBankInfo> Banks;
  std::unique_ptr<InstructionSelector> Selector;
};

inline const MorelloSubtarget &getSubtarget(const MachineFunction &MF) {
  return MF.getSubtarget<MorelloSubtarget>();
}

} // namespace llvm

#endif
