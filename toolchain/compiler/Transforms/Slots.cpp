// SPDX-License-Identifier: BSD-2-Clause
// Prepares a local for SROA, which cannot promote a slot that is accessed both
// as a capability and as data: a union, or a struct that is copied whole.
//
// Such a slot is split in three. Its bytes stay in the local, where they are
// only ever data. A second local has the capability that was last stored, and a
// third says whether data has been stored since, which is to say that the tag
// is gone. Usually that flag is a constant, and nothing is left of all this.

#include "Transforms/Accesses.h"
#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace morello;

static Type *getAccessedType(const Access &A) {
  return isa<LoadInst, StoreInst>(A.user()) ? getLoadStoreType(A.user())
                                            : nullptr;
}

static bool isCapability(const Access &A) {
  Type *Ty = getAccessedType(A);
  return Ty && Ty->isPointerTy();
}

static bool isPromotable(const Access &A) {
  if (A.user()->isVolatile() || A.user()->isAtomic())
    return false;
  Type *Ty = getAccessedType(A);
  if (Ty && Ty->isAggregateType())
    return !holdsCapability(Ty);
  return !isCapability(A) || A.Offset % SlotSize == 0;
}

/// True 128-bit arithmetic also gains from having the halves apart.
static bool readsHighHalf(const Access &A) {
  return any_of(A.user()->users(),
                [](User *U) { return asIntrinsic(U, CapIntrinsic::HighGet); });
}

namespace {
struct Slot {
  AllocaInst *Cap, *HoldsData;
};
} // namespace

static void splitCapabilityAccess(const Access &A, const Slot &S) {
  CapBuilder B(A.user());
  Value *LowHalf = A.Pointer->get(), *HighHalf = B.offset(LowHalf, 8);
  if (A.IsWrite) {
    Value *Cap = A.user()->getOperand(0);
    B.CreateStore(B.addressOf(Cap), LowHalf);
    B.CreateStore(B.highOf(Cap), HighHalf);
    B.CreateStore(Cap, S.Cap);
    B.CreateStore(B.getFalse(), S.HoldsData);
    A.user()->eraseFromParent();
    return;
  }
  Value *Low = B.CreateLoad(B.getInt64Ty(), LowHalf);
  Value *High = B.CreateLoad(B.getInt64Ty(), HighHalf);
  // Whichever was stored last, the bytes are up to date.
  for (User *U : to_vector(A.user()->users()))
    if (CallInst *Get = asIntrinsic(U, CapIntrinsic::AddressGet))
      replace(Get, Low);
    else if (CallInst *Get = asIntrinsic(U, CapIntrinsic::HighGet))
      replace(Get, High);
  Value *Data = B.fromHalves(Low, High);
  Value *Cap = B.CreateLoad(B.getPtrTy(), S.Cap);
  Value *HoldsData = B.CreateLoad(B.getInt1Ty(), S.HoldsData);
  replace(A.user(), B.CreateSelect(HoldsData, Data, Cap));
}

static bool overlaps(const Access &A, int64_t SlotOffset) {
  return A.Size && A.Offset < SlotOffset + int64_t(SlotSize) &&
         SlotOffset < A.Offset + int64_t(A.Size);
}

static void splitMixedSlots(AllocaInst &Local, ArrayRef<Access> Accesses) {
  SmallVector<const Access *> Caps, Data;
  for (const Access &A : Accesses)
    (isCapability(A) ? Caps : Data).push_back(&A);

  MapVector<int64_t, Slot> Mixed;
  CapBuilder B(&Local);
  for (const Access *A : Caps)
    if (!Mixed.contains(A->Offset) &&
        (readsHighHalf(*A) || any_of(Data, [&](const Access *D) {
           return overlaps(*D, A->Offset);
         })))
      Mixed[A->Offset] = {B.createLocal(B.getPtrTy()),
                          B.createLocal(B.getInt1Ty())};

  for (const Access *A : Data)
    for (auto &[Offset, S] : Mixed)
      if (A->IsWrite && overlaps(*A, Offset))
        CapBuilder(A->user()).CreateStore(B.getTrue(), S.HoldsData);
  for (const Access *A : Caps)
    if (auto *S = Mixed.find(A->Offset); S != Mixed.end())
      splitCapabilityAccess(*A, S->second);
}

/// Decides whether \p Local, which is used through \p Pointer, needs no bounds
/// and can be shown to LLVM. If so, prepares it for promotion.
bool morello::exposeLocal(AllocaInst &Local, Value &Pointer) {
  SmallVector<Access> Accesses;
  uint64_t Size = *Local.getAllocationSize(Local.getDataLayout());
  if (!findAccesses(Pointer, Accesses))
    return false;

  bool TagEnters = false, TagLeaves = false;
  SmallVector<CallInst *> Copies;
  for (const Access &A : Accesses) {
    if (!A.isWithin(Size) || !isPromotable(A))
      return false;
    if (isTaggedCopy(A.user()))
      Copies.push_back(cast<CallInst>(A.user()));
    if (isTaggedCopy(A.user()) || isCapability(A))
      (A.IsWrite ? TagEnters : TagLeaves) = true;
  }
  if (!Copies.empty()) {
    if (TagEnters && TagLeaves)
      return false;
    for (CallInst *Copy : Copies)
      relaxCopy(*Copy);
    return exposeLocal(Local, Pointer);
  }
  if (Local.getFunction()->hasOptNone())
    return true;
  // SROA would go by the local's type, and copy plain data as a capability.
  if (holdsCapability(Local.getAllocatedType()) &&
      !all_of(Accesses, getAccessedType)) {
    Local.setAllocatedType(
        ArrayType::get(Type::getInt8Ty(Local.getContext()), Size));
    Local.setOperand(0, ConstantInt::get(Local.getArraySize()->getType(), 1));
  }
  splitMixedSlots(Local, Accesses);
  return true;
}
