// SPDX-License-Identifier: BSD-2-Clause
// The instruction selector sees one block at a time. These two steps take the
// place of CodeGenPrepare: they put each part of an address where it is
// cheapest.

#include "Target/Operands.h"
#include "Transforms/Accesses.h"
#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace morello;

/// Moves \p V out of the loops in which it does not change.
static Value *hoist(Value *V, LoopInfo &Loops) {
  auto *I = dyn_cast<Instruction>(V);
  bool Moved;
  while (Loop *L = I ? Loops.getLoopFor(I->getParent()) : nullptr)
    if (!L->makeLoopInvariant(I, Moved))
      break;
  return V;
}

static Value *split(GetElementPtrInst &GEP, LoopInfo &Loops) {
  const DataLayout &DL = GEP.getDataLayout();
  CapBuilder B(&GEP);
  Value *Pointer = GEP.getPointerOperand();
  uint64_t Offset = 0;
  auto Add = [&](Value *Bytes) {
    if (Bytes != B.getInt64(0))
      Pointer = hoist(B.CreatePtrAdd(Pointer, Bytes), Loops);
  };
  for (auto Step = gep_type_begin(GEP); Step != gep_type_end(GEP); ++Step) {
    Value *Index = Step.getOperand();
    if (StructType *Struct = Step.getStructTypeOrNull()) {
      Offset += DL.getStructLayout(Struct)->getElementOffset(
          cast<ConstantInt>(Index)->getZExtValue());
      continue;
    }
    uint64_t Stride = Step.getSequentialElementStride(DL);
    Index = B.CreateSExtOrTrunc(Index, B.getInt64Ty());
    if (auto *Known = dyn_cast<ConstantInt>(Index)) {
      Offset += Known->getZExtValue() * Stride;
      continue;
    }
    Add(B.getInt64(std::exchange(Offset, 0)));
    if (!isPowerOf2_64(Stride))
      Index = B.CreateMul(Index, B.getInt64(Stride));
    else if (Stride != 1)
      Index = B.CreateShl(Index, Log2_64(Stride));
    Add(hoist(Index, Loops));
  }
  Add(B.getInt64(Offset));
  return Pointer;
}

/// Makes each GEP a chain of single additions, which can be hoisted and shared.
bool morello::splitOffsets(Function &F, LoopInfo &Loops) {
  for (GetElementPtrInst *GEP : collect<GetElementPtrInst>(F))
    replace(GEP, split(*GEP, Loops));
  return true;
}

namespace {

class Sinker {
public:
  explicit Sinker(LoopInfo &Loops) : Loops(Loops) {}
  ~Sinker() { RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused); }

  void visit(Instruction &I);

private:
  Instruction *sink(Use &U, Instruction *Before);
  Instruction *sink(Use &U) { return sink(U, insertionPoint(U)); }
  void sinkIndex(Use &Index);
  void sinkAddress(Use &Pointer, uint64_t Size);
  void sinkBounds(Use &Pointer);

  LoopInfo &Loops;
  DenseMap<std::pair<Value *, BasicBlock *>, Instruction *> Copies;
  SmallVector<WeakTrackingVH> Unused;
};

} // namespace

/// Has \p U use a copy of its value that is computed in the block of \p Before.
Instruction *Sinker::sink(Use &U, Instruction *Before) {
  auto *Original = cast<Instruction>(U);
  if (Original->getParent() == Before->getParent())
    return Original;
  Instruction *&Copy = Copies[{Original, Before->getParent()}];
  if (!Copy || Before->comesBefore(Copy)) {
    Copy = Original->clone();
    Copy->insertBefore(Before);
    Copy->setDebugLoc(Before->getDebugLoc());
    Unused.push_back(Original);
  }
  setUse(U, Copy);
  return Copy;
}

void Sinker::sinkIndex(Use &Index) {
  if (isa<SExtInst, ZExtInst>(Index) &&
      cast<CastInst>(Index)->getSrcTy()->isIntegerTy(32))
    sink(Index);
}

void Sinker::sinkAddress(Use &Pointer, uint64_t Size) {
  auto *GEP = dyn_cast<GetElementPtrInst>(Pointer);
  if (!GEP)
    return;
  if (auto *Constant = dyn_cast<ConstantInt>(GEP->getOperand(1))) {
    if (Morello::isAccessOffset(Constant->getSExtValue(), Size))
      sink(Pointer);
    return;
  }
  // An address that a loop does not change needs one register there, not two.
  Loop *L = Loops.getLoopFor(insertionPoint(Pointer)->getParent());
  if (L && !L->contains(GEP))
    return;
  Use &Index = sink(Pointer)->getOperandUse(1);
  if (isa<Instruction>(Index) &&
      match(Index.get(), m_Shl(m_Value(), m_SpecificInt(Log2_64(Size)))))
    sinkIndex(sink(Index)->getOperandUse(0));
  else
    sinkIndex(Index);
}

/// Bounds are cheaper to set again than to keep, except in a loop.
void Sinker::sinkBounds(Use &Pointer) {
  Instruction *Before = insertionPoint(Pointer);
  if (Loop *L = Loops.getLoopFor(Before->getParent())) {
    BasicBlock *Entry = L->getOutermostLoop()->getLoopPredecessor();
    if (!Entry || L->getOutermostLoop()->contains(cast<Instruction>(Pointer)))
      return;
    Before = Entry->getTerminator();
  }
  sink(Pointer, Before);
}

void Sinker::visit(Instruction &I) {
  if (isa<LoadInst, StoreInst>(I))
    if (uint64_t Size =
            I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I)))
      sinkAddress(I.getOperandUse(I.getNumOperands() - 1), Size);
  if (isa<BranchInst, SelectInst>(I) && isa<CmpInst>(I.getOperand(0)))
    visit(*sink(I.getOperandUse(0)));
  for (Use &U : I.operands())
    if (asIntrinsic(U, CapIntrinsic::BoundsSetStack))
      sinkBounds(U);
    else if (asIntrinsic(U, CapIntrinsic::AddressGet) && !isa<PHINode>(I))
      sink(U);
}

/// Repeats what an instruction can do for free in the block of that
/// instruction.
bool morello::sinkIntoUsers(Function &F, LoopInfo &Loops) {
  Sinker S(Loops);
  for (Instruction *I : collect(F))
    S.visit(*I);
  return true;
}
