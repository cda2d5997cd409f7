// SPDX-License-Identifier: BSD-2-Clause
// Changes the type in which values travel, but not the one they compute in.

#ifndef MORELLO_TRANSFORMS_RETYPE_H
#define MORELLO_TRANSFORMS_RETYPE_H

#include "Transforms/Capabilities.h"

namespace morello {

/// Retypes all arguments and results of functions, and the operands and results
/// of the instructions that a subclass calls carriers. Values are converted
/// where they pass between a carrier and any other instruction.
class Retyper {
public:
  virtual ~Retyper() = default;
  void run(llvm::Module &M);

protected:
  /// The new type for \p Ty, which is no struct or array.
  virtual llvm::Type *mapScalar(llvm::Type *Ty) = 0;
  /// Converts to the new type or from it.
  virtual llvm::Value *convertScalar(CapBuilder &B, llvm::Value *V,
                                     llvm::Type *To) = 0;
  /// By default, returns and calls of anything but an intrinsic.
  virtual bool isCarrier(const llvm::Instruction &I);

private:
  llvm::Type *map(llvm::Type *Ty);
  llvm::Value *convert(CapBuilder &B, llvm::Value *V, llvm::Type *To);
  llvm::AttributeList fitAttributes(llvm::AttributeList Attrs,
                                    llvm::FunctionType *Ty);
  void retypeCall(llvm::CallBase &Call);
  void retypeSignature(llvm::Function &F);
};

} // namespace morello

#endif
