// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/Extensions.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/Intcap.h"

#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace morello;

namespace {

/// Clang's list of features is fixed. So a query for `capabilities` is turned
/// into one for a feature that is always there, just before clang reads it.
class CapabilitiesFeature final : public PPCallbacks {
  Preprocessor &PP;

public:
  explicit CapabilitiesFeature(Preprocessor &PP) : PP(PP) {}

  void MacroExpands(const Token &Name, const MacroDefinition &Definition,
                    SourceRange, const MacroArgs *) override {
    const IdentifierInfo *Macro = Name.getIdentifierInfo();
    if (!Definition.getMacroInfo()->isBuiltinMacro() ||
        !(Macro->isStr("__has_feature") || Macro->isStr("__has_extension")))
      return;
    auto Tokens = std::make_unique<Token[]>(2);
    unsigned Count = 0;
    PP.LexUnexpandedToken(Tokens[Count++]);
    if (Tokens[0].is(tok::l_paren))
      PP.LexUnexpandedToken(Tokens[Count++]);
    Token &Last = Tokens[Count - 1];
    if (Last.is(tok::identifier) &&
        Last.getIdentifierInfo()->isStr("capabilities"))
      Last.setIdentifierInfo(PP.getIdentifierInfo("attribute_availability"));
    PP.EnterTokenStream(std::move(Tokens), Count,
                        /*DisableMacroExpansion=*/false, /*IsReinject=*/true);
  }
};

constexpr char NoProvenance[] = "cheri_no_provenance";

struct NoProvenanceAttrInfo final : ParsedAttrInfo {
  NoProvenanceAttrInfo() {
    static constexpr Spelling Names[] = {{ParsedAttr::AS_GNU, NoProvenance}};
    Spellings = Names;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D,
                                   const ParsedAttr &A) const override {
    QualType T;
    if (const auto *Typedef = dyn_cast<TypedefNameDecl>(D))
      T = Typedef->getUnderlyingType();
    else if (const auto *Value = dyn_cast<ValueDecl>(D))
      T = Value->getType();
    if (T.isNull() || !isIntcap(T)) {
      reportError(S.Diags, A.getLoc(),
                  "%0 applies only to a variable, field or typedef of type "
                  "'intptr_t' or 'uintptr_t'")
          << A;
      return AttributeNotApplied;
    }
    // This attribute holds any string, and has no effect on code generation.
    D->addAttr(SwiftAttrAttr::CreateImplicit(S.Context, NoProvenance));
    return AttributeApplied;
  }
};

/// These ask for no bounds within a struct, which is what every struct gets.
struct NoSubobjectBoundsAttrInfo final : ParsedAttrInfo {
  NoSubobjectBoundsAttrInfo() {
    static constexpr Spelling Names[] = {
        {ParsedAttr::AS_GNU, "cheri_no_subobject_bounds"},
        {ParsedAttr::AS_GNU, "cheri_subobject_bounds_use_remaining_size"}};
    Spellings = Names;
    OptArgs = 1;
  }

  AttrHandling handleDeclAttribute(Sema &, Decl *,
                                   const ParsedAttr &) const override {
    return AttributeApplied;
  }
};

ParsedAttrInfoRegistry::Add<NoProvenanceAttrInfo> X(NoProvenance, "");
ParsedAttrInfoRegistry::Add<NoSubobjectBoundsAttrInfo> Y("subobject", "");

} // namespace

bool morello::hasNoProvenanceAttr(const Decl &D) {
  return llvm::any_of(D.specific_attrs<SwiftAttrAttr>(), [](SwiftAttrAttr *A) {
    return A->getAttribute() == NoProvenance;
  });
}

void morello::extendPreprocessor(Preprocessor &PP) {
  PP.getIdentifierTable().get("__intcap", tok::kw___int128);
  PP.addPPCallbacks(std::make_unique<CapabilitiesFeature>(PP));
}

void morello::declareBuiltinTypes(Sema &S) {
  ASTContext &Context = S.Context;
  auto Declare = [&](StringRef Name, QualType T) {
    S.PushOnScopeChains(Context.buildImplicitTypedef(T, Name), S.TUScope);
  };
  Declare("__intcap_t", Context.Int128Ty);
  Declare("__uintcap_t", Context.UnsignedInt128Ty);
  Declare("__int128_t", Context.getBitIntType(/*Unsigned=*/false, 128));
  Declare("__uint128_t", Context.getBitIntType(/*Unsigned=*/true, 128));
}
