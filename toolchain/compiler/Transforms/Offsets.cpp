// SPDX-License-Identifier: BSD-2-Clause
// A capability loses its tag if its address goes far out of bounds, even for a
// moment. So p[i + j] must not become (p + i)[j], nor (p + i)[j] become
// (p + j)[i]. InstCombine does the first, and is prevented. LICM and the
// expansion of SCEVs do the second, which is undone straight after them.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace morello;

static bool isNear(const GEPOperator &GEP, const DataLayout &DL) {
  APInt Offset(64, 0);
  return GEP.accumulateConstantOffset(DL, Offset) &&
         Offset.abs().ule(NearDistance);
}

/// InstCombine only splits a GEP with one index, so this has two.
static GEPOperator *createWhole(CapBuilder &B, Type *Element, Value *Base,
                                Value *Index, GEPNoWrapFlags Flags) {
  return cast<GEPOperator>(B.Insert(GetElementPtrInst::Create(
      ArrayType::get(Element, 0), Base, {B.getInt64(0), Index}, Flags)));
}

/// The last index of \p GEP, if that is all that it adds and selects elements.
static Value *getOnlyIndex(GEPOperator &GEP) {
  if (GEP.getNumIndices() == 1)
    return GEP.getOperand(1);
  auto *First = dyn_cast<ConstantInt>(GEP.getOperand(1));
  if (GEP.getNumIndices() == 2 && GEP.getSourceElementType()->isArrayTy() &&
      First && First->isZero())
    return GEP.getOperand(2);
  return nullptr;
}

/// Whether \p V may be an intermediate of LLVM's that is far out of bounds. It
/// drops inbounds from each that it cannot vouch for.
static bool mayBeFar(const Value *V, const DataLayout &DL) {
  auto *GEP = dyn_cast<GEPOperator>(V);
  return GEP && !GEP->isInBounds() &&
         (!isNear(*GEP, DL) || mayBeFar(GEP->getPointerOperand(), DL));
}

/// Adds the offsets of \p Outer and of its base.
static GEPOperator *merge(GEPOperator &Outer, CapBuilder &B,
                          const DataLayout &DL) {
  auto *Inner = cast<GEPOperator>(Outer.getPointerOperand());
  Type *Element = Outer.getResultElementType();
  Value *X = getOnlyIndex(*Inner), *Y = getOnlyIndex(Outer);
  if (!X || !Y || Element != Inner->getResultElementType()) {
    Element = B.getInt8Ty();
    X = emitGEPOffset(&B, DL, Inner, true);
    Y = emitGEPOffset(&B, DL, &Outer, true);
  }
  X = B.CreateSExtOrTrunc(X, B.getInt64Ty());
  Value *Sum = B.CreateAdd(X, B.CreateSExtOrTrunc(Y, B.getInt64Ty()));
  return createWhole(B, Element, Inner->getPointerOperand(), Sum,
                     GEPNoWrapFlags::none());
}

static Value *makeWhole(GetElementPtrInst &GEP) {
  const DataLayout &DL = GEP.getDataLayout();
  CapBuilder B(&GEP);
  auto *Whole = cast<GEPOperator>(&GEP);
  while (!isNear(*Whole, DL) && mayBeFar(Whole->getPointerOperand(), DL))
    Whole = merge(*Whole, B, DL);
  if (Whole->getNumIndices() != 1 || Whole->hasAllConstantIndices())
    return Whole;
  return createWhole(B, GEP.getSourceElementType(), GEP.getOperand(0),
                     GEP.getOperand(1), GEP.getNoWrapFlags());
}

bool morello::keepOffsetsWhole(Function &F) {
  SmallVector<WeakTrackingVH> Unused;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *BB)
      if (auto *GEP = dyn_cast<GetElementPtrInst>(&I))
        if (Value *Whole = makeWhole(*GEP); Whole != GEP) {
          GEP->replaceAllUsesWith(Whole);
          Unused.push_back(GEP);
        }
  return RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}
