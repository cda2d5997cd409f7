// SPDX-License-Identifier: BSD-2-Clause
// What is checked differently in CHERI C, while the program is parsed.

#ifndef MORELLO_FRONTEND_CHECKS_H
#define MORELLO_FRONTEND_CHECKS_H

namespace clang {
class RecordDecl;
} // namespace clang

namespace morello {

/// Warns of each field that holds a capability where no tag can be stored.
void checkCapabilityAlignment(const clang::RecordDecl &Record);

} // namespace morello

#endif
