// SPDX-License-Identifier: BSD-2-Clause
// The linker, as the rest of the compiler sees it.

#ifndef MORELLO_LINKER_LINKER_H
#define MORELLO_LINKER_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace morello {

/// Links a static pure-capability executable, or with -r an object. \p Line has
/// the arguments of ld, less the program's name. After an error nothing is
/// written, and the process must not link again.
llvm::Error link(llvm::ArrayRef<const char *> Line);

} // namespace morello

#endif
