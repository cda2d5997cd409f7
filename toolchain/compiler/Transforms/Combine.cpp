// SPDX-License-Identifier: BSD-2-Clause
// What InstCombine would do for our intrinsics, if it knew them.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace morello;

static Value *stripOffsets(Value *Cap) {
  // The limit is for unreachable code, where a GEP can be its own base.
  for (unsigned Depth = 0; Depth != 8 && isa<GEPOperator>(Cap); ++Depth)
    Cap = cast<GEPOperator>(Cap)->getPointerOperand();
  return Cap;
}

/// The sum of the offsets that stripOffsets strips, down to \p Base.
static Value *emitOffset(CapBuilder &B, Value *Cap, Value *Base) {
  if (Cap == Base)
    return B.getInt64(0);
  auto *GEP = cast<GEPOperator>(Cap);
  Value *Inner = emitOffset(B, GEP->getPointerOperand(), Base);
  return B.CreateAdd(
      emitGEPOffset(&B, B.GetInsertBlock()->getDataLayout(), GEP, true), Inner);
}

/// Whether \p Cap is just an integer: it has no tag, and its high half is zero.
static bool isInteger(Value *Cap) {
  return isa<ConstantPointerNull>(stripOffsets(Cap));
}

/// The capability whose address \p V is, if any.
static Value *getSource(Value *V) {
  if (CallInst *Get = asIntrinsic(V, CapIntrinsic::AddressGet))
    return Get->getArgOperand(0);
  return nullptr;
}

static Value *combineAddress(CapBuilder &B, Value *Cap) {
  if (isa<UndefValue>(Cap))
    return UndefValue::get(B.getInt64Ty());
  if (isInteger(Cap))
    return emitOffset(B, Cap, stripOffsets(Cap));
  if (ConstantInt *Bits; match(Cap, m_IntToPtr(m_ConstantInt(Bits))))
    return B.CreateZExtOrTrunc(Bits, B.getInt64Ty());
  if (CallInst *Set = asIntrinsic(Cap, CapIntrinsic::AddressSet))
    return Set->getArgOperand(1);
  if (CallInst *Set = asIntrinsic(Cap, CapIntrinsic::HighSet)) {
    Value *Low = Set->getArgOperand(0);
    Value *Known = combineAddress(B, Low);
    return Known ? Known : B.addressOf(Low);
  }
  return nullptr;
}

static Value *combineIntrinsic(CapBuilder &B, CallInst &Call, CapIntrinsic ID) {
  Value *Cap = Call.getOperand(0);
  switch (ID) {
  case CapIntrinsic::AddressGet:
    return combineAddress(B, Cap);
  case CapIntrinsic::AddressSet:
    return isInteger(Cap) ? B.fromAddress(Call.getArgOperand(1)) : nullptr;
  case CapIntrinsic::HighGet:
    if (CallInst *Set = asIntrinsic(Cap, CapIntrinsic::HighSet))
      return Set->getArgOperand(1);
    return isInteger(Cap) || isa<UndefValue>(Cap) ? B.getInt64(0) : nullptr;
  case CapIntrinsic::HighSet:
    if (match(Call.getArgOperand(1), m_CombineOr(m_Zero(), m_Undef())))
      return isInteger(Cap) ? Cap : nullptr;
    return nullptr;
  default:
    return nullptr;
  }
}

/// Whether \p X and \p Y are the same capability but for their addresses.
static bool differOnlyInAddress(Value *X, Value *Y) {
  SmallVector<const Value *, 2> OfX, OfY;
  getUnderlyingObjects(X, OfX);
  if (OfX.size() != 1 || (isa<Constant>(OfX[0]) && !isa<GlobalValue>(OfX[0])))
    return false;
  getUnderlyingObjects(Y, OfY);
  return OfX == OfY;
}

