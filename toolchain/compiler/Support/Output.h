// SPDX-License-Identifier: BSD-2-Clause
// Output files, which are whole or absent.

#ifndef MORELLO_SUPPORT_OUTPUT_H
#define MORELLO_SUPPORT_OUTPUT_H

#include "llvm/Support/Error.h"

namespace morello {

/// Replaces a file at once. "-", a pipe or a device is written to instead.
llvm::Error writeOutput(llvm::StringRef Path, llvm::StringRef Contents,
                        bool Executable = false);

/// Removes what writeOutput would replace.
void removeOutput(llvm::StringRef Path);

} // namespace morello

#endif
