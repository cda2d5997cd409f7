// SPDX-License-Identifier: BSD-2-Clause
// Writing a byte of a capability clears its tag, even if no bit changes. LLVM
// drops a store of the value that it has just loaded from the same place, so
// such a load is frozen, which hides where the value came from and costs
// nothing.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

using namespace llvm;
using namespace morello;

/// Whether C lets \p Store write to part of a pointer: it is by way of a char,
/// a union or may_alias.
static bool mayWritePointer(const StoreInst &Store) {
  const MDNode *Tag = Store.getMetadata(LLVMContext::MD_tbaa);
  Type *Ty = Store.getValueOperand()->getType();
  if (!Tag || Ty->isPointerTy())
    return Ty->isIntegerTy(8);
  auto *Name =
      dyn_cast<MDString>(cast<MDNode>(Tag->getOperand(1))->getOperand(0));
  return Name && Name->getString() == "omnipotent char";
}

/// Three operations are enough for `*p ^= 0` on a char.
static bool freezeSources(Use &U, Type *Ty, unsigned Depth = 3) {
  if (isa<LoadInst>(U) && U->getType() == Ty) {
    U.set(CapBuilder(insertionPoint(U)).CreateFreeze(U));
    return true;
  }
  bool Changed = false;
  if (Depth && isa<CastInst, BinaryOperator>(U))
    for (Use &Operand : cast<Instruction>(U)->operands())
      Changed |= freezeSources(Operand, Ty, Depth - 1);
  return Changed;
}

bool morello::keepRewrites(Function &F) {
  bool Changed = false;
  for (StoreInst *Store : collect<StoreInst>(F))
    if (Use &Stored = Store->getOperandUse(0); mayWritePointer(*Store))
      Changed |= freezeSources(Stored, Stored->getType());
  return Changed;
}

/// The target folds a load into its user only if nothing is between them.
void morello::thawLoads(Function &F) {
  for (FreezeInst *Freeze : collect<FreezeInst>(F))
    if (isa<LoadInst>(Freeze->getOperand(0)))
      replace(Freeze, Freeze->getOperand(0));
}
