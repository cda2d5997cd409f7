// SPDX-License-Identifier: BSD-2-Clause
// Under FENV_ACCESS or -frounding-math, clang emits constrained intrinsics,
// which the target does not have. Each becomes the ordinary operation between
// volatile accesses, so it cannot be folded, moved or dropped.

#include "Frontend/RepairIR.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

static Value *pin(IRBuilder<> &B, Value *V) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(V->getType());
  B.CreateStore(V, Slot, /*isVolatile=*/true);
  return B.CreateLoad(V->getType(), Slot, /*isVolatile=*/true);
}

static Value *createOperation(IRBuilder<> &B, ConstrainedFPIntrinsic &Call,
                              ArrayRef<Value *> Args) {
  if (auto *Compare = dyn_cast<ConstrainedFPCmpIntrinsic>(&Call))
    return B.CreateFCmp(Compare->getPredicate(), Args[0], Args[1]);
  auto CreateInstruction = [&](unsigned Opcode) {
    return Instruction::isCast(Opcode)
               ? B.CreateCast(Instruction::CastOps(Opcode), Args[0],
                              Call.getType())
               : B.CreateNAryOp(Opcode, Args);
  };
  switch (Call.getIntrinsicID()) {
#define INSTRUCTION(NAME, ARGS, ROUNDS, INTRINSIC)                             \
  case Intrinsic::INTRINSIC:                                                   \
    return CreateInstruction(Instruction::NAME);
#define FUNCTION(NAME, ARGS, ROUNDS, INTRINSIC)                                \
  case Intrinsic::INTRINSIC:                                                   \
    return B.CreateIntrinsic(Call.getType(), Intrinsic::NAME, Args);
#include "llvm/IR/ConstrainedOps.def"
  }
  llvm_unreachable("not a constrained operation");
}

void morello::lowerStrictFP(Function &F) {
  if (!F.hasFnAttribute(Attribute::StrictFP))
    return;
  // The inliner would constrain whatever it copied into such a function.
  F.removeFnAttr(Attribute::StrictFP);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<ConstrainedFPIntrinsic>(&I)) {
      IRBuilder<> B(Call);
      SmallVector<Value *, 3> Args;
      for (unsigned N = 0; N != Call->getNonMetadataArgCount(); ++N)
        Args.push_back(pin(B, Call->getArgOperand(N)));
      Call->replaceAllUsesWith(pin(B, createOperation(B, *Call, Args)));
      Call->eraseFromParent();
    }
}
