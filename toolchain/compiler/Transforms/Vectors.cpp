// SPDX-License-Identifier: BSD-2-Clause
// The target has no vectors, so those of GNU C are taken apart.

#include "Transforms/Passes.h"
#include "Transforms/Retype.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace morello;

namespace {

/// A vector is passed in a D or Q register, as AAPCS64 has it.
class VectorRetyper : public Retyper {
  Type *mapScalar(Type *Ty) override {
    if (!Ty->isVectorTy())
      return Ty;
    unsigned Bits = Ty->getPrimitiveSizeInBits();
    if (Bits == 64)
      return Type::getDoubleTy(Ty->getContext());
    if (Bits == 128)
      return Type::getFP128Ty(Ty->getContext());
    return Type::getIntNTy(Ty->getContext(), Bits);
  }

  Value *convertScalar(CapBuilder &B, Value *V, Type *To) override {
    return B.Insert(new BitCastInst(V, To)); // Never a constant expression.
  }

  bool isCarrier(const Instruction &I) override {
    if (isa<LoadInst, StoreInst>(I))
      return getLoadStoreType(const_cast<Instruction *>(&I))->isAggregateType();
    if (isa<PHINode, SelectInst, FreezeInst>(I))
      return I.getType()->isAggregateType();
    return Retyper::isCarrier(I) || isa<ExtractValueInst, InsertValueInst>(I);
  }
};

} // namespace

static unsigned countLanes(Type *Ty) {
  auto *Vector = dyn_cast<FixedVectorType>(Ty);
  return Vector ? Vector->getNumElements() : 1;
}

static bool hasVector(Type *Ty) {
  return Ty->isVectorTy() || any_of(Ty->subtypes(), hasVector);
}

static bool involvesVector(const Instruction &I) {
  return hasVector(I.getType()) || any_of(I.operand_values(), [](auto *V) {
           return hasVector(V->getType());
         });
}

static Value *getLane(CapBuilder &B, Value *V, unsigned N) {
  return V->getType()->isVectorTy() ? B.CreateExtractElement(V, N) : V;
}

static Value *build(CapBuilder &B, Type *Ty,
                    function_ref<Value *(unsigned)> Lane) {
  if (!Ty->isVectorTy())
    return Lane(0);
  Value *Result = PoisonValue::get(Ty);
  for (unsigned N = 0; N != countLanes(Ty); ++N)
    Result = B.CreateInsertElement(Result, Lane(N), N);
  return Result;
}

/// Bits \p Begin to \p End of \p V, which are all in one lane.
static Value *extractBits(CapBuilder &B, Value *V, unsigned Begin,
                          unsigned End) {
  unsigned Width = V->getType()->getScalarSizeInBits();
  // A lane that is poison must not spoil those that it is joined with.
  V = B.CreateFreeze(getLane(B, V, Begin / Width));
  V = B.CreateBitCast(V, B.getIntNTy(Width));
  if (Begin % Width)
    V = B.CreateLShr(V, Begin % Width);
  return B.CreateTrunc(V, B.getIntNTy(End - Begin));
}

static Value *expandBitCast(CapBuilder &B, Value *From, Type *To) {
  unsigned FromWidth = From->getType()->getScalarSizeInBits();
  unsigned Width = To->getScalarSizeInBits();
  return build(B, To, [&](unsigned N) {
    Value *Lane = nullptr;
    for (unsigned Begin = N * Width, Last = Begin + Width; Begin != Last;) {
      unsigned End = std::min<unsigned>(Last, alignTo(Begin + 1, FromWidth));
      Value *Bits =
          B.CreateZExt(extractBits(B, From, Begin, End), B.getIntNTy(Width));
      Lane = Lane ? B.CreateOr(Lane, B.CreateShl(Bits, Begin % Width)) : Bits;
      Begin = End;
    }
    return B.CreateBitCast(Lane, To->getScalarType());
  });
}

/// The vector as it is in memory, where lanes of single bits are packed.
static Type *getStoredType(Type *Ty) {
  if (Ty->getScalarSizeInBits() % 8 == 0)
    return Ty;
  return Type::getIntNTy(Ty->getContext(), Ty->getPrimitiveSizeInBits());
}

static Value *expandLoad(CapBuilder &B, LoadInst &Load) {
  Type *Ty = getStoredType(Load.getType());
  uint64_t Size = Ty->getScalarSizeInBits() / 8;
  Value *V = build(B, Ty, [&](unsigned N) {
    return B.CreateAlignedLoad(
        Ty->getScalarType(), B.offset(Load.getPointerOperand(), N * Size),
        commonAlignment(Load.getAlign(), N * Size), Load.isVolatile());
  });
  return Ty == Load.getType() ? V : expandBitCast(B, V, Load.getType());
}

static Value *expandStore(CapBuilder &B, StoreInst &Store) {
  Value *V = Store.getValueOperand(), *Last = nullptr;
  Type *Ty = getStoredType(V->getType());
  if (Ty != V->getType())
    V = expandBitCast(B, V, Ty);
  uint64_t Size = Ty->getScalarSizeInBits() / 8;
  for (unsigned N = 0; N != countLanes(Ty); ++N) {
    Value *Lane = getLane(B, V, N);
    Last = B.CreateAlignedStore(
        Lane, B.offset(Store.getPointerOperand(), N * Size),
        commonAlignment(Store.getAlign(), N * Size), Store.isVolatile());
  }
  return Last;
}

