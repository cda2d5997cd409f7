// SPDX-License-Identifier: BSD-2-Clause

#include "Target/Selector.h"

#include "llvm/CodeGen/GlobalISel/GIMatchTableExecutorImpl.h"

#define DEBUG_TYPE "morello-isel"

using namespace llvm;
using namespace llvm::Morello;

#define GET_GLOBALISEL_IMPL
#include "Target/GenGlobalISel.inc"
#undef GET_GLOBALISEL_IMPL

MorelloInstructionSelector::MorelloInstructionSelector(
    const MorelloSubtarget &STI)
    : STI(STI), TII(*STI.getInstrInfo()), TRI(*STI.getRegisterInfo()),
      RBI(*STI.getRegBankInfo()),
#define GET_GLOBALISEL_PREDICATES_INIT
#include "Target/GenGlobalISel.inc"
#undef GET_GLOBALISEL_PREDICATES_INIT
#define GET_GLOBALISEL_TEMPORARIES_INIT
#include "Target/GenGlobalISel.inc"
#undef GET_GLOBALISEL_TEMPORARIES_INIT
{
}

std::unique_ptr<InstructionSelector>
Morello::createInstructionSelector(const MorelloSubtarget &STI) {
  return std::make_unique<MorelloInstructionSelector>(STI);
}

bool MorelloInstructionSelector::select(MachineInstr &MI) {
  MRI = &MF->getRegInfo();
  Current = &MI;
  if (MI.getOpcode() == G_PHI)
    MI.setDesc(TII.get(PHI));
  if (!MI.isPreISelOpcode()) {
    for (const MachineOperand &Op : MI.operands())
      if (Op.isReg() && !MI.isDebugInstr())
        constrain(Op.getReg());
    return true;
  }
  if (!replace(MI))
    return selectImpl(MI, *CoverageInfo);
  MI.eraseFromParent();
  return true;
}

