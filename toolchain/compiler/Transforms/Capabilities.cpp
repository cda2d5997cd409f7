// SPDX-License-Identifier: BSD-2-Clause

#include "Transforms/Capabilities.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace morello;

CallInst *CapBuilder::call(CapIntrinsic ID, ArrayRef<Value *> Args) {
  return CreateCall(getDeclaration(*GetInsertBlock()->getModule(), ID), Args);
}

Value *CapBuilder::addressOf(Value *Cap) {
  if (isa<ConstantPointerNull>(Cap))
    return getInt64(0);
  return call(CapIntrinsic::AddressGet, Cap);
}

Value *CapBuilder::highOf(Value *Cap) {
  return call(CapIntrinsic::HighGet, Cap);
}

// This is not inttoptr, which LLVM takes for the inverse of ptrtoint.
Value *CapBuilder::fromAddress(Value *Address) {
  return CreatePtrAdd(ConstantPointerNull::get(getPtrTy()),
                      CreateZExtOrTrunc(Address, getInt64Ty()));
}

Value *CapBuilder::fromHalves(Value *Address, Value *High) {
  Value *Cap = fromAddress(Address);
  return High == getInt64(0) ? Cap : call(CapIntrinsic::HighSet, {Cap, High});
}

Value *CapBuilder::alignUp(Value *Cap, Value *Mask) {
  return CreatePtrAdd(Cap, CreateAnd(CreateNeg(addressOf(Cap)), Mask));
}

Value *CapBuilder::offset(Value *Cap, uint64_t Bytes) {
  return Bytes ? CreateInBoundsPtrAdd(Cap, getInt64(Bytes)) : Cap;
}

AllocaInst *CapBuilder::createLocal(Type *Ty) {
  BasicBlock &Entry = GetInsertBlock()->getParent()->getEntryBlock();
  return new AllocaInst(Ty, 0, "", Entry.begin());
}

CallInst *morello::asIntrinsic(Value *V, CapIntrinsic ID) {
  auto *Call = dyn_cast<CallInst>(V);
  return Call && getCapIntrinsic(Call) == ID ? Call : nullptr;
}

bool morello::holdsCapability(Type *Ty) {
  return Ty->isPointerTy() || Ty->isIntegerTy(128) ||
         any_of(Ty->subtypes(), holdsCapability);
}

Instruction *morello::insertionPoint(Use &U) {
  if (auto *Phi = dyn_cast<PHINode>(U.getUser()))
    return Phi->getIncomingBlock(U)->getTerminator();
  return cast<Instruction>(U.getUser());
}

void morello::setUse(Use &U, Value *V) {
  if (auto *Phi = dyn_cast<PHINode>(U.getUser()))
    Phi->setIncomingValueForBlock(Phi->getIncomingBlock(U), V);
  else
    U.set(V);
}

void morello::replace(Instruction *Old, Value *New) {
  if (isa<Instruction>(New) && !New->hasName())
    New->takeName(Old);
  Old->replaceAllUsesWith(New);
  Old->eraseFromParent();
}

void morello::reportError(const Instruction &I, const Twine &Message) {
  I.getContext().diagnose(
      DiagnosticInfoUnsupported(*I.getFunction(), Message, I.getDebugLoc()));
}
