// SPDX-License-Identifier: BSD-2-Clause
// The diagnostics that CHERI C adds to clang's.

#ifndef MORELLO_FRONTEND_DIAGNOSTICS_H
#define MORELLO_FRONTEND_DIAGNOSTICS_H

#include "clang/Basic/DiagnosticSema.h"

namespace morello {

/// Clang's custom diagnostics ignore -W options and pragmas. So each of ours
/// takes the place of an Objective-C warning that is in no group.
enum Warning : unsigned {
  LostProvenance = clang::diag::warn_undef_interface,
  AmbiguousProvenance = clang::diag::warn_undef_interface_suggest,
  UnderalignedCapability = clang::diag::warn_undef_protocolref,
};

template <unsigned N>
clang::DiagnosticBuilder reportError(clang::DiagnosticsEngine &Diags,
                                     clang::SourceLocation Loc,
                                     const char (&Format)[N]) {
  return Diags.Report(
      Loc, Diags.getCustomDiagID(clang::DiagnosticsEngine::Error, Format));
}

} // namespace morello

#endif