static Constant *isKnownNull(Value *Cap, const DataLayout &DL) {
  if (isa<ConstantPointerNull>(Cap))
    return ConstantInt::getTrue(Cap->getContext());
  if (!isInteger(Cap) && isKnownNonZero(Cap, DL))
    return ConstantInt::getFalse(Cap->getContext());
  return nullptr;
}

/// Tests each value of \p Phi before it is merged, if some outcomes are then
/// known. Jump threading does the rest.
static Value *testBeforeMerge(PHINode &Phi, Instruction &Test) {
  const DataLayout &DL = Phi.getDataLayout();
  auto *Branch = dyn_cast<BranchInst>(Phi.getParent()->getTerminator());
  if (!Branch || !Branch->isConditional() || Branch->getCondition() != &Test ||
      none_of(Phi.incoming_values(),
              [&](Value *V) { return isKnownNull(V, DL); }) ||
      any_of(Phi.blocks(), [](BasicBlock *BB) {
        return !isa<BranchInst, SwitchInst>(BB->getTerminator());
      }))
    return nullptr;
  PHINode *IsNull =
      CapBuilder(&Phi).CreatePHI(Test.getType(), Phi.getNumIncomingValues());
  for (auto [Cap, From] : zip(Phi.incoming_values(), Phi.blocks())) {
    CapBuilder B(From->getTerminator());
    Value *Outcome = IsNull->getBasicBlockIndex(From) < 0
                         ? isKnownNull(Cap, DL)
                         : IsNull->getIncomingValueForBlock(From);
    IsNull->addIncoming(Outcome ? Outcome : B.CreateIsNull(B.addressOf(Cap)),
                        From);
  }
  return IsNull;
}

static Value *combineCompare(CapBuilder &B, ICmpInst &Compare) {
  Value *X = getSource(Compare.getOperand(0));
  if (!X || Compare.isSigned())
    return nullptr;
  // LLVM may swap these two if they are equal, and can then count loops.
  if (Value *Y = getSource(Compare.getOperand(1)))
    return differOnlyInAddress(X, Y)
               ? B.CreateICmp(Compare.getPredicate(), X, Y)
               : nullptr;
  if (!Compare.isEquality() || !match(Compare.getOperand(1), m_Zero()))
    return nullptr;
  Value *IsNull = isKnownNull(X, Compare.getDataLayout());
  if (!IsNull && isa<PHINode>(X))
    IsNull = testBeforeMerge(*cast<PHINode>(X), Compare);
  if (!IsNull || Compare.getPredicate() == ICmpInst::ICMP_EQ)
    return IsNull;
  return B.CreateNot(IsNull);
}

static Value *combineDifference(CapBuilder &B, Instruction &Sub) {
  Value *X = getSource(Sub.getOperand(0)), *Y = getSource(Sub.getOperand(1));
  if (!X || !Y || stripOffsets(X) != stripOffsets(Y))
    return nullptr;
  Value *Base = stripOffsets(X);
  Value *Offset = emitOffset(B, X, Base);
  return B.CreateSub(Offset, emitOffset(B, Y, Base));
}

static Value *combine(Instruction &I) {
  if (!isa<CallInst, ICmpInst>(I) && I.getOpcode() != Instruction::Sub)
    return nullptr;
  CapBuilder B(&I);
  if (auto *Compare = dyn_cast<ICmpInst>(&I))
    return combineCompare(B, *Compare);
  if (!isa<CallInst>(I))
    return combineDifference(B, I);
  auto ID = getCapIntrinsic(&I);
  return ID ? combineIntrinsic(B, cast<CallInst>(I), *ID) : nullptr;
}

bool morello::combineCapabilities(Function &F) {
  SmallVector<WeakTrackingVH> Unused;
  for (BasicBlock *BB : depth_first(&F))
    for (Instruction &I : *BB)
      if (Value *New = I.use_empty() ? nullptr : combine(I)) {
        I.replaceAllUsesWith(New);
        Unused.push_back(&I);
      }
  return RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}
