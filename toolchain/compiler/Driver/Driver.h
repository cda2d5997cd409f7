// SPDX-License-Identifier: BSD-2-Clause
// Clang's driver plans the work for AArch64 Linux. We adjust its command line
// beforehand, and then run its jobs ourselves, in this process.

#ifndef MORELLO_DRIVER_DRIVER_H
#define MORELLO_DRIVER_DRIVER_H

#include "clang/Basic/Diagnostic.h"
#include "llvm/Option/ArgList.h"

namespace clang::driver {
class Compilation;
} // namespace clang::driver

namespace morello {

inline constexpr char ProgramName[] = "morello-cc";

inline void error(clang::DiagnosticsEngine &Diags, const llvm::Twine &Message) {
  Diags.Report(Diags.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
      << Message.str();
}

/// The command line for clang's driver, given the user's. Reports the options
/// that cannot work. \p Prefix has the folders include and lib.
llvm::opt::ArgStringList translateOptions(const llvm::opt::InputArgList &Args,
                                          llvm::StringRef Prefix,
                                          clang::DiagnosticsEngine &Diags);

/// Reports the inputs that we cannot take, and outputs that would replace one.
void checkJobs(const clang::driver::Compilation &C,
               clang::DiagnosticsEngine &Diags);

/// Runs each job whose inputs could be made. Returns false if any failed.
bool runJobs(const clang::driver::Compilation &C,
             clang::DiagnosticsEngine &Diags);

} // namespace morello

#endif
