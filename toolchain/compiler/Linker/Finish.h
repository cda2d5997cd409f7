// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_LINKER_FINISH_H
#define MORELLO_LINKER_FINISH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace morello {

/// Does to lld's output what needs a knowledge of capabilities: checks it, and
/// answers the requests in __cap_relocs. \p Aliases are the symbols that
/// --defsym made, to which lld gives no size.
llvm::Error finishImage(llvm::MutableArrayRef<char> Bytes,
                        llvm::ArrayRef<llvm::StringRef> Aliases);

} // namespace morello

#endif
