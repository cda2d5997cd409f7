// SPDX-License-Identifier: BSD-2-Clause
// Morello's pure-capability ABI, as clang's front end needs to know it.

#ifndef MORELLO_FRONTEND_TARGETINFO_H
#define MORELLO_FRONTEND_TARGETINFO_H

namespace clang {
class DiagnosticsEngine;
class TargetInfo;
} // namespace clang

namespace morello {

clang::TargetInfo *createTargetInfo(clang::DiagnosticsEngine &Diags);

} // namespace morello

#endif
