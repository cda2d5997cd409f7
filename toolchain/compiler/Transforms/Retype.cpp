// SPDX-License-Identifier: BSD-2-Clause

#include "Transforms/Retype.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace morello;

bool Retyper::isCarrier(const Instruction &I) {
  return isa<ReturnInst, CallBase>(I) && !isa<IntrinsicInst>(I);
}

Type *Retyper::map(Type *Ty) {
  if (!Ty->isAggregateType() && !Ty->isFunctionTy())
    return mapScalar(Ty);
  SmallVector<Type *> Parts;
  for (Type *Part : Ty->subtypes())
    Parts.push_back(map(Part));
  if (Ty->subtypes() == ArrayRef(Parts))
    return Ty;
  if (auto *Struct = dyn_cast<StructType>(Ty))
    return StructType::get(Ty->getContext(), Parts, Struct->isPacked());
  if (Ty->isArrayTy())
    return ArrayType::get(Parts[0], Ty->getArrayNumElements());
  return FunctionType::get(Parts[0], ArrayRef(Parts).drop_front(),
                           Ty->isFunctionVarArg());
}

Value *Retyper::convert(CapBuilder &B, Value *V, Type *To) {
  if (V->getType() == To)
    return V;
  if (isa<UndefValue>(V))
    return UndefValue::get(To);
  if (!To->isAggregateType())
    return convertScalar(B, V, To);
  Value *Whole = PoisonValue::get(To);
  for (unsigned N = 0; Type *Part = ExtractValueInst::getIndexedType(To, N);
       ++N)
    Whole = B.CreateInsertValue(
        Whole, convert(B, B.CreateExtractValue(V, N), Part), N);
  return Whole;
}

AttributeList Retyper::fitAttributes(AttributeList Attrs, FunctionType *Ty) {
  LLVMContext &Context = Ty->getContext();
  auto Fit = [&](unsigned Index, Type *New) {
    AttributeMask Stale = AttributeFuncs::typeIncompatible(New);
    Stale.addAttribute(Attribute::Range).addAttribute(Attribute::NoFPClass);
    Attrs = Attrs.removeAttributesAtIndex(Context, Index, Stale);
  };
  Fit(AttributeList::ReturnIndex, Ty->getReturnType());
  for (auto [N, Param] : enumerate(Ty->params()))
    Fit(AttributeList::FirstArgIndex + N, Param);
  return Attrs;
}

void Retyper::retypeCall(CallBase &Call) {
  auto *Ty = cast<FunctionType>(map(Call.getFunctionType()));
  if (Ty == Call.getFunctionType())
    return;
  Call.mutateFunctionType(Ty);
  Call.setAttributes(fitAttributes(Call.getAttributes(), Ty));
  if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    Call.setCalledOperand(InlineAsm::get(
        Ty, Asm->getAsmString(), Asm->getConstraintString(),
        Asm->hasSideEffects(), Asm->isAlignStack(), Asm->getDialect()));
}

void Retyper::retypeSignature(Function &F) {
  auto *Ty = cast<FunctionType>(map(F.getFunctionType()));
  if (Ty == F.getFunctionType() || F.isIntrinsic())
    return;
  Function *New = Function::Create(Ty, F.getLinkage());
  F.getParent()->getFunctionList().insert(F.getIterator(), New);
  New->setIsNewDbgInfoFormat(F.IsNewDbgInfoFormat);
  New->takeName(&F);
  New->copyAttributesFrom(&F);
  New->setAttributes(fitAttributes(F.getAttributes(), Ty));
  New->setComdat(F.getComdat());
  New->copyMetadata(&F, 0);
  New->splice(New->begin(), &F);
  for (auto [From, To] : zip(F.args(), New->args())) {
    From.mutateType(To.getType());
    From.replaceAllUsesWith(&To);
    To.takeName(&From);
  }
  F.replaceAllUsesWith(New);
  F.eraseFromParent();
}

void Retyper::run(Module &M) {
  // First note the type that each operand will need, while the IR is valid.
  SmallVector<std::pair<Use *, Type *>, 0> Operands;
  SmallVector<Instruction *, 0> Carriers;
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      bool Carries = isCarrier(I);
      if (Carries)
        Carriers.push_back(&I);
      for (Use &U : I.operands())
        if (Type *New = map(U->getType()); New != U->getType())
          Operands.emplace_back(&U, Carries ? New : U->getType());
    }

  for (Instruction *I : Carriers)
    if (auto *Call = dyn_cast<CallBase>(I))
      retypeCall(*Call);
    else
      I->mutateType(map(I->getType()));
  for (Function &F : make_early_inc_range(M))
    retypeSignature(F);

  for (auto [U, Ty] : Operands) {
    CapBuilder B(insertionPoint(*U));
    setUse(*U, convert(B, *U, Ty));
  }
}
