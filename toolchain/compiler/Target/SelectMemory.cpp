// SPDX-License-Identifier: BSD-2-Clause
// Selects loads, stores and atomic operations.

#include "Target/Selector.h"

using namespace llvm;
using namespace llvm::Morello;

/// The one of five opcodes that moves 1, 2, 4, 8 or 16 bytes, as \p MMO does.
static unsigned bySize(const MachineMemOperand &MMO,
                       const std::array<unsigned, 5> &Opcodes) {
  return Opcodes[Log2_64(MMO.getMemoryType().getSizeInBytes())];
}

/// Emits the form of a load or store that does most of \p Pointer's addition.
MachineInstrBuilder MorelloInstructionSelector::emitAccess(unsigned Opcode,
                                                           Register Data,
                                                           Register Pointer) {
  unsigned Size = getAccessSize(TII.get(Opcode));
  int64_t Offset = 0;
  if (auto *Add = getOpcodeDef<GPtrAdd>(Pointer, *MRI)) {
    std::optional<int64_t> Constant = getConstant(Add->getOffsetReg());
    if (Constant && isAccessOffset(*Constant, Size)) {
      Pointer = Add->getBaseReg();
      Offset = *Constant;
    } else if (Add->getParent() == Current->getParent()) {
      Index I = matchIndex(Add->getOffsetReg(), [&](uint64_t Shift) {
        return Shift == Log2_32(Size);
      });
      return emit(getForm(Opcode, I.isWord() ? Form::IndexW : Form::IndexX),
                  {Data, Add->getBaseReg(), I.Reg, I.Extension});
    }
  }
  MachineInstr *Slot = getDef(Pointer, G_FRAME_INDEX);
  return emit(Opcode,
              {Data, Slot ? Slot->getOperand(1) : Operand(Pointer), Offset});
}

void MorelloInstructionSelector::selectAccess(GLoadStore &MI) {
  const MachineMemOperand &MMO = MI.getMMO();
  Register Value = MI.getReg(0), Pointer = MI.getPointerReg();
  unsigned Bits = MMO.getMemoryType().getSizeInBits();
  bool IsOrdered = isStrongerThanMonotonic(MMO.getSuccessOrdering());
  auto Emit = [&](unsigned Opcode, Register Data) {
    (IsOrdered ? emit(Opcode, {Data, Pointer})
               : emitAccess(Opcode, Data, Pointer))
        .cloneMemRefs(MI);
  };

  if (isFloat(Value))
    return Emit(getAccessOpcode(getClass(Value), !isa<GStore>(MI)), Value);
  if (isa<GStore>(MI))
    return Emit(IsOrdered ? bySize(MMO, {STLRB, STLRH, STLRW, STLRX, STLRC})
                          : bySize(MMO, {STRB, STRH, STRW, STRX, STRC}),
                Bits <= 32 ? narrow(Value, 32) : Value);
  if (isa<GSExtLoad>(MI) && !IsOrdered)
    return Emit(bySize(MMO, {pick(Value, LDRSBW, LDRSBX),
                             pick(Value, LDRSHW, LDRSHX), LDRSW}),
                Value);

  unsigned Opcode = IsOrdered ? bySize(MMO, {LDARB, LDARH, LDARW, LDARX, LDARC})
                              : bySize(MMO, {LDRB, LDRH, LDRW, LDRX, LDRC});
  Register Loaded = Value;
  if (isa<GSExtLoad>(MI))
    Loaded = MRI->createVirtualRegister(&getClass(Value));
  if (Bits <= 32 && getBits(Value) == 64) {
    Register Word = MRI->createVirtualRegister(&GPR32RegClass);
    Emit(Opcode, Word);
    extendWord(Loaded, Word, /*UpperIsZero=*/true);
  } else {
    Emit(Opcode, Loaded);
  }
  if (Loaded != Value)
    emit(pick(Value, SBFXW, SBFXX), {Value, Loaded, 0, Bits});
}

void MorelloInstructionSelector::selectAtomic(MachineInstr &MI) {
  const MachineMemOperand &MMO = **MI.memoperands_begin();
  auto Order = int64_t(MMO.getMergedOrdering());
  auto [Old, Pointer, Value] = MI.getFirst3Regs();
  if (MI.getOpcode() == G_ATOMIC_CMPXCHG) {
    emit(bySize(MMO, {CASB, CASH, CASW, CASX, CASC}),
         {Old, Value, MI.getOperand(3), Pointer, Order})
        .cloneMemRefs(MI);
    return;
  }

  static constexpr std::pair<unsigned, AtomicOperation> Operations[] = {
      {G_ATOMICRMW_XCHG, SWP},  {G_ATOMICRMW_ADD, ADD},
      {G_ATOMICRMW_SUB, ADD},   {G_ATOMICRMW_AND, CLR},
      {G_ATOMICRMW_OR, SET},    {G_ATOMICRMW_XOR, EOR},
      {G_ATOMICRMW_MIN, SMIN},  {G_ATOMICRMW_MAX, SMAX},
      {G_ATOMICRMW_UMIN, UMIN}, {G_ATOMICRMW_UMAX, UMAX}};
  AtomicOperation Operation = find_if(Operations, [&](const auto &Entry) {
                                return Entry.first == MI.getOpcode();
                              })->second;
  if (MI.getOpcode() == G_ATOMICRMW_SUB)
    Value = make(pick(Value, SUBWrr, SUBXrr),
                 {Register(pick(Value, WZR, XZR)), Value});
  else if (Operation == CLR)
    Value = make(pick(Value, MVNW, MVNX), {Value});
  emit(bySize(MMO, {RMWB, RMWH, RMWW, RMWX, RMWC}),
       {Old, Value, Pointer, Operation, Order})
      .cloneMemRefs(MI);
}
