// SPDX-License-Identifier: BSD-2-Clause
// Integers that are no register's size, where LLVM's helpers handle only some.

#include "Target/LegalizerInfo.h"

#include "llvm/CodeGen/GlobalISel/GenericMachineInstrs.h"
#include "llvm/CodeGen/GlobalISel/LegalizerHelper.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"

using namespace llvm;
using namespace llvm::Morello;

using Words = SmallVector<Register, 4>;

static unsigned countWords(LLT Ty) {
  return PowerOf2Ceil(divideCeil(Ty.getSizeInBits(), 64));
}

/// The doublewords of \p Value, which is padded by the extension \p Extend.
static Words split(MachineIRBuilder &B, Register Value, unsigned Extend) {
  LLT Ty = B.getMRI()->getType(Value);
  LLT Padded = LLT::scalar(64 * countWords(Ty));
  if (Ty != Padded)
    Value = B.buildInstr(Extend, {Padded}, {Value}).getReg(0);
  if (Padded == s64)
    return {Value};
  Words Result;
  auto Split = B.buildUnmerge(s64, Value);
  for (const MachineOperand &Word : Split->defs())
    Result.push_back(Word.getReg());
  return Result;
}

/// Defines \p Dst as \p Parts, cut short or extended by \p Extend.
static Register join(MachineIRBuilder &B, const DstOp &Dst, Words Parts,
                     unsigned Extend) {
  LLT Ty = Dst.getLLTTy(*B.getMRI());
  unsigned Count = countWords(Ty);
  Register Fill;
  if (Count > Parts.size())
    Fill = (Extend == G_SEXT
                ? B.buildAShr(s64, Parts.back(), B.buildConstant(s64, 63))
                : B.buildConstant(s64, 0))
               .getReg(0);
  Parts.resize(Count, Fill);
  LLT Padded = LLT::scalar(64 * Count);
  if (Count > 1 && Ty == Padded)
    return B.buildMergeValues(Dst, Parts).getReg(0);
  Register Whole =
      Count == 1 ? Parts[0] : B.buildMergeValues(Padded, Parts).getReg(0);
  return B.buildAnyExtOrTrunc(Dst, Whole).getReg(0);
}

void Morello::legalizeResize(MachineIRBuilder &B, MachineInstr &MI) {
  unsigned Extend = MI.getOpcode() == G_TRUNC ? G_ANYEXT : MI.getOpcode();
  join(B, MI.getOperand(0), split(B, MI.getOperand(1).getReg(), Extend),
       Extend);
}

// No piece goes past the end of the object, which may be the end of its bounds.
void Morello::legalizeAccess(MachineIRBuilder &B, GLoadStore &MI) {
  MachineMemOperand &MMO = MI.getMMO();
  LLT MemoryTy = MMO.getMemoryType();
  uint64_t Bytes = MemoryTy.getSizeInBytes();
  Register Value = MI.getReg(0);
  bool IsStore = isa<GStore>(MI);
  Words Parts =
      IsStore ? split(B, Value, MemoryTy.isByteSized() ? G_ANYEXT : G_ZEXT)
              : Words();

  for (uint64_t Offset = 0, Size; Offset < Bytes; Offset += Size) {
    Size = bit_floor(std::min<uint64_t>(Bytes - Offset, 8));
    Register Address;
    B.materializePtrAdd(Address, MI.getPointerReg(), s64, Offset);
    MachineMemOperand &Piece =
        *B.getMF().getMachineMemOperand(&MMO, Offset, LLT::scalar(8 * Size));
    auto Shift = B.buildConstant(s64, Offset % 8 * 8);
    if (IsStore) {
      Register Word = Parts[Offset / 8];
      if (Offset % 8)
        Word = B.buildLShr(s64, Word, Shift).getReg(0);
      B.buildStore(Word, Address, Piece);
      continue;
    }
    auto Load =
        B.buildLoadInstr(Size == 8 ? G_LOAD : G_ZEXTLOAD, s64, Address, Piece);
    if (Offset % 8)
      Parts.back() =
          B.buildOr(s64, Parts.back(), B.buildShl(s64, Load, Shift)).getReg(0);
    else
      Parts.push_back(Load.getReg(0));
  }

  if (IsStore)
    return;
  unsigned Extend = isa<GSExtLoad>(MI) ? G_SEXT : G_ZEXT;
  if (unsigned Bits = MemoryTy.getSizeInBits() % 64; Bits && Extend == G_SEXT)
    Parts.back() = B.buildSExtInReg(s64, Parts.back(), Bits).getReg(0);
  join(B, Value, Parts, Extend);
}

// One value is less than another if their subtraction borrows.
void Morello::legalizeOrdering(MachineIRBuilder &B, GICmp &MI) {
  const MachineRegisterInfo &MRI = *B.getMRI();
  CmpInst::Predicate Pred = MI.getCond();
  Register Dst = MI.getReg(0), L = MI.getLHSReg(), R = MI.getRHSReg();

  // LLVM checks the index of a jump table at the size of a pointer.
  auto IsNarrow = [&](Register Reg) {
    if (auto Constant = getIConstantVRegValWithLookThrough(Reg, MRI))
      return Constant->Value.isIntN(64);
    const MachineInstr *Ext = getOpcodeDef(G_ZEXT, Reg, MRI);
    return Ext &&
           MRI.getType(Ext->getOperand(1).getReg()).getSizeInBits() <= 64;
  };
  if (CmpInst::isUnsigned(Pred) && IsNarrow(L) && IsNarrow(R)) {
    B.buildICmp(Pred, Dst, B.buildTrunc(s64, L), B.buildTrunc(s64, R));
    return;
  }

  if (ICmpInst::isGT(Pred) || ICmpInst::isLE(Pred))
    std::swap(L, R);
  Words Left = split(B, L, G_ANYEXT), Right = split(B, R, G_ANYEXT);
  if (CmpInst::isSigned(Pred))
    for (Register *Top : {&Left.back(), &Right.back()})
      *Top = B.buildXor(s64, *Top, B.buildConstant(s64, INT64_MIN)).getReg(0);
  Register Less = B.buildUSubo(s64, s32, Left[0], Right[0]).getReg(1);
  for (auto [A, C] : drop_begin(zip(Left, Right)))
    Less = B.buildUSube(s64, s32, A, C, Less).getReg(1);
  if (CmpInst::isNonStrictPredicate(Pred))
    Less = B.buildXor(s32, Less, B.buildConstant(s32, 1)).getReg(0);
  B.buildZExtOrTrunc(Dst, Less);
}