/// Emits what \p MI becomes, unless that is left to the patterns.
bool MorelloInstructionSelector::replace(MachineInstr &MI) {
  auto Op = [&](unsigned N) -> MachineOperand & { return MI.getOperand(N); };
  auto Reg = [&](unsigned N) { return Op(N).getReg(); };

  switch (MI.getOpcode()) {
  case G_CONSTANT:
    selectConstant(Reg(0), *getConstant(Reg(0)));
    return true;
  case G_FCONSTANT:
    selectFloatConstant(Reg(0), Op(1).getFPImm()->getValueAPF());
    return true;
  case G_IMPLICIT_DEF:
    // A pointer that was never set must not be what the register last held.
    if (MRI->getType(Reg(0)).isPointer())
      selectConstant(Reg(0), 0);
    else
      emit(IMPLICIT_DEF, {Reg(0)});
    return true;
  case G_FREEZE:
    copy(Reg(0), Reg(1));
    return true;
  case G_TRUNC:
  case G_PTRTOINT:
    if (MI.getOpcode() == G_TRUNC && getBits(Reg(1)) > 64)
      return false;
    copy(Reg(0), narrow(Reg(1), getBits(Reg(0))));
    return true;
  case G_ANYEXT:
  case G_ZEXT:
  case G_SEXT:
    if (getBits(Reg(0)) > 64)
      return false;
    selectExtension(MI);
    return true;
  case G_SUB: {
    std::optional<int64_t> Constant = getConstant(Reg(2));
    if (!Constant || !isArithImmediate(*Constant))
      return false;
    emit(pick(Reg(0), ADDWri, ADDXri), {Reg(0), Reg(1), -*Constant});
    return true;
  }
  case G_ROTR: { // A rotation to the left has become one by a negative amount.
    std::optional<int64_t> Amount = getConstant(Reg(2));
    if (Amount)
      emit(pick(Reg(0), RORWri, RORXri),
           {Reg(0), Reg(1), *Amount & (getBits(Reg(0)) - 1)});
    return Amount.has_value();
  }
  case G_SEXT_INREG:
  case G_AND:
  case G_SHL:
  case G_LSHR:
  case G_ASHR:
    return selectBitField(MI);
  case G_MERGE_VALUES:
    if (MI.getNumOperands() != 3 || getBits(Reg(1)) != 64)
      return false;
    emit(JOINQ, {Reg(0), Reg(1), Reg(2)});
    return true;
  case G_UNMERGE_VALUES:
    if (MI.getNumOperands() != 3 || getBits(Reg(1)) != 64)
      return false;
    emit(LOWQ, {Reg(0), Reg(2)});
    emit(HIGHQ, {Reg(1), Reg(2)});
    return true;
  case G_FPEXT:
  case G_FPTRUNC:
    if (getBits(Reg(1)) == 16)
      emit(pick(Reg(0), FCVTSH, FCVTDH), {Reg(0), Reg(1)});
    else if (getBits(Reg(0)) == 16)
      emit(pick(Reg(1), FCVTHS, FCVTHD), {Reg(0), Reg(1)});
    else
      return false;
    return true;

  case G_FRAME_INDEX:
    emit(ADDCri, {Reg(0), Op(1), 0});
    return true;
  case G_GLOBAL_VALUE:
    selectGlobal(Reg(0), *Op(1).getGlobal());
    return true;
  case G_BLOCK_ADDR:
    emit(LABEL, {Reg(0), Op(1)});
    return true;
  case G_INTTOPTR:
    selectUntagged(Reg(0), Reg(1));
    return true;
  case G_PTR_ADD:
    selectPointerAdd(Reg(0), Reg(1), Reg(2));
    return true;
  case G_PTRMASK:
    emit(SCVALUE, {Reg(0), Reg(1), make(ANDXrr, {narrow(Reg(1), 64), Reg(2)})});
    return true;
  case G_CAPABILITY_OP:
    selectCapabilityOp(MI);
    return true;
  case G_INTRINSIC:
    return selectIntrinsic(cast<GIntrinsic>(MI));

  case G_LOAD:
  case G_ZEXTLOAD:
  case G_SEXTLOAD:
  case G_STORE:
    selectAccess(cast<GLoadStore>(MI));
    return true;
  case G_ATOMIC_CMPXCHG:
  case G_ATOMICRMW_XCHG:
  case G_ATOMICRMW_ADD:
  case G_ATOMICRMW_SUB:
  case G_ATOMICRMW_AND:
  case G_ATOMICRMW_OR:
  case G_ATOMICRMW_XOR:
  case G_ATOMICRMW_MIN:
  case G_ATOMICRMW_MAX:
  case G_ATOMICRMW_UMIN:
  case G_ATOMICRMW_UMAX:
    selectAtomic(MI);
    return true;
  case G_FENCE:
    emit(Op(1).getImm() == SyncScope::SingleThread ? MEMBARRIER
         : AtomicOrdering(Op(0).getImm()) == AtomicOrdering::Acquire
             ? FENCELOADS
             : FENCE);
    return true;
  case G_PREFETCH:
    return true;

  case G_ICMP:
  case G_FCMP:
    selectBoolean(Reg(0));
    return true;
  case G_UADDO:
  case G_USUBO:
  case G_SADDO:
  case G_SSUBO:
  case G_UADDE:
  case G_USUBE:
  case G_SADDE:
  case G_SSUBE:
    selectCarry(cast<GAddSubCarryOut>(MI));
    return true;
  case G_SELECT:
    selectSelect(cast<GSelect>(MI));
    return true;
  case G_BRCOND:
    selectBranch(Reg(0), Op(1));
    return true;
  case G_BR:
    // A jump that stands alone is a line for a debugger to stop at.
    if (!MI.getPrevNode() || MI.getPrevNode()->getOpcode() != G_BRCOND ||
        !MI.getParent()->isLayoutSuccessor(Op(0).getMBB()))
      emit(JUMP, {Op(0)});
    return true;
  case G_BRINDIRECT:
    emit(BR, {Reg(0)});
    return true;
  case G_BRJT:
    emit(JUMPTABLE, {Reg(2), Op(1)});
    return true;

  // The codes are those of GCC and clang.
  case G_TRAP:
    emit(BRK, {1});
    return true;
  case G_DEBUGTRAP:
    emit(BRK, {0xf000});
    return true;
  case G_UBSANTRAP:
    emit(BRK, {0x5500 | uint8_t(Op(0).getImm())});
    return true;
  case G_READCYCLECOUNTER:
  case G_READSTEADYCOUNTER:
    emit(READCOUNTER, {Reg(0)});
    return true;
  default:
    return false;
  }
}

