// SPDX-License-Identifier: BSD-2-Clause
// Copies, spills and constants.

#include "Target/Subtarget.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

#define GET_INSTRINFO_CTOR_DTOR
#define GET_INSTRMAP_INFO
#include "Target/GenInstrInfo.inc"

using namespace llvm;
using namespace llvm::Morello;

int Morello::getForm(unsigned Opcode, Form Wanted) {
  int Found = getAddressForm(Opcode, AddressForm(Wanted));
  return Found == uint16_t(-1) ? -1 : Found;
}

unsigned Morello::getAccessOpcode(const TargetRegisterClass &RC, bool IsLoad) {
  static const struct {
    const TargetRegisterClass &Class;
    unsigned Load, Store;
  } Table[] = {{CapRegClass, LDRC, STRC},   {GPR64RegClass, LDRX, STRX},
               {GPR32RegClass, LDRW, STRW}, {FPR64RegClass, LDRD, STRD},
               {FPR32RegClass, LDRS, STRS}, {FPR128RegClass, LDRQ, STRQ}};
  for (const auto &[Class, Load, Store] : Table)
    if (Class.contains(RC.getRegister(0)))
      return IsLoad ? Load : Store;
  llvm_unreachable("flags are never spilled");
}

MorelloInstrInfo::MorelloInstrInfo()
    : MorelloGenInstrInfo(ADJCALLSTACKDOWN, ADJCALLSTACKUP) {}

void MorelloInstrInfo::addOffset(MachineBasicBlock &MBB,
                                 MachineBasicBlock::iterator I,
                                 const DebugLoc &DL, Register Dst, Register Src,
                                 int64_t Offset,
                                 MachineInstr::MIFlag Flag) const {
  constexpr int64_t Largest = 0xfff000;
  while (Offset || Src != Dst) {
    int64_t Step = std::clamp(Offset, -Largest, Largest);
    if (!isArithImmediate(Step))
      Step -= Step % 0x1000;
    BuildMI(MBB, I, DL, get(ADDCri), Dst)
        .addReg(Src)
        .addImm(Step)
        .setMIFlag(Flag);
    Offset -= Step;
    Src = Dst;
  }
}

void MorelloInstrInfo::copyPhysReg(MachineBasicBlock &MBB,
                                   MachineBasicBlock::iterator I,
                                   const DebugLoc &DL, MCRegister Dst,
                                   MCRegister Src, bool KillSrc) const {
  unsigned Opcode = FMOV;
  if (Src == CZR) {
    Opcode = INTTOCAP;
    Src = XZR;
  } else if (CapspRegClass.contains(Dst, Src)) {
    Opcode = MOVC;
  } else if (GPR64RegClass.contains(Dst) && !FPR64RegClass.contains(Src)) {
    Opcode = MOVX;
  } else if (GPR32zRegClass.contains(Dst, Src)) {
    Opcode = MOVW;
  } else if (FPR128RegClass.contains(Dst, Src)) {
    Opcode = MOVQ;
  }
  BuildMI(MBB, I, DL, get(Opcode), Dst).addReg(Src, getKillRegState(KillSrc));
}

MachineInstrBuilder MorelloInstrInfo::accessSlot(
    MachineBasicBlock &MBB, MachineBasicBlock::iterator I, Register Reg,
    unsigned State, int Slot, const TargetRegisterClass &RC) const {
  MachineFunction &MF = *MBB.getParent();
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  bool IsLoad = State & RegState::Define;
  const MCInstrDesc &Desc = get(getAccessOpcode(RC, IsLoad));
  if (Reg.isVirtual())
    MF.getRegInfo().constrainRegClass(
        Reg, getRegClass(Desc, 0, getSubtarget(MF).getRegisterInfo(), MF));
  return BuildMI(MBB, I, DebugLoc(), Desc)
      .addReg(Reg, State)
      .addFrameIndex(Slot)
      .addImm(0)
      .addMemOperand(MF.getMachineMemOperand(
          MachinePointerInfo::getFixedStack(MF, Slot),
          IsLoad ? MachineMemOperand::MOLoad : MachineMemOperand::MOStore,
          getAccessSize(Desc), MFI.getObjectAlign(Slot)));
}

