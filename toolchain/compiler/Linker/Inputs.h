// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_LINKER_INPUTS_H
#define MORELLO_LINKER_INPUTS_H

#include "llvm/Support/Error.h"

namespace morello {

/// Checks that each file in the output of lld's --trace is pure-capability
/// code. Lines that name no file go to \p Rest.
llvm::Error checkInputs(llvm::StringRef Trace, llvm::raw_ostream &Rest);

} // namespace morello

#endif
