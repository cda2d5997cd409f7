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

/// Any capability can go 8 KiB beyond either bound. This leaves room to spare.
static constexpr uint64_t NearDistance = 1024;

static bool isNear(const GEPOperator &GEP, const DataLayout &DL) {
  APInt Offset(64, 0);
  return GEP.accumulateConstantOffset(DL, Offset) &&
         Offset.abs().ule(NearDistance);
}

/// InstCombine only splits a GEP with one index, so this has two.
static Value *createWhole(CapBuilder &B, Type *Element, Value *Base,
                          Value *Index, GEPNoWrapFlags Flags) {
  return B.CreateGEP(ArrayType::get(Element, 0), Base, {B.getInt64(0), Index},
                     "", Flags);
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

/// Adds the offsets of \p Outer and its base, if that base may be far away.
/// LLVM drops inbounds from each intermediate that it cannot vouch for.
static Value *merge(GEPOperator &Outer, CapBuilder &B, const DataLayout &DL) {
  auto *Inner = dyn_cast<GEPOperator>(Outer.getPointerOperand());
  if (!Inner || Inner->isInBounds() || isNear(*Inner, DL) || isNear(Outer, DL))
    return nullptr;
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

bool morello::keepOffsetsWhole(Function &F) {
  const DataLayout &DL = F.getDataLayout();
  SmallVector<WeakTrackingVH> Unused;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *BB) {
      auto *GEP = dyn_cast<GEPOperator>(&I);
      if (!GEP)
        continue;
      CapBuilder B(&I);
      Value *New = merge(*GEP, B, DL);
      if (!New && GEP->getNumIndices() == 1 && !GEP->hasAllConstantIndices())
        New = createWhole(B, GEP->getSourceElementType(), I.getOperand(0),
                          I.getOperand(1), GEP->getNoWrapFlags());
      if (New) {
        I.replaceAllUsesWith(New);
        Unused.push_back(&I);
      }
    }
  return RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}
