// SPDX-License-Identifier: BSD-2-Clause
// Clang's i128 may carry a tag, and LLVM would split it like any integer. So it
// travels as a ptr, and is an integer only for true 128-bit arithmetic.

#include "Transforms/Passes.h"
#include "Transforms/Retype.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace morello;

namespace {

class CapabilityRetyper : public Retyper {
  Type *mapScalar(Type *Ty) override {
    return Ty->isIntegerTy(128) ? PointerType::getUnqual(Ty->getContext()) : Ty;
  }

  Value *convertScalar(CapBuilder &B, Value *V, Type *To) override {
    if (!To->isPointerTy()) {
      Value *Low = B.CreateZExt(B.addressOf(V), To);
      return B.CreateOr(Low, B.CreateShl(B.CreateZExt(B.highOf(V), To), 64));
    }
    if (auto *Extend = dyn_cast<ZExtInst>(V))
      if (Extend->getSrcTy()->getIntegerBitWidth() <= 64)
        return B.fromAddress(Extend->getOperand(0));
    Value *High = B.CreateTrunc(B.CreateLShr(V, 64), B.getInt64Ty());
    return B.fromHalves(V, High);
  }

  bool isCarrier(const Instruction &I) override {
    if (isa<ExtractValueInst>(I))
      return !isa<IntrinsicInst>(I.getOperand(0));
    return Retyper::isCarrier(I) ||
           isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst, PHINode,
               SelectInst, FreezeInst, InsertValueInst, PtrToIntInst,
               IntToPtrInst>(I);
  }
};

} // namespace

void morello::retypeCapabilities(Module &M) {
  CapabilityRetyper().run(M);
  // What hideAddresses left of these casts is now from ptr to ptr.
  for (Function &F : M)
    for (CastInst *Cast : collect<CastInst>(F))
      if (isa<PtrToIntInst, IntToPtrInst>(Cast))
        replace(Cast, Cast->getOperand(0));
}