void MorelloInstrInfo::storeRegToStackSlot(MachineBasicBlock &MBB,
                                           MachineBasicBlock::iterator I,
                                           Register Src, bool IsKill, int Slot,
                                           const TargetRegisterClass *RC,
                                           const TargetRegisterInfo *,
                                           Register) const {
  accessSlot(MBB, I, Src, getKillRegState(IsKill), Slot, *RC);
}

void MorelloInstrInfo::loadRegFromStackSlot(MachineBasicBlock &MBB,
                                            MachineBasicBlock::iterator I,
                                            Register Dst, int Slot,
                                            const TargetRegisterClass *RC,
                                            const TargetRegisterInfo *,
                                            Register) const {
  accessSlot(MBB, I, Dst, RegState::Define, Slot, *RC);
}

/// The register that \p MI moves whole to or from the start of a slot.
static Register getSlotAccess(const MachineInstr &MI,
                              ArrayRef<unsigned> Opcodes, int &Slot) {
  if (!is_contained(Opcodes, MI.getOpcode()) || MI.getOperand(0).getSubReg() ||
      !MI.getOperand(1).isFI() || MI.getOperand(2).getImm())
    return Register();
  Slot = MI.getOperand(1).getIndex();
  return MI.getOperand(0).getReg();
}

Register MorelloInstrInfo::isLoadFromStackSlot(const MachineInstr &MI,
                                               int &Slot) const {
  return getSlotAccess(MI, {LDRC, LDRX, LDRW, LDRD, LDRS, LDRQ}, Slot);
}

Register MorelloInstrInfo::isStoreToStackSlot(const MachineInstr &MI,
                                              int &Slot) const {
  return getSlotAccess(MI, {STRC, STRX, STRW, STRD, STRS, STRQ}, Slot);
}

// LLVM would turn a spilled copy of CSP into a store of CSP, which has no
// encoding. It does not if CSP is outside the class of the other register.
MachineInstr *MorelloInstrInfo::foldMemoryOperandImpl(
    MachineFunction &MF, MachineInstr &MI, ArrayRef<unsigned>,
    MachineBasicBlock::iterator, int, LiveIntervals *, VirtRegMap *) const {
  if (MI.isFullCopy()) {
    auto [Dst, Src] = MI.getFirst2Regs();
    Register Other = Dst == CSP ? Src : Src == CSP ? Dst : Register();
    if (Other.isVirtual())
      MF.getRegInfo().constrainRegClass(Other, &CapRegClass);
  }
  return nullptr;
}

bool MorelloInstrInfo::expandPostRAPseudo(MachineInstr &MI) const {
  bool Wide = MI.getOpcode() == MOVXimm;
  if (!Wide && MI.getOpcode() != MOVWimm)
    return false;
  unsigned Bits = Wide ? 64 : 32;
  Register Dst = MI.getOperand(0).getReg();
  uint64_t Value = MI.getOperand(1).getImm();
  uint64_t First = getFirstMove(Value, Bits);

  auto Emit = [&](unsigned Opcode) {
    return BuildMI(*MI.getParent(), MI, MI.getDebugLoc(), get(Opcode), Dst);
  };
  auto Last = Emit(Wide ? MOVXi : MOVWi).addImm(SignExtend64(First, Bits));
  for (unsigned Shift = 0; Shift < Bits; Shift += 16)
    if (uint16_t((Value ^ First) >> Shift))
      Last = Emit(Wide ? MOVKX : MOVKW)
                 .addReg(Dst)
                 .addImm(uint16_t(Value >> Shift))
                 .addImm(Shift);
  Last.copyImplicitOps(MI);
  MI.eraseFromParent();
  return true;
}

unsigned MorelloInstrInfo::getInstSizeInBytes(const MachineInstr &MI) const {
  const MachineFunction &MF = *MI.getMF();
  if (MI.isInlineAsm())
    return getInlineAsmLength(MI.getOperand(0).getSymbolName(),
                              *MF.getTarget().getMCAsmInfo());
  unsigned Size = MI.getDesc().getSize();
  if (MI.getOpcode() == JUMPTABLE) {
    const auto &Tables = MF.getJumpTableInfo()->getJumpTables();
    Size += 4 * Tables[MI.getOperand(1).getIndex()].MBBs.size();
  }
  return Size;
}
