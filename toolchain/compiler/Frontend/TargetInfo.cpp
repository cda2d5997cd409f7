// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/TargetInfo.h"
#include "Frontend/Builtins.h"
#include "Frontend/Hooks.h"
#include "Frontend/Intcap.h"
#include "Target/Target.h"

#include "clang/Basic/MacroBuilder.h"

using namespace morello;

namespace {

/// Clang's AArch64 target is private to it, so this one copies and wraps it.
class MorelloTargetInfo final : public TargetInfo {
  IntrusiveRefCntPtr<TargetInfo> AArch64;

public:
  explicit MorelloTargetInfo(TargetInfo *Base)
      : TargetInfo(*Base), AArch64(Base) {
    PointerWidth = PointerAlign = CapabilityWidth;
    HasAArch64SVETypes = HasBuiltinMSVaList = HasBFloat16 = false;
    resetDataLayout(LayoutString);
  }

  // Clang takes this for the width of size_t and of an index.
  uint64_t getMaxPointerWidth() const override { return AddressWidth; }
  unsigned getRegisterWidth() const override { return AddressWidth; }
  unsigned getUnwindWordWidth() const override { return AddressWidth; }
  bool hasBitIntType() const override { return true; }
  bool isCLZForZeroUndef() const override { return false; }
  bool useFP16ConversionIntrinsics() const override { return false; }
  StringRef getABI() const override { return AArch64->getABI(); }
  bool hasFeature(StringRef Name) const override {
    return AArch64->hasFeature(Name);
  }
  BuiltinVaListKind getBuiltinVaListKind() const override {
    return VoidPtrBuiltinVaList;
  }
  ArrayRef<Builtin::Info> getTargetBuiltins() const override {
    return getCheriBuiltins();
  }

  void getTargetDefines(const LangOptions &Opts,
                        MacroBuilder &Builder) const override {
    AArch64->getTargetDefines(Opts, Builder);
#define DEFINE(NAME, VALUE) Builder.defineMacro(#NAME, #VALUE);
#define UNDEFINE(NAME) Builder.undefineMacro(#NAME);
#include "Frontend/Macros.def"
  }

  std::string_view getClobbers() const override { return ""; }

  ArrayRef<const char *> getGCCRegNames() const override {
#define TEN(P)                                                                 \
  P "0", P "1", P "2", P "3", P "4", P "5", P "6", P "7", P "8", P "9"
#define UP_TO_30(P) TEN(P), TEN(P "1"), TEN(P "2"), P "30"
    static constexpr const char *Names[] = {
        UP_TO_30("x"), "sp",  UP_TO_30("w"), "wsp", UP_TO_30("c"), "csp",
        UP_TO_30("s"), "s31", UP_TO_30("d"), "d31", UP_TO_30("v"), "v31"};
    return Names;
  }

  ArrayRef<GCCRegAlias> getGCCRegAliases() const override {
    static constexpr GCCRegAlias Aliases[] = {
        {{"fp"}, "x29"}, {{"lr"}, "x30"}, {{"cfp"}, "c29"}, {{"clr"}, "c30"}};
    return Aliases;
  }

  bool validateAsmConstraint(const char *&Name,
                             ConstraintInfo &Info) const override {
    if (*Name == 'C') {
      Info.setAllowsRegister();
      return true;
    }
    // The target has no SVE registers and no flag outputs.
    return !StringRef("Uy@").contains(*Name) &&
           AArch64->validateAsmConstraint(Name, Info);
  }

  bool validateConstraintModifier(StringRef Constraint, char Modifier,
                                  unsigned Size,
                                  std::string &Suggestion) const override {
    return Size == CapabilityWidth ||
           AArch64->validateConstraintModifier(Constraint, Modifier, Size,
                                               Suggestion);
  }
};

} // namespace

TargetInfo *morello::createTargetInfo(DiagnosticsEngine &Diags) {
  auto Opts = std::make_shared<clang::TargetOptions>();
  Opts->Triple = TargetTriple;
  Opts->CodeModel = "default";
  Opts->FeaturesAsWritten = {"+v8.2a", "+fp-armv8"};
  return new MorelloTargetInfo(TargetInfo::CreateTargetInfo(Diags, Opts));
}

/// AAPCS64 passes a small struct in two X registers unless its fields are
/// aligned to 16. One that is packed and then aligned can hold a tag too.
unsigned hook::getTypeUnadjustedAlign(const ASTContext &Context,
                                      const Type *T) {
  if (Context.getTypeAlign(T->getCanonicalTypeInternal()) >= CapabilityWidth)
    return CapabilityWidth;
  return real::getTypeUnadjustedAlign(Context, T);
}
