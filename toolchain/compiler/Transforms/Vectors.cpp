// SPDX-License-Identifier: BSD-2-Clause
// The target has no vectors, so those of GNU C are taken apart.

#include "Transforms/Passes.h"
#include "Transforms/Retype.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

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
    return B.CreateBitCast(V, To);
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

/// Bits \p Begin to \p End of \p V, which are all in one lane.
static Value *extractBits(CapBuilder &B, Value *V, unsigned Begin,
                          unsigned End) {
  unsigned Width = V->getType()->getScalarSizeInBits();
  if (V->getType()->isVectorTy())
    V = B.CreateExtractElement(V, Begin / Width);
  V = B.CreateBitCast(V, B.getIntNTy(Width));
  if (Begin % Width)
    V = B.CreateLShr(V, Begin % Width);
  return B.CreateTrunc(V, B.getIntNTy(End - Begin));
}

static Value *expandBitCast(CapBuilder &B, Value *From, Type *To) {
  unsigned FromWidth = From->getType()->getScalarSizeInBits();
  unsigned Width = To->getScalarSizeInBits();
  Value *Result = PoisonValue::get(To);
  for (unsigned N = 0; N != countLanes(To); ++N) {
    Value *Lane = nullptr;
    for (unsigned Begin = N * Width, End; Begin != (N + 1) * Width;
         Begin = End) {
      End = std::min<unsigned>((N + 1) * Width, alignTo(Begin + 1, FromWidth));
      // One lane that is poison must not spoil its neighbours.
      Value *Bits = B.CreateFreeze(extractBits(B, From, Begin, End));
      Bits = B.CreateZExt(Bits, B.getIntNTy(Width));
      Lane = Lane ? B.CreateOr(Lane, B.CreateShl(Bits, Begin % Width)) : Bits;
    }
    Lane = B.CreateBitCast(Lane, To->getScalarType());
    Result = To->isVectorTy() ? B.CreateInsertElement(Result, Lane, N) : Lane;
  }
  return Result;
}

static Value *expandLoad(CapBuilder &B, LoadInst &Load) {
  Type *Ty = Load.getType(), *Lane = Ty->getScalarType();
  uint64_t Size = Lane->getPrimitiveSizeInBits() / 8;
  Value *Result = PoisonValue::get(Ty);
  for (unsigned N = 0; N != countLanes(Ty); ++N)
    Result = B.CreateInsertElement(
        Result,
        B.CreateAlignedLoad(Lane, B.offset(Load.getPointerOperand(), N * Size),
                            commonAlignment(Load.getAlign(), N * Size),
                            Load.isVolatile()),
        N);
  return Result;
}

static void expandStore(CapBuilder &B, StoreInst &Store) {
  Value *V = Store.getValueOperand();
  uint64_t Size = V->getType()->getScalarSizeInBits() / 8;
  for (unsigned N = 0; N != countLanes(V->getType()); ++N) {
    Value *Lane = B.CreateExtractElement(V, N);
    B.CreateAlignedStore(Lane, B.offset(Store.getPointerOperand(), N * Size),
                         commonAlignment(Store.getAlign(), N * Size),
                         Store.isVolatile());
  }
  Store.eraseFromParent();
}

/// Leaves only the operations that LLVM's Scalarizer takes apart.
void morello::lowerVectors(Module &M) {
  VectorRetyper().run(M);
  for (Function &F : M)
    for (Instruction *I : collect(F)) {
      if (!isa<LoadInst, StoreInst, BitCastInst>(I) ||
          (!I->getType()->isVectorTy() &&
           !I->getOperand(0)->getType()->isVectorTy()))
        continue;
      CapBuilder B(I);
      if (auto *Load = dyn_cast<LoadInst>(I))
        replace(I, expandLoad(B, *Load));
      else if (auto *Store = dyn_cast<StoreInst>(I))
        expandStore(B, *Store);
      else
        replace(I, expandBitCast(B, I->getOperand(0), I->getType()));
    }
}
