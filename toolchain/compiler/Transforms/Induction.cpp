// SPDX-License-Identifier: BSD-2-Clause
// Strength reduction, in place of LLVM's, which derives one pointer from
// another and starts them out of bounds. Here an address that moves by a fixed
// step gets a pointer of its own, and that takes only values which the source
// computes too.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace morello;

/// Each takes a register for the whole loop.
static constexpr unsigned MaxNewPointers = 4;

/// Gives each loop a block into which we and the target can hoist.
bool morello::addPreheaders(Function &F, FunctionAnalysisManager &FAM) {
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  auto &Tree = FAM.getResult<DominatorTreeAnalysis>(F);
  bool Changed = false;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (!L->getLoopPreheader())
      Changed |= !!InsertPreheaderForLoop(L, &Tree, &Loops, nullptr, false);
  return Changed;
}

/// Whether \p L spends an instruction on \p Offset alone. A shift and an
/// extension are part of a load or a store.
static bool takesInstruction(Value *Offset, const Loop &L) {
  Value *Inner;
  if (match(Offset, m_OneUse(m_Shl(m_Value(Inner), m_ConstantInt()))))
    Offset = Inner;
  if (match(Offset, m_OneUse(m_ZExtOrSExt(m_Value(Inner)))))
    Offset = Inner;
  auto *Op = dyn_cast<BinaryOperator>(Offset);
  return Op && Op->hasOneUse() && L.contains(Op);
}

static bool reduce(GetElementPtrInst &GEP, Loop &L, ScalarEvolution &SE) {
  Value *Base = &GEP;
  SmallVector<const SCEV *> Offsets;
  bool Saves = false;
  while (!L.isLoopInvariant(Base)) {
    auto *Part = dyn_cast<GetElementPtrInst>(Base);
    if (!Part || (Part != &GEP && !Part->hasOneUse()))
      return false;
    Saves |= Part != &GEP || takesInstruction(Part->getOperand(1), L);
    Offsets.push_back(SE.getSCEV(Part->getOperand(1)));
    Base = Part->getPointerOperand();
  }
  if (!Saves)
    return false;
  auto *Rec = dyn_cast<SCEVAddRecExpr>(SE.getAddExpr(Offsets));
  Instruction *Entry = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(SE, GEP.getDataLayout(), "step", false);
  if (!Rec || Rec->getLoop() != &L || !Rec->isAffine() ||
      !all_of(Rec->operands(), [&](const SCEV *S) {
        return Expander.isSafeToExpandAt(S, Entry);
      }))
    return false;

  Value *Start = Expander.expandCodeFor(Rec->getStart(), nullptr, Entry);
  Value *Step = Expander.expandCodeFor(Rec->getOperand(1), nullptr, Entry);
  PHINode *Phi =
      CapBuilder(&L.getHeader()->front()).CreatePHI(GEP.getType(), 2);
  Value *First = CapBuilder(Entry).CreatePtrAdd(Base, Start);
  Value *Next =
      CapBuilder(L.getLoopLatch()->getTerminator()).CreatePtrAdd(Phi, Step);
  for (BasicBlock *From : predecessors(L.getHeader()))
    Phi->addIncoming(L.contains(From) ? Next : First, From);
  GEP.replaceAllUsesWith(Phi);
  return true;
}

/// The GEP from which \p Pointer is at most a member's distance.
static GetElementPtrInst *getMovingPart(Value *Pointer) {
  ConstantInt *Member;
  if (Value *Element;
      Pointer &&
      match(Pointer, m_PtrAdd(m_Value(Element), m_ConstantInt(Member))))
    Pointer = Member->getValue().abs().ule(NearDistance) ? Element : nullptr;
  return dyn_cast_or_null<GetElementPtrInst>(Pointer);
}

/// Runs after splitOffsets, so each GEP adds one number of bytes.
bool morello::reduceStrength(Function &F, FunctionAnalysisManager &FAM) {
  auto &Tree = FAM.getResult<DominatorTreeAnalysis>(F);
  SmallVector<WeakTrackingVH> Unused;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!L->isInnermost() || !L->getLoopPreheader() || !L->getLoopLatch())
      continue;
    // Only an address that each round accesses is sure to stay within bounds.
    SmallSetVector<GetElementPtrInst *, 8> InEachRound;
    for (BasicBlock *BB : L->blocks())
      if (Tree.dominates(BB, L->getLoopLatch()))
        for (Instruction &I : *BB)
          if (auto *GEP = getMovingPart(getLoadStorePointerOperand(&I)))
            InEachRound.insert(GEP);
    size_t Limit = Unused.size() + MaxNewPointers;
    for (GetElementPtrInst *GEP : InEachRound)
      if (Unused.size() != Limit &&
          reduce(*GEP, *L, FAM.getResult<ScalarEvolutionAnalysis>(F)))
        Unused.push_back(GEP);
  }
  return RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}
