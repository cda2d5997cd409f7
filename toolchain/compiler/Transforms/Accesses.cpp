// SPDX-License-Identifier: BSD-2-Clause

#include "Transforms/Accesses.h"
#include "Support/Intrinsics.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace morello;

bool morello::isCallOf(const Value *V, StringRef Name) {
  const auto *Call = dyn_cast<CallInst>(V);
  return Call && Call->getCalledFunction() &&
         Call->getCalledFunction()->getName() == Name;
}

bool morello::isTaggedCopy(const Value *V) {
  return isCallOf(V, CopyName) || isCallOf(V, MoveName);
}

bool morello::isObjectMarker(const Value *V) {
  return isa<IntrinsicInst>(V) &&
         (isCallOf(V, GuardName) ||
          getCapIntrinsic(V) == CapIntrinsic::BoundsSetStack);
}

std::optional<Access> morello::getAccess(Use &U, int64_t Offset) {
  auto *I = cast<Instruction>(U.getUser());
  auto Of = [&](Type *Ty, bool IsWrite) {
    return Access{&U, Offset, I->getDataLayout().getTypeStoreSize(Ty), IsWrite};
  };
  unsigned Operand = U.getOperandNo();
  if (isa<LoadInst>(I))
    return Of(I->getType(), false);
  if (isa<StoreInst>(I) && Operand == StoreInst::getPointerOperandIndex())
    return Of(I->getOperand(0)->getType(), true);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) && Operand == 0)
    return Of(I->getOperand(1)->getType(), true);
  if (isa<MemIntrinsic>(I) || isTaggedCopy(I))
    if (auto *Size = dyn_cast<ConstantInt>(I->getOperand(2)))
      return Access{&U, Offset, Size->getZExtValue(), Operand == 0};
  return std::nullopt;
}

static bool findAt(Value &V, const APInt &Offset,
                   SmallVectorImpl<Access> &Found) {
  bool Complete = true;
  for (Use &U : V.uses()) {
    auto *I = cast<Instruction>(U.getUser());
    APInt Next = Offset;
    if (auto *GEP = dyn_cast<GetElementPtrInst>(I))
      Complete &= GEP->accumulateConstantOffset(I->getDataLayout(), Next) &&
                  findAt(*GEP, Next, Found);
    else if (auto A = getAccess(U, Offset.getSExtValue()))
      Found.push_back(*A);
    else
      Complete &= I->isLifetimeStartOrEnd();
  }
  return Complete;
}

bool morello::findAccesses(Value &Base, SmallVectorImpl<Access> &Found) {
  return findAt(Base, APInt(64, 0), Found);
}