/// Emits an instruction. Its results come first among \p Operands.
MachineInstrBuilder
MorelloInstructionSelector::emit(unsigned Opcode, ArrayRef<Operand> Operands) {
  const MCInstrDesc &Desc = TII.get(Opcode);
  auto MI = BuildMI(*Current->getParent(), Current, MIMetadata(*Current), Desc);
  for (auto [N, Op] : enumerate(Operands)) {
    if (Op.isReg())
      MI.addReg(Op.getReg(), getDefRegState(N < Desc.getNumDefs()));
    else
      MI.add(Op);
  }
  if (isTargetSpecificOpcode(Opcode))
    constrainSelectedInstRegOperands(*MI, TII, TRI, RBI);
  else
    for (const Operand &Op : Operands)
      if (Op.isReg())
        constrain(Op.getReg());
  return MI;
}

/// Emits an instruction whose result is a new register.
Register MorelloInstructionSelector::make(unsigned Opcode,
                                          ArrayRef<Operand> Sources) {
  Register Result = MRI->createVirtualRegister(
      TII.getRegClass(TII.get(Opcode), 0, &TRI, *MF));
  SmallVector<Operand, 4> Operands{Result};
  append_range(Operands, Sources);
  emit(Opcode, Operands);
  return Result;
}

void MorelloInstructionSelector::copy(Register Dst, Register Src,
                                      unsigned SubReg) {
  emit(COPY, {Dst, Src})->getOperand(1).setSubReg(SubReg);
}

/// The W or X register that holds the low \p Bits of \p Reg.
Register MorelloInstructionSelector::narrow(Register Reg, unsigned Bits) {
  bool Wide = Bits > 32;
  if (getBits(Reg) <= (Wide ? 64 : 32))
    return Reg;
  Register Low =
      MRI->createVirtualRegister(Wide ? &GPR64zRegClass : &GPR32zRegClass);
  copy(Low, Reg, Wide ? sub_64 : sub_32);
  return Low;
}

void MorelloInstructionSelector::constrain(Register Reg) {
  if (Reg.isVirtual() && !MRI->getRegClassOrNull(Reg))
    MRI->setRegClass(Reg, &getClass(Reg));
}

const TargetRegisterClass &
MorelloInstructionSelector::getClass(Register Reg) const {
  unsigned Bits = getBits(Reg);
  if (isFloat(Reg))
    return Bits <= 32   ? FPR32RegClass
           : Bits <= 64 ? FPR64RegClass
                        : FPR128RegClass;
  return Bits <= 32   ? GPR32zRegClass
         : Bits <= 64 ? GPR64zRegClass
                      : CapzRegClass;
}

unsigned MorelloInstructionSelector::getBits(Register Reg) const {
  return TRI.getRegSizeInBits(Reg, *MRI);
}

bool MorelloInstructionSelector::isFloat(Register Reg) const {
  const RegisterBank *Bank = RBI.getRegBank(Reg, *MRI, TRI);
  return Bank && Bank->getID() == FPRBankID;
}

/// The value of an integer or of a null pointer, sign-extended.
std::optional<int64_t>
MorelloInstructionSelector::getConstant(Register Reg) const {
  if (const MachineInstr *Def = getDef(Reg, G_CONSTANT))
    return Def->getOperand(1)
        .getCImm()
        ->getValue()
        .sextOrTrunc(64)
        .getSExtValue();
  return std::nullopt;
}