static Value *ifIndexIs(CapBuilder &B, Value *Index, unsigned N, Value *Then,
                        Value *Else) {
  if (auto *Known = dyn_cast<ConstantInt>(Index))
    return Known->equalsInt(N) ? Then : Else;
  return B.CreateSelect(
      B.CreateICmpEQ(B.CreateZExtOrTrunc(Index, B.getInt64Ty()), B.getInt64(N)),
      Then, Else);
}

static Value *expandExtract(CapBuilder &B, Value *V, Value *Index) {
  Value *Result = getLane(B, V, 0);
  for (unsigned N = 1; N != countLanes(V->getType()); ++N)
    Result = ifIndexIs(B, Index, N, getLane(B, V, N), Result);
  return Result;
}

/// Lane \p N of an instruction whose result is a vector.
static Value *computeLane(CapBuilder &B, Instruction &I, unsigned N) {
  Type *Ty = I.getType()->getScalarType();
  if (isa<InsertElementInst>(I))
    return ifIndexIs(B, I.getOperand(2), N, I.getOperand(1),
                     getLane(B, I.getOperand(0), N));
  if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
    int From = Shuffle->getMaskValue(N);
    unsigned Count = countLanes(I.getOperand(0)->getType());
    return From < 0 ? PoisonValue::get(Ty)
                    : getLane(B, I.getOperand(From / Count), From % Count);
  }
  if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    SmallVector<Value *> Args;
    for (Value *Arg : Call->args())
      Args.push_back(getLane(B, Arg, N));
    return B.CreateIntrinsic(Ty, Call->getIntrinsicID(), Args);
  }
  Instruction *Lane = I.clone();
  Lane->mutateType(Ty);
  Lane->insertBefore(&I);
  for (Use &U : Lane->operands()) {
    CapBuilder AtUse(insertionPoint(U));
    setUse(U, getLane(AtUse, U, N));
  }
  return Lane;
}

static Value *expandReduction(CapBuilder &B, IntrinsicInst &Call) {
  Intrinsic::ID ID = Call.getIntrinsicID();
  Value *V = Call.getArgOperand(Call.arg_size() - 1);
  Value *Result = Call.arg_size() == 2 ? Call.getArgOperand(0) : nullptr;
  for (unsigned N = 0; N != countLanes(V->getType()); ++N) {
    Value *Lane = getLane(B, V, N);
    auto Opcode = Instruction::BinaryOps(getArithmeticReductionInstruction(ID));
    if (!Result)
      Result = Lane;
    else if (Instruction::isBinaryOp(Opcode))
      Result = B.CreateBinOp(Opcode, Result, Lane);
    else
      Result = B.CreateBinaryIntrinsic(getMinMaxReductionIntrinsicOp(ID),
                                       Result, Lane);
  }
  return Result;
}

/// The same result from single lanes, or null if that cannot be had.
static Value *expand(Instruction &I) {
  CapBuilder B(isa<PHINode>(I) ? I.getParent()->getFirstNonPHI() : &I);
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return expandLoad(B, *Load);
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return expandStore(B, *Store);
  if (isa<BitCastInst>(I))
    return expandBitCast(B, I.getOperand(0), I.getType());
  if (isa<ExtractElementInst>(I))
    return expandExtract(B, I.getOperand(0), I.getOperand(1));
  if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    Intrinsic::ID ID = Call->getIntrinsicID();
    if (Call->getCalledFunction()->getName().starts_with(
            "llvm.vector.reduce.") &&
        ID != Intrinsic::vector_reduce_fmaximum &&
        ID != Intrinsic::vector_reduce_fminimum)
      return expandReduction(B, *Call);
    if (!isTriviallyVectorizable(ID))
      return nullptr;
  }
  return build(B, I.getType(),
               [&](unsigned N) { return computeLane(B, I, N); });
}

static bool movesFixedLane(const Instruction &I) {
  return isa<ExtractElementInst, InsertElementInst>(I) &&
         isa<ConstantInt>(I.getOperand(I.getNumOperands() - 1));
}

/// Each vector is first rebuilt lane by lane, and then each lane that is
/// extracted is taken from where it was inserted.
static void scalarize(Function &F) {
  for (Instruction *I : collect(F)) {
    if (!involvesVector(*I) || movesFixedLane(*I))
      continue;
    Value *New = expand(*I);
    if (!New)
      return reportError(*I, "this operation on vectors is not supported");
    replace(I, New);
  }
  for (ExtractElementInst *I : collect<ExtractElementInst>(F)) {
    Value *Lane = findScalarElement(
        I->getOperand(0), cast<ConstantInt>(I->getOperand(1))->getZExtValue());
    if (!Lane)
      return reportError(*I, "this constant vector is not supported");
    replace(I, Lane);
  }
  for (InsertElementInst *I : collect<InsertElementInst>(F))
    replace(I, PoisonValue::get(I->getType()));
}

void morello::lowerVectors(Module &M) {
  if (none_of(M, [](Function &F) {
        return hasVector(F.getFunctionType()) ||
               any_of(instructions(F), involvesVector);
      }))
    return;
  for (Function &F : M)
    if (!F.isDeclaration())
      removeUnreachableBlocks(F);
  VectorRetyper().run(M);
  for (Function &F : M)
    scalarize(F);
}
