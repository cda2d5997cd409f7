// SPDX-License-Identifier: BSD-2-Clause
// Takes a module from clang to the passes and the code generator.

#ifndef MORELLO_FRONTEND_BACKEND_H
#define MORELLO_FRONTEND_BACKEND_H

namespace clang {
class CompilerInstance;
} // namespace clang

namespace llvm {
class Module;
class raw_pwrite_stream;
} // namespace llvm

namespace morello {

/// Optimises \p M, and writes it to \p Assembly or, if that is null, to the
/// output file of \p CI. LLVM's diagnostics become those of \p CI.
void runBackend(clang::CompilerInstance &CI, llvm::Module &M,
                llvm::raw_pwrite_stream *Assembly);

} // namespace morello

#endif
