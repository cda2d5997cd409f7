// SPDX-License-Identifier: BSD-2-Clause
// LLVM believes that two pointers which compare equal can stand for each other,
// and that an integer can be turned back into the pointer it came from. Neither
// is true of capabilities, so it sees addresses only through address.get.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace morello;

static bool hasCast(const Value *V) {
  if (!isa<ConstantExpr, ConstantAggregate>(V))
    return false;
  return isa<PtrToIntOperator>(V) ||
         Operator::getOpcode(V) == Instruction::IntToPtr ||
         any_of(cast<Constant>(V)->operand_values(), hasCast);
}

static void expandOperands(Instruction &I) {
  for (Use &U : I.operands())
    if (auto *Expr = dyn_cast<ConstantExpr>(U); Expr && hasCast(Expr)) {
      Instruction *New = Expr->getAsInstruction();
      New->insertBefore(insertionPoint(U));
      setUse(U, New);
      expandOperands(*New);
    }
}

/// Turns the constant expressions that cast pointers into instructions.
void morello::expandConstantCasts(Function &F) {
  for (Instruction &I : instructions(F))
    expandOperands(I);
}

static Value *hideAddress(Instruction &I) {
  CapBuilder B(&I);
  Value *X, *Y;
  ICmpInst::Predicate Pred;
  if (match(&I, m_ICmp(Pred, m_Value(X), m_Value(Y))) &&
      X->getType()->isPointerTy()) {
    X = B.addressOf(X);
    return B.CreateICmp(Pred, X, B.addressOf(Y));
  }
  if (match(&I, m_PtrToInt(m_Value(X))) && !I.getType()->isIntegerTy(128))
    return B.CreateZExtOrTrunc(B.addressOf(X), I.getType());
  if (match(&I, m_IntToPtr(m_Value(X))) &&
      (!X->getType()->isIntegerTy(128) || isa<ConstantInt, SExtInst>(X)))
    return B.fromAddress(X);
  // This only saves taking the whole capability apart, which shows at -O0.
  if (match(&I, m_Trunc(m_Value(X))) && X->getType()->isIntegerTy(128) &&
      I.getType()->getIntegerBitWidth() <= 64 && isa<LoadInst, PtrToIntInst>(X))
    return B.CreateTrunc(B.addressOf(B.CreateIntToPtr(X, B.getPtrTy())),
                         I.getType());
  if (match(&I, m_Intrinsic<Intrinsic::ptrmask>(m_Value(X), m_Value(Y))))
    return B.call(CapIntrinsic::AddressSet,
                  {X, B.CreateAnd(B.addressOf(X), Y)});
  return nullptr;
}

/// Leaves only the casts between ptr and i128, which keep the tag.
void morello::hideAddresses(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<ICmpInst, CastInst, IntrinsicInst>(I))
      if (Value *New = hideAddress(I))
        replace(&I, New);
}

/// The distance from \p Cap to \p Address, if that is computed from it.
static Value *getDistance(CapBuilder &B, Value *Cap, Value *Address) {
  auto IsOwn = [&](Value *V) {
    CallInst *Get = asIntrinsic(V, CapIntrinsic::AddressGet);
    return Get && Get->getArgOperand(0) == Cap;
  };
  Value *X, *Y;
  if (match(Address, m_Add(m_Value(X), m_Value(Y))))
    return IsOwn(X) ? Y : IsOwn(Y) ? X : nullptr;
  if (match(Address, m_Sub(m_Value(X), m_Value(Y))) && IsOwn(X))
    return B.CreateNeg(Y);
  return nullptr;
}

/// Puts arithmetic on addresses into the forms that take one instruction.
void morello::lowerAddresses(Function &F) {
  SmallVector<WeakTrackingVH> Unused;
  for (Instruction *I : collect(F)) {
    if (isa<GetElementPtrInst>(I) &&
        isa<ConstantPointerNull>(I->getOperand(0))) {
      CapBuilder B(I);
      Value *Address = emitGEPOffset(&B, F.getDataLayout(), I);
      replace(I, B.CreateIntToPtr(Address, I->getType()));
    } else if (asIntrinsic(I, CapIntrinsic::AddressSet)) {
      CapBuilder B(I);
      if (Value *Distance =
              getDistance(B, I->getOperand(0), I->getOperand(1))) {
        Unused.push_back(I->getOperand(1));
        replace(I, B.CreatePtrAdd(I->getOperand(0), Distance));
      }
    }
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}
