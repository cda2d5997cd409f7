// SPDX-License-Identifier: BSD-2-Clause
// Clang as a front end for CHERI C, as the driver sees it.

#ifndef MORELLO_FRONTEND_FRONTEND_H
#define MORELLO_FRONTEND_FRONTEND_H

namespace clang {
class CompilerInstance;
} // namespace clang

namespace llvm {
class raw_pwrite_stream;
} // namespace llvm

namespace morello {

/// Compiles the input of \p CI, which has its invocation and diagnostics, into
/// \p Assembly. If that is null, does the invocation's own action, such as -E
/// or -emit-llvm. Returns false after an error.
bool compile(clang::CompilerInstance &CI, llvm::raw_pwrite_stream *Assembly);

} // namespace morello

#endif
