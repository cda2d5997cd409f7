// SPDX-License-Identifier: BSD-2-Clause
// Variadic arguments are in an area of the caller's frame, one in each slot.
// The callee gets it in C9, bounded and read-only, and a va_list is a pointer
// into it.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace morello;

/// Leaves a va_list as a pointer that can live in a register. The inliner must
/// still see va_start, so that initialises a local of its own.
void morello::simplifyVarArgs(Function &F) {
  for (IntrinsicInst *Call : collect<IntrinsicInst>(F)) {
    if (!isa<VAStartInst, VACopyInst, VAEndInst>(Call))
      continue;
    CapBuilder B(Call->getNextNode());
    Value *List = Call->getArgOperand(0);
    if (isa<VAStartInst>(Call)) {
      Call->setArgOperand(0, B.createLocal(B.getPtrTy()));
      B.CreateStore(B.CreateLoad(B.getPtrTy(), Call->getArgOperand(0)), List);
      continue;
    }
    if (isa<VACopyInst>(Call))
      B.CreateStore(B.CreateLoad(B.getPtrTy(), Call->getArgOperand(1)), List);
    Call->eraseFromParent();
  }
}

static Value *bound(CapBuilder &B, AllocaInst *Local, uint64_t Size) {
  return B.call(CapIntrinsic::BoundsSetStack, {Local, B.getInt64(Size)});
}

static Value *fitInSlot(CapBuilder &B, Value *Arg) {
  Type *Ty = Arg->getType();
  // ioctl() and the like read a whole address, whatever was passed.
  if (Ty->isIntegerTy() && Ty->getIntegerBitWidth() < 64)
    return B.CreateSExt(Arg, B.getInt64Ty());
  uint64_t Size = B.GetInsertBlock()->getDataLayout().getTypeAllocSize(Ty);
  if (Size <= SlotSize)
    return Arg;
  AllocaInst *Copy = B.createLocal(Ty);
  B.CreateStore(Arg, Copy);
  return bound(B, Copy, Size);
}

/// All calls of a function share \p Area, which grows to fit.
static Value *fillArea(CapBuilder &B, ArrayRef<Value *> Args,
                       AllocaInst *&Area) {
  if (Args.empty())
    return ConstantPointerNull::get(B.getPtrTy());
  Type *Ty = ArrayType::get(B.getPtrTy(), Args.size());
  if (!Area)
    Area = B.createLocal(Ty);
  if (Area->getAllocatedType()->getArrayNumElements() < Args.size())
    Area->setAllocatedType(Ty);
  for (auto [N, Arg] : enumerate(Args)) {
    Value *Fitted = fitInSlot(B, Arg);
    B.CreateAlignedStore(Fitted, B.offset(Area, N * SlotSize), SlotAlign);
  }
  constexpr uint64_t Store = 1 << 16, StoreCap = 1 << 13, StoreLocal = 1 << 12;
  return B.call(CapIntrinsic::PermsClear,
                {bound(B, Area, Args.size() * SlotSize),
                 B.getInt64(Store | StoreCap | StoreLocal)});
}

static void lowerCall(CallInst &Call, AllocaInst *&Area) {
  if (Call.isMustTailCall())
    reportError(Call, "a variadic call cannot be a guaranteed tail call");
  CapBuilder B(&Call);
  SmallVector<Type *> Params(Call.getFunctionType()->params());
  SmallVector<Value *> Args(Call.args());
  unsigned Named = Params.size();
  Value *Rest = fillArea(B, ArrayRef(Args).drop_front(Named), Area);
  Args.truncate(Named);
  Args.push_back(Rest);
  Params.push_back(Rest->getType());

  CallInst *New = B.CreateCall(FunctionType::get(Call.getType(), Params, false),
                               Call.getCalledOperand(), Args);
  AttributeList Attrs = Call.getAttributes();
  for (unsigned N = Named; N != Call.arg_size(); ++N)
    Attrs = Attrs.removeParamAttributes(B.getContext(), N);
  New->setAttributes(Attrs);
  New->addParamAttr(Named, Attribute::Nest);
  New->setCallingConv(Call.getCallingConv());
  New->copyMetadata(Call);
  replace(&Call, New);
}

void morello::lowerVarArgs(Function &F) {
  AllocaInst *Area = nullptr;
  Value *Incoming = nullptr;
  for (CallInst *Call : collect<CallInst>(F))
    if (isa<VAStartInst>(Call)) {
      if (!Incoming)
        Incoming = CapBuilder(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
                       .call(CapIntrinsic::VarArgsGet, {});
      CapBuilder(Call).CreateStore(Incoming, Call->getArgOperand(0));
      Call->eraseFromParent();
    } else if (Call->getFunctionType()->isVarArg() &&
               !isa<IntrinsicInst>(Call)) {
      lowerCall(*Call, Area);
    }
}
