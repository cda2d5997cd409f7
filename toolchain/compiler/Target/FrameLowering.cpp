// SPDX-License-Identifier: BSD-2-Clause
// A frame, from high addresses to low:
//
//           arguments on the stack
//           saved D8 to D15, then C19 to C28
//   C29 ->  the frame record: C29, C30
//           locals and spills
//           variable-length arrays
//   CSP ->  arguments on the stack for calls

#include "Target/Subtarget.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterScavenging.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace llvm::Morello;

namespace {

int64_t getSaveAreaSize(const MachineFrameInfo &MFI) {
  ArrayRef<CalleeSavedInfo> CSI = MFI.getCalleeSavedInfo();
  return CSI.empty() ? 0 : -MFI.getObjectOffset(CSI.front().getFrameIdx());
}

/// Writes a prologue or an epilogue. A debugger can unwind at each of its
/// steps.
class FrameBuilder {
public:
  FrameBuilder(MachineBasicBlock &MBB, MachineBasicBlock::iterator I,
               MachineInstr::MIFlag Flag)
      : MBB(MBB), I(I), Flag(Flag) {
    if (Flag == MachineInstr::FrameDestroy)
      DL = MBB.findDebugLoc(I);
  }

  void add(Register Dst, Register Src, int64_t Offset) {
    TII.addOffset(MBB, I, DL, Dst, Src, Offset, Flag);
  }

  void describe(const MCCFIInstruction &Rule) {
    if (MF.needsFrameMoves())
      emit(CFI_INSTRUCTION).addCFIIndex(MF.addFrameInst(Rule));
  }

  void describeFrame(Register Base, int64_t Offset) {
    describe(MCCFIInstruction::cfiDefCfa(nullptr, getNumber(Base), Offset));
  }

  unsigned getNumber(Register Reg) { return TRI.getDwarfRegNum(Reg, true); }

  /// Pushes or pops the save area, two registers at a time where it can.
  void transferSaves(bool IsLoad) {
    SmallVector<ArrayRef<CalleeSavedInfo>, 10> Groups;
    for (ArrayRef Rest = MFI.getCalleeSavedInfo(); !Rest.empty();) {
      bool Two = Rest.size() > 1 && &getClass(Rest[0]) == &getClass(Rest[1]);
      Groups.push_back(Rest.take_front(1 + Two));
      Rest = Rest.drop_front(1 + Two);
    }
    if (IsLoad)
      std::reverse(Groups.begin(), Groups.end());
    for (ArrayRef Group : Groups)
      transfer(Group, IsLoad);
  }

private:
  MachineBasicBlock &MBB;
  MachineBasicBlock::iterator I;
  MachineInstr::MIFlag Flag;
  DebugLoc DL;
  MachineFunction &MF = *MBB.getParent();
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  const MorelloInstrInfo &TII = *getSubtarget(MF).getInstrInfo();
  const TargetRegisterInfo &TRI = *getSubtarget(MF).getRegisterInfo();

  MachineInstrBuilder emit(unsigned Opcode) {
    return BuildMI(MBB, I, DL, TII.get(Opcode)).setMIFlag(Flag);
  }

  static const TargetRegisterClass &getClass(const CalleeSavedInfo &Save) {
    return CapRegClass.contains(Save.getReg()) ? CapRegClass : FPR64RegClass;
  }

  // The group at the bottom of the area also moves CSP.
  void transfer(ArrayRef<CalleeSavedInfo> Group, bool IsLoad) {
    int64_t Area = getSaveAreaSize(MFI);
    int64_t Offset = MFI.getObjectOffset(Group[0].getFrameIdx()) + Area;
    unsigned Opcode = getAccessOpcode(getClass(Group[0]), IsLoad);
    bool Two = Group.size() == 2;
    if (Offset == 0)
      Opcode = getForm(Opcode, IsLoad ? (Two ? Form::PairPost : Form::Post)
                                      : (Two ? Form::PairPre : Form::Pre));
    else if (Two)
      Opcode = getForm(Opcode, Form::Pair);

    MachineInstrBuilder MI = emit(Opcode);
    if (Offset == 0)
      MI.addDef(CSP);
    for (const CalleeSavedInfo &Save : Group)
      MI.addReg(Save.getReg(), getDefRegState(IsLoad));
    MI.addReg(CSP).addImm(Offset ? Offset : IsLoad ? Area : -Area);
    if (IsLoad)
      return;

    if (Offset == 0)
      describeFrame(CSP, Area);
    for (const CalleeSavedInfo &Save : Group)
      describe(MCCFIInstruction::createOffset(
          nullptr, getNumber(Save.getReg()),
          MFI.getObjectOffset(Save.getFrameIdx())));
  }
};

} // namespace

bool MorelloFrameLowering::hasFP(const MachineFunction &MF) const {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  return MF.getTarget().Options.DisableFramePointerElim(MF) ||
         MFI.isFrameAddressTaken() || !hasReservedCallFrame(MF);
}

bool MorelloFrameLowering::hasReservedCallFrame(
    const MachineFunction &MF) const {
  return !MF.getFrameInfo().hasVarSizedObjects();
}

