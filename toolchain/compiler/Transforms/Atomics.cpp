// SPDX-License-Identifier: BSD-2-Clause
// Read-modify-write operations that have no instruction become loops.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;
using namespace morello;

static Value *getAddress(CapBuilder &B, Value *Intcap) {
  return B.CreateTrunc(Intcap, B.getInt64Ty());
}

static Value *withAddress(CapBuilder &B, Value *Intcap, Value *Address) {
  Value *Cap = B.CreateIntToPtr(Intcap, B.getPtrTy());
  return B.CreatePtrToInt(B.call(CapIntrinsic::AddressSet, {Cap, Address}),
                          Intcap->getType());
}

/// For __atomic_add_fetch and the like, clang repeats the operation on the old
/// value. That too must act on the address.
static void narrowRepeat(Value *Old) {
  SmallVector<User *> Repeats;
  copy_if(Old->users(), std::back_inserter(Repeats), [](User *U) {
    return isa<BinaryOperator>(U) || (isa<ICmpInst>(U) && U->hasOneUse() &&
                                      isa<SelectInst>(U->user_back()));
  });
  for (User *U : Repeats) {
    auto *I = cast<Instruction>(U);
    CapBuilder B(I);
    Value *X = getAddress(B, I->getOperand(0));
    Value *Y = getAddress(B, I->getOperand(1));
    if (auto *Compare = dyn_cast<ICmpInst>(I)) { // A min or a max.
      Value *Keep = B.CreateICmp(Compare->getPredicate(), X, Y);
      replace(cast<SelectInst>(I->user_back()),
              withAddress(B, Old, B.CreateSelect(Keep, X, Y)));
      I->eraseFromParent();
      continue;
    }
    auto Opcode = cast<BinaryOperator>(I)->getOpcode();
    Value *New = withAddress(B, Old, B.CreateBinOp(Opcode, X, Y));
    replace(I, New);
    narrowRepeat(New); // A nand is two operations.
  }
}

static Value *computeNew(CapBuilder &B, AtomicRMWInst &RMW, Value *Old) {
  auto Op = RMW.getOperation();
  Value *Operand = RMW.getValOperand();
  if (!RMW.getType()->isIntegerTy(128))
    return buildAtomicRMWValue(Op, B, Old, Operand);
  Value *Address = getAddress(B, Old);
  return withAddress(
      B, Old, buildAtomicRMWValue(Op, B, Address, getAddress(B, Operand)));
}

static void expandToLoop(AtomicRMWInst &RMW) {
  BasicBlock *Before = RMW.getParent();
  BasicBlock *Loop = Before->splitBasicBlock(&RMW, "atomic.loop");
  BasicBlock *After = Loop->splitBasicBlock(&RMW, "atomic.end");

  CapBuilder B(Before->getTerminator());
  Type *Ty = RMW.getType();
  Type *Bits = B.getIntNTy(Ty->getPrimitiveSizeInBits());
  Value *Pointer = RMW.getPointerOperand();
  LoadInst *First =
      B.CreateAlignedLoad(Bits, Pointer, RMW.getAlign(), RMW.isVolatile());
  First->setAtomic(AtomicOrdering::Monotonic);

  B.SetInsertPoint(Loop->getTerminator());
  PHINode *Expected = B.CreatePHI(Bits, 2);
  Value *Old = B.CreateBitCast(Expected, Ty);
  AtomicCmpXchgInst *Swap = B.CreateAtomicCmpXchg(
      Pointer, Expected, B.CreateBitCast(computeNew(B, RMW, Old), Bits),
      RMW.getAlign(), RMW.getOrdering(), AtomicOrdering::Monotonic);
  Swap->setVolatile(RMW.isVolatile());
  Expected->addIncoming(First, Before);
  Expected->addIncoming(B.CreateExtractValue(Swap, 0), Loop);
  B.CreateCondBr(B.CreateExtractValue(Swap, 1), After, Loop);
  Loop->back().eraseFromParent();
  replace(&RMW, Old);
}

void morello::expandAtomics(Function &F) {
  for (AtomicRMWInst *RMW : collect<AtomicRMWInst>(F)) {
    bool OnAddress = RMW->getType()->isIntegerTy(128) &&
                     RMW->getOperation() != AtomicRMWInst::Xchg;
    if (OnAddress)
      narrowRepeat(RMW);
    if (OnAddress || RMW->getType()->isFloatingPointTy() ||
        RMW->getOperation() == AtomicRMWInst::Nand)
      expandToLoop(*RMW);
  }
}
