// SPDX-License-Identifier: BSD-2-Clause
// Building and recognising operations on capabilities.

#ifndef MORELLO_TRANSFORMS_CAPABILITIES_H
#define MORELLO_TRANSFORMS_CAPABILITIES_H

#include "Support/Intrinsics.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace morello {

/// The size and the alignment of a capability. Memory has one tag for each
/// such slot.
inline constexpr uint64_t SlotSize = 16;
inline constexpr llvm::Align SlotAlign = llvm::Align::Constant<SlotSize>();

/// Any capability can go 8 KiB beyond either bound and keep its tag. This
/// leaves room to spare.
inline constexpr uint64_t NearDistance = 1024;

class CapBuilder : public llvm::IRBuilder<> {
public:
  explicit CapBuilder(llvm::Instruction *Before) : IRBuilder(Before) {}

  llvm::CallInst *call(CapIntrinsic ID, llvm::ArrayRef<llvm::Value *> Args);
  llvm::Value *addressOf(llvm::Value *Cap);
  llvm::Value *highOf(llvm::Value *Cap);
  /// The null capability, moved to \p Address.
  llvm::Value *fromAddress(llvm::Value *Address);
  /// An untagged capability with the given halves.
  llvm::Value *fromHalves(llvm::Value *Address, llvm::Value *High);
  /// \p Cap, moved up until its address has none of the bits of \p Mask.
  llvm::Value *alignUp(llvm::Value *Cap, llvm::Value *Mask);
  llvm::Value *offset(llvm::Value *Cap, uint64_t Bytes);
  /// A local in the entry block.
  llvm::AllocaInst *createLocal(llvm::Type *Ty);
};

/// \p V, if it is a call of \p ID.
llvm::CallInst *asIntrinsic(llvm::Value *V, CapIntrinsic ID);

/// Whether a value of type \p Ty can be or contain a capability.
bool holdsCapability(llvm::Type *Ty);

/// Where to compute a new value for \p U.
llvm::Instruction *insertionPoint(llvm::Use &U);

/// Sets \p U, and any other edge by which the same block enters the same phi.
void setUse(llvm::Use &U, llvm::Value *V);

/// Gives the name and the uses of \p Old to \p New, and erases it.
void replace(llvm::Instruction *Old, llvm::Value *New);

void reportError(const llvm::Instruction &I, const llvm::Twine &Message);

/// The instructions of one class, as a list that survives changes to \p F.
template <typename T = llvm::Instruction>
llvm::SmallVector<T *, 0> collect(llvm::Function &F) {
  llvm::SmallVector<T *, 0> Found;
  for (llvm::Instruction &I : instructions(F))
    if (auto *Match = llvm::dyn_cast<T>(&I))
      Found.push_back(Match);
  return Found;
}

} // namespace morello

#endif
