// SPDX-License-Identifier: BSD-2-Clause
// The last changes to IR, where GlobalISel would take a pointer's 128 bits for
// the size of a word, or has no translation.

#include "Target/InlineAsm.h"
#include "Target/Passes.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

/// How many loads or stores are better than a call.
constexpr uint64_t InlineAccesses = 12;

struct Piece {
  uint64_t Offset;
  Type *Ty;
};

/// Covers \p Size bytes with as few accesses as stay within them.
SmallVector<Piece> cover(IRBuilder<> &B, uint64_t Size, bool WithNulls,
                         bool MayOverlap) {
  SmallVector<Piece> Pieces;
  for (uint64_t Offset = 0, Step; Offset < Size; Offset += Step) {
    uint64_t Left = Size - Offset;
    if (WithNulls && Left >= 16) {
      Step = 16;
      Pieces.push_back({Offset, B.getPtrTy()});
      continue;
    }
    Step = bit_floor(std::min<uint64_t>(Left, 8));
    if (MayOverlap && Left < 8 && Step != Left && 2 * Step <= Size) {
      Step *= 2;
      Offset = Size - Step;
    }
    Pieces.push_back({Offset, B.getIntNTy(8 * Step)});
  }
  return Pieces;
}

bool expandInline(IRBuilder<> &B, MemIntrinsic &Op) {
  auto *Length = dyn_cast<ConstantInt>(Op.getLength());
  auto *Set = dyn_cast<MemSetInst>(&Op);
  auto *Byte = Set ? dyn_cast<ConstantInt>(Set->getValue()) : nullptr;
  bool WithNulls =
      Byte && Byte->isZero() && Op.getDestAlign().valueOrOne() >= 16;
  bool Forced = isa<MemCpyInlineInst, MemSetInlineInst>(Op);
  if (!Length || (!Forced && Length->getValue().ugt(InlineAccesses *
                                                    (WithNulls ? 16 : 8))))
    return false;

  bool Volatile = Op.isVolatile();
  auto Pieces = cover(B, Length->getZExtValue(), WithNulls, !Volatile);
  auto At = [&](Value *Base, uint64_t Offset) {
    return Offset ? B.CreatePtrAdd(Base, B.getInt64(Offset)) : Base;
  };
  Value *Pattern =
      Set ? B.CreateMul(B.CreateZExt(Set->getValue(), B.getInt64Ty()),
                        B.getInt64(0x0101010101010101))
          : nullptr;
  // Everything is read before anything is written, as memmove needs.
  SmallVector<Value *> Values;
  for (auto [Offset, Ty] : Pieces) {
    if (auto *Copy = dyn_cast<MemTransferInst>(&Op))
      Values.push_back(B.CreateAlignedLoad(
          Ty, At(Copy->getRawSource(), Offset),
          commonAlignment(Copy->getSourceAlign().valueOrOne(), Offset),
          Volatile));
    else
      Values.push_back(Ty->isPointerTy() ? Constant::getNullValue(Ty)
                                         : B.CreateTrunc(Pattern, Ty));
  }
  for (auto [P, V] : zip(Pieces, Values))
    B.CreateAlignedStore(
        V, At(Op.getRawDest(), P.Offset),
        commonAlignment(Op.getDestAlign().valueOrOne(), P.Offset), Volatile);
  return true;
}

void callLibrary(IRBuilder<> &B, CallInst &Op, StringRef Name,
                 ArrayRef<Value *> Args) {
  auto Types = map_to_vector(Args, [](Value *V) { return V->getType(); });
  FunctionCallee Callee = Op.getModule()->getOrInsertFunction(
      Name, FunctionType::get(B.getVoidTy(), Types, /*isVarArg=*/false));
  B.CreateCall(Callee, Args)->setTailCallKind(Op.getTailCallKind());
}

void lowerMemoryIntrinsic(MemIntrinsic &Op) {
  IRBuilder<> B(&Op);
  if (!expandInline(B, Op)) {
    bool IsSet = isa<MemSetInst>(Op);
    Value *Source = Op.getArgOperand(1);
    callLibrary(B, Op,
                IsSet                  ? "memset"
                : isa<MemMoveInst>(Op) ? "memmove"
                                       : "memcpy",
                {Op.getRawDest(),
                 IsSet ? B.CreateZExt(Source, B.getInt32Ty()) : Source,
                 B.CreateZExtOrTrunc(Op.getLength(), B.getInt64Ty())});
  }
  Op.eraseFromParent();
}

// A mask of cases that does not fit the condition's type is given a pointer's.
void widenSwitch(SwitchInst &Switch) {
  if (Switch.getCondition()->getType()->getIntegerBitWidth() >= 64 ||
      Switch.getNumCases() < 3)
    return;
  bool Signed = any_of(Switch.cases(), [](const auto &Case) {
    return Case.getCaseValue()->isNegative();
  });
  IRBuilder<> B(&Switch);
  auto Widen = [&](Value *V) {
    return B.CreateIntCast(V, B.getInt64Ty(), Signed);
  };
  Switch.setCondition(Widen(Switch.getCondition()));
  for (auto &Case : Switch.cases())
    Case.setValue(cast<ConstantInt>(Widen(Case.getCaseValue())));
}

Error prepareInstruction(Instruction &I) {
  // GlobalISel would take it for a half.
  auto IsBFloat = [](const Value *V) { return V->getType()->isBFloatTy(); };
  if (isa<FPMathOperator, CastInst>(I) && !isa<BitCastInst>(I) &&
      (IsBFloat(&I) || any_of(I.operand_values(), IsBFloat)))
    return createStringError("__bf16 is not supported");

  // LLVM expands a division this wide, unless it sees a power of two.
  if (I.isIntDivRem() && I.getType()->getScalarSizeInBits() > 128)
    I.setOperand(1, new FreezeInst(I.getOperand(1), "", I.getIterator()));
  if (auto *Switch = dyn_cast<SwitchInst>(&I))
    widenSwitch(*Switch);
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return Error::success();
  if (Call->isInlineAsm())
    return Morello::resolveConstraints(*Call);
  if (auto *Op = dyn_cast<MemIntrinsic>(Call)) {
    lowerMemoryIntrinsic(*Op);
  } else if (Call->getIntrinsicID() == Intrinsic::clear_cache) {
    IRBuilder<> B(Call);
    callLibrary(B, cast<CallInst>(I), "__clear_cache",
                {Call->getArgOperand(0), Call->getArgOperand(1)});
    Call->eraseFromParent();
  }
  return Error::success();
}

} // namespace

bool Morello::prepare(Module &M) {
  // The linker takes an object's bounds from its symbol, so each keeps one, and
  // is not referred to by a local alias.
  for (GlobalValue &GV : M.global_values()) {
    if (GV.hasPrivateLinkage())
      GV.setLinkage(GlobalValue::InternalLinkage);
    GV.setDSOLocal(GV.isImplicitDSOLocal());
  }

  bool Succeeded = true;
  for (Function &F : M) {
    // No local can overflow into a canary.
    for (auto Kind : {Attribute::StackProtect, Attribute::StackProtectReq,
                      Attribute::StackProtectStrong})
      F.removeFnAttr(Kind);
    for (BasicBlock &Block : F)
      if (auto *Goto = dyn_cast<CallBrInst>(Block.getTerminator()))
        lowerAsmGoto(*Goto);
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (Error E = prepareInstruction(I)) {
        M.getContext().diagnose(DiagnosticInfoUnsupported(
            F, toString(std::move(E)), I.getDebugLoc()));
        Succeeded = false;
      }
  }
  return Succeeded;
}
