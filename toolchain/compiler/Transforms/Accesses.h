// SPDX-License-Identifier: BSD-2-Clause
// Which bytes an instruction reads or writes, and of which object.

#ifndef MORELLO_TRANSFORMS_ACCESSES_H
#define MORELLO_TRANSFORMS_ACCESSES_H

#include "llvm/IR/Instructions.h"
#include <optional>

namespace morello {

/// Declarations that exist only while a module is optimised.
///
/// A copy or a move is a memcpy or a memmove that keeps tags: (to, from, size).
inline constexpr llvm::StringLiteral CopyName = "morello.copy";
inline constexpr llvm::StringLiteral MoveName = "morello.move";
/// A guard returns its operand, a global: (global, size). It does for a global
/// what bounds.set.stack does for a local, in that LLVM cannot tell which
/// object is behind it, and so cannot delete an access that ought to fault.
inline constexpr llvm::StringLiteral GuardName = "llvm.morello.guard";

bool isCallOf(const llvm::Value *V, llvm::StringRef Name);
bool isTaggedCopy(const llvm::Value *V);

/// Whether \p V is a guard or the bounds of a local.
bool isObjectMarker(const llvm::Value *V);

/// Replaces a tagged copy by the intrinsic, which need not keep tags.
void relaxCopy(llvm::CallInst &Copy);

struct Access {
  llvm::Use *Pointer;
  int64_t Offset;
  uint64_t Size;
  bool IsWrite;

  llvm::Instruction *user() const {
    return llvm::cast<llvm::Instruction>(Pointer->getUser());
  }
  bool isWithin(uint64_t Length) const {
    return Offset >= 0 && Size <= Length && uint64_t(Offset) <= Length - Size;
  }
};

/// The access of a constant size that is made through \p Pointer, if any.
std::optional<Access> getAccess(llvm::Use &Pointer, int64_t Offset);

/// Finds the accesses of a constant size at a constant offset from \p Base.
/// Returns whether \p Base has no other use but to mark its lifetime.
bool findAccesses(llvm::Value &Base, llvm::SmallVectorImpl<Access> &Found);

} // namespace morello

#endif
