// SPDX-License-Identifier: BSD-2-Clause
// What happens to a module between the front end and the code generator.

#ifndef MORELLO_TRANSFORMS_TRANSFORMS_H
#define MORELLO_TRANSFORMS_TRANSFORMS_H

namespace llvm {
class Module;
} // namespace llvm

namespace morello {

struct Options {
  unsigned SpeedLevel = 0; ///< The N of -ON. It is 2 for -Os and -Oz.
  unsigned SizeLevel = 0;  ///< 1 for -Os, 2 for -Oz.
  bool UnrollLoops = true;
};

/// Makes clang's IR safe for tags, gives each object its bounds, and optimises.
/// What cannot be compiled is reported as an error to the module's context.
void optimize(llvm::Module &M, const Options &Opts);

/// Rewrites an optimised module into the subset of IR that the target takes.
/// Errors are reported in the same way.
void lowerForTarget(llvm::Module &M);

} // namespace morello

#endif
