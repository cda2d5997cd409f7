// SPDX-License-Identifier: BSD-2-Clause
// Moves the addition of a constant below the other uses of what it adds to. The
// old value and the new then share a register, so that `*p++` needs no copy and
// can become one instruction.

#include "Target/Passes.h"
#include "Target/Subtarget.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace llvm::Morello;

namespace {

/// The last instruction that reads the source of \p Add before its result is
/// needed, or \p Add itself.
MachineInstr &findLastReader(MachineInstr &Add) {
  auto [New, Old] = Add.getFirst2Regs();
  MachineInstr *Last = &Add;
  unsigned Steps = 0;
  for (MachineInstr &MI : instructionsWithoutDebug(
           std::next(Add.getIterator()), Add.getParent()->instr_end())) {
    if (MI.isTerminator() || MI.readsVirtualRegister(New) || ++Steps > 48)
      break;
    if (MI.readsVirtualRegister(Old))
      Last = &MI;
  }
  return *Last;
}

struct SinkIncrements final : MachineFunctionPass {
  static inline char ID;
  SinkIncrements() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Sink increments"; }

  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (skipFunction(MF.getFunction()))
      return false;
    MachineRegisterInfo &MRI = MF.getRegInfo();
    for (MachineBasicBlock &MBB : MF)
      for (MachineInstr &MI : make_early_inc_range(reverse(MBB))) {
        if (!is_contained({ADDCri, ADDXri, ADDWri}, MI.getOpcode()) ||
            !MI.getOperand(1).isReg())
          continue;
        auto [New, Old] = MI.getFirst2Regs();
        if (!Old.isVirtual() || !MRI.getVRegDef(Old)->isPHI())
          continue;
        auto End = std::next(findLastReader(MI).getIterator());
        SmallVector<MachineInstr *, 2> Moved;
        for (MachineInstr &Passed : make_range(MI.getIterator(), End))
          if (&Passed == &MI ||
              (Passed.isDebugValue() && Passed.hasDebugOperandForReg(New)))
            Moved.push_back(&Passed);
        for (MachineInstr *Next : Moved)
          MBB.splice(End, &MBB, Next);
        MRI.clearKillFlags(Old);
      }
    return true;
  }
};

} // namespace

MachineFunctionPass *Morello::createSinkIncrements() {
  return new SinkIncrements;
}