void MorelloFrameLowering::determineCalleeSaves(MachineFunction &MF,
                                                BitVector &Saved,
                                                RegScavenger *RS) const {
  TargetFrameLowering::determineCalleeSaves(MF, Saved, RS);
  if (hasFP(MF))
    Saved.set(C29).set(C30);

  // A slot that is out of an instruction's reach needs a register to reach it,
  // and that may need a slot. The margin is for the save area.
  MachineFrameInfo &MFI = MF.getFrameInfo();
  int64_t Extent = MFI.estimateStackSize(MF) + 16 * Saved.count();
  for (int Slot = MFI.getObjectIndexBegin(); Slot < 0; ++Slot)
    Extent += alignTo(MFI.getObjectSize(Slot), 16);
  if (!isInt<9>(Extent))
    RS->addScavengingFrameIndex(MFI.CreateSpillStackObject(16, Align(16)));
}

bool MorelloFrameLowering::assignCalleeSavedSpillSlots(
    MachineFunction &MF, const TargetRegisterInfo *,
    std::vector<CalleeSavedInfo> &CSI) const {
  auto GetSize = [](const CalleeSavedInfo &Save) {
    return CapRegClass.contains(Save.getReg()) ? 16 : 8;
  };
  int64_t Total = 0;
  for (const CalleeSavedInfo &Save : CSI)
    Total += GetSize(Save);
  int64_t Offset = -alignTo(Total, getStackAlign());
  for (CalleeSavedInfo &Save : CSI) {
    Save.setFrameIdx(
        MF.getFrameInfo().CreateFixedSpillStackObject(GetSize(Save), Offset));
    Offset += GetSize(Save);
  }
  return true;
}

// Offsets upwards reach further, so CSP is the base wherever it stands still.
StackOffset
MorelloFrameLowering::getFrameIndexReference(const MachineFunction &MF,
                                             int Slot, Register &Base) const {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  Base = hasReservedCallFrame(MF) ? CSP : C29;
  int64_t Depth = Base == CSP ? MFI.getStackSize() : getSaveAreaSize(MFI);
  return StackOffset::getFixed(MFI.getObjectOffset(Slot) + Depth);
}

void MorelloFrameLowering::emitPrologue(MachineFunction &MF,
                                        MachineBasicBlock &MBB) const {
  MachineFrameInfo &MFI = MF.getFrameInfo();
  if (!isInt<32>(MFI.getStackSize())) {
    const Function &F = MF.getFunction();
    F.getContext().diagnose(DiagnosticInfoUnsupported(
        F, "the locals of a function must fit in 2 GiB", F.getSubprogram()));
  }
  int64_t Size = std::min<uint64_t>(MFI.getStackSize(), INT32_MAX);
  if (!Size)
    return;
  int64_t Area = getSaveAreaSize(MFI);

  FrameBuilder B(MBB, MBB.begin(), MachineInstr::FrameSetup);
  B.transferSaves(/*IsLoad=*/false);
  if (hasFP(MF)) {
    B.add(C29, CSP, 0);
    B.describeFrame(C29, Area);
  }
  B.add(CSP, CSP, Area - Size);
  if (!hasFP(MF) && Size != Area)
    B.describeFrame(CSP, Size);
}

static void describeNoFrame(FrameBuilder &B, const MachineFrameInfo &MFI) {
  B.describeFrame(CSP, 0);
  for (const CalleeSavedInfo &Save : MFI.getCalleeSavedInfo())
    B.describe(
        MCCFIInstruction::createRestore(nullptr, B.getNumber(Save.getReg())));
}

void MorelloFrameLowering::emitEpilogue(MachineFunction &MF,
                                        MachineBasicBlock &MBB) const {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  if (!MFI.getStackSize() || !isInt<32>(MFI.getStackSize()))
    return;
  FrameBuilder B(MBB, MBB.getFirstTerminator(), MachineInstr::FrameDestroy);
  if (hasReservedCallFrame(MF))
    B.add(CSP, CSP, MFI.getStackSize() - getSaveAreaSize(MFI));
  else
    B.add(CSP, C29, 0);
  if (!hasFP(MF) && getSaveAreaSize(MFI))
    B.describeFrame(CSP, getSaveAreaSize(MFI));
  B.transferSaves(/*IsLoad=*/true);
  describeNoFrame(B, MFI);
}

void MorelloFrameLowering::resetCFIToInitialState(
    MachineBasicBlock &MBB) const {
  FrameBuilder B(MBB, MBB.begin(), MachineInstr::NoFlags);
  describeNoFrame(B, MBB.getParent()->getFrameInfo());
}

MachineBasicBlock::iterator MorelloFrameLowering::eliminateCallFramePseudoInstr(
    MachineFunction &MF, MachineBasicBlock &MBB,
    MachineBasicBlock::iterator MI) const {
  if (!hasReservedCallFrame(MF)) {
    int64_t Size = MI->getOperand(0).getImm();
    getSubtarget(MF).getInstrInfo()->addOffset(
        MBB, MI, MI->getDebugLoc(), CSP, CSP,
        MI->getOpcode() == ADJCALLSTACKDOWN ? -Size : Size);
  }
  return MBB.erase(MI);
}
