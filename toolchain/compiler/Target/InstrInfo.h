// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_TARGET_INSTRINFO_H
#define MORELLO_TARGET_INSTRINFO_H

#include "Target/Operands.h"

#include "llvm/CodeGen/TargetInstrInfo.h"

#define GET_INSTRINFO_HEADER
#include "Target/GenInstrInfo.inc"

namespace llvm {

namespace Morello {

/// The bytes that a plain load or store moves for each register, or zero.
inline unsigned getAccessSize(const MCInstrDesc &Desc) {
  return Desc.TSFlags & 31;
}

/// In the order of the columns of getAddressForm in InstrMemory.td.
enum class Form { IndexX, IndexW, Pre, Post, Pair, PairPre, PairPost };

/// Another form of a load or store that has an offset, or -1.
int getForm(unsigned Opcode, Form Wanted);

/// The load or store of a whole register of the class.
unsigned getAccessOpcode(const TargetRegisterClass &RC, bool IsLoad);

} // namespace Morello

class MorelloInstrInfo final : public MorelloGenInstrInfo {
public:
  MorelloInstrInfo();

  /// Dst = Src + Offset, on capabilities, with no other register.
  void addOffset(MachineBasicBlock &MBB, MachineBasicBlock::iterator I,
                 const DebugLoc &DL, Register Dst, Register Src, int64_t Offset,
                 MachineInstr::MIFlag Flag = MachineInstr::NoFlags) const;

  void copyPhysReg(MachineBasicBlock &MBB, MachineBasicBlock::iterator I,
                   const DebugLoc &DL, MCRegister Dst, MCRegister Src,
                   bool KillSrc) const override;
  void storeRegToStackSlot(MachineBasicBlock &MBB,
                           MachineBasicBlock::iterator I, Register Src,
                           bool IsKill, int Slot, const TargetRegisterClass *RC,
                           const TargetRegisterInfo *, Register) const override;
  void loadRegFromStackSlot(MachineBasicBlock &MBB,
                            MachineBasicBlock::iterator I, Register Dst,
                            int Slot, const TargetRegisterClass *RC,
                            const TargetRegisterInfo *,
                            Register) const override;
  Register isLoadFromStackSlot(const MachineInstr &MI,
                               int &Slot) const override;
  Register isStoreToStackSlot(const MachineInstr &MI, int &Slot) const override;
  using TargetInstrInfo::foldMemoryOperandImpl;
  MachineInstr *foldMemoryOperandImpl(MachineFunction &MF, MachineInstr &MI,
                                      ArrayRef<unsigned>,
                                      MachineBasicBlock::iterator, int,
                                      LiveIntervals *,
                                      VirtRegMap *) const override;
  bool expandPostRAPseudo(MachineInstr &MI) const override;
  unsigned getInstSizeInBytes(const MachineInstr &MI) const override;

  // Branches.cpp
  bool analyzeBranch(MachineBasicBlock &MBB, MachineBasicBlock *&Taken,
                     MachineBasicBlock *&NotTaken,
                     SmallVectorImpl<MachineOperand> &Cond,
                     bool AllowModify) const override;
  unsigned removeBranch(MachineBasicBlock &MBB, int *Bytes) const override;
  unsigned insertBranch(MachineBasicBlock &MBB, MachineBasicBlock *Taken,
                        MachineBasicBlock *NotTaken,
                        ArrayRef<MachineOperand> Cond, const DebugLoc &DL,
                        int *Bytes) const override;
  bool
  reverseBranchCondition(SmallVectorImpl<MachineOperand> &Cond) const override;
  MachineBasicBlock *getBranchDestBlock(const MachineInstr &MI) const override;
  bool isBranchOffsetInRange(unsigned Opcode, int64_t Offset) const override;

private:
  MachineInstrBuilder accessSlot(MachineBasicBlock &MBB,
                                 MachineBasicBlock::iterator I, Register Reg,
                                 unsigned State, int Slot,
                                 const TargetRegisterClass &RC) const;
};

} // namespace llvm

#endif
