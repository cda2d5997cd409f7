// SPDX-License-Identifier: BSD-2-Clause
// The keyword, features, type names and attributes that CHERI C adds.

#ifndef MORELLO_FRONTEND_EXTENSIONS_H
#define MORELLO_FRONTEND_EXTENSIONS_H

namespace clang {
class Decl;
class Preprocessor;
class Sema;
} // namespace clang

namespace morello {

/// Adds the keyword __intcap and __has_feature(capabilities).
void extendPreprocessor(clang::Preprocessor &PP);

/// Declares __intcap_t and __int128_t, and their unsigned versions.
void declareBuiltinTypes(clang::Sema &S);

/// Whether \p D has __attribute__((cheri_no_provenance)).
bool hasNoProvenanceAttr(const clang::Decl &D);

} // namespace morello

#endif
