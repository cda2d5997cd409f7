// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/RepairIR.h"
#include "Frontend/ExprBuilder.h"
#include "Frontend/Intcap.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace morello;

/// Clang passes a struct of one pointer as an i128, but converts between the
/// two by way of i64, which drops the tag. No cast in the source gives such a
/// pair of instructions: Lowering.h sends each through i128.
static bool isCoercion(llvm::Instruction &Outer, llvm::CastInst &Inner) {
  if (isa<llvm::ZExtInst>(Outer) && isa<llvm::PtrToIntInst>(Inner))
    return Outer.getType()->isIntegerTy(CapabilityWidth);
  return isa<llvm::IntToPtrInst>(Outer) && isa<llvm::TruncInst>(Inner) &&
         Inner.getSrcTy()->isIntegerTy(CapabilityWidth);
}

static llvm::Value *repair(llvm::Instruction &I) {
  if (isa<llvm::CastInst>(I))
    if (auto *Inner = dyn_cast<llvm::CastInst>(I.getOperand(0));
        Inner && isCoercion(I, *Inner))
      return llvm::IRBuilder<>(&I).CreateBitOrPointerCast(Inner->getOperand(0),
                                                          I.getType());
  if (auto *Call = dyn_cast<llvm::CallInst>(&I)) {
    if (Call->getCalledOperand()->getName() == OffsetFunction)
      return llvm::IRBuilder<>(&I).CreatePtrAdd(Call->getArgOperand(0),
                                                Call->getArgOperand(1));
    if (getCapIntrinsic(Call))
      Call->setAttributes({});
  }
  return nullptr;
}

void morello::repairIR(llvm::Module &M) {
  for (llvm::Function &F : M) {
    if (std::optional<CapIntrinsic> ID = getCapIntrinsic(&F))
      getDeclaration(M, *ID);
    lowerStrictFP(F);
    for (llvm::Instruction &I : make_early_inc_range(instructions(F)))
      if (llvm::Value *Replacement = repair(I)) {
        auto *Inner = dyn_cast<llvm::CastInst>(I.getOperand(0));
        I.replaceAllUsesWith(Replacement);
        I.eraseFromParent();
        if (Inner && Inner->use_empty())
          Inner->eraseFromParent();
      }
  }
  if (llvm::Function *Offset = M.getFunction(OffsetFunction))
    Offset->eraseFromParent();
}
