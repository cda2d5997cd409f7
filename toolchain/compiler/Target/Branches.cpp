// SPDX-License-Identifier: BSD-2-Clause
// How LLVM's passes read and rewrite the branches that end a block. A condition
// is the branch's opcode, then all of its operands but the target.

#include "Target/InstrInfo.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"

using namespace llvm;
using namespace llvm::Morello;

static bool isDirectBranch(const MachineInstr &MI) {
  return MI.isBranch() && !MI.isIndirectBranch() && !MI.isPreISelOpcode();
}

MachineBasicBlock *
MorelloInstrInfo::getBranchDestBlock(const MachineInstr &MI) const {
  return MI.getOperand(MI.getNumExplicitOperands() - 1).getMBB();
}

bool MorelloInstrInfo::analyzeBranch(MachineBasicBlock &MBB,
                                     MachineBasicBlock *&Taken,
                                     MachineBasicBlock *&NotTaken,
                                     SmallVectorImpl<MachineOperand> &Cond,
                                     bool) const {
  SmallVector<MachineInstr *, 2> Branches;
  for (MachineInstr &MI : MBB.terminators()) {
    if (MI.isDebugInstr())
      continue;
    if (!isDirectBranch(MI))
      return true;
    Branches.push_back(&MI);
  }
  if (Branches.empty())
    return false;

  MachineInstr &First = *Branches[0];
  if (Branches.size() > 1) {
    if (Branches.size() > 2 || First.isBarrier() || !Branches[1]->isBarrier())
      return true;
    NotTaken = getBranchDestBlock(*Branches[1]);
  }
  Taken = getBranchDestBlock(First);
  if (!First.isBarrier()) {
    Cond.push_back(MachineOperand::CreateImm(First.getOpcode()));
    append_range(Cond, drop_end(First.explicit_operands()));
  }
  return false;
}

unsigned MorelloInstrInfo::removeBranch(MachineBasicBlock &MBB,
                                        int *Bytes) const {
  unsigned Count = 0;
  for (auto I = MBB.getLastNonDebugInstr();
       I != MBB.end() && isDirectBranch(*I);
       I = MBB.getLastNonDebugInstr(), ++Count)
    I->eraseFromParent();
  if (Bytes)
    *Bytes = 4 * Count;
  return Count;
}

unsigned MorelloInstrInfo::insertBranch(MachineBasicBlock &MBB,
                                        MachineBasicBlock *Taken,
                                        MachineBasicBlock *NotTaken,
                                        ArrayRef<MachineOperand> Cond,
                                        const DebugLoc &DL, int *Bytes) const {
  if (Cond.empty())
    BuildMI(&MBB, DL, get(JUMP)).addMBB(Taken);
  else
    BuildMI(&MBB, DL, get(Cond[0].getImm())).add(Cond.slice(1)).addMBB(Taken);
  if (NotTaken)
    BuildMI(&MBB, DL, get(JUMP)).addMBB(NotTaken);
  unsigned Count = NotTaken ? 2 : 1;
  if (Bytes)
    *Bytes = 4 * Count;
  return Count;
}

bool MorelloInstrInfo::reverseBranchCondition(
    SmallVectorImpl<MachineOperand> &Cond) const {
  Cond[1].setImm(invert(Condition(Cond[1].getImm())));
  return false;
}

bool MorelloInstrInfo::isBranchOffsetInRange(unsigned Opcode,
                                             int64_t Offset) const {
  if (Opcode == TBW || Opcode == TBX)
    return isInt<16>(Offset);
  // The assembler reports a function too long for B.
  return Opcode == JUMP || isInt<21>(Offset);
}
