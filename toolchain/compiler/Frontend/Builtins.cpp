// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/Builtins.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/ExprBuilder.h"
#include "Frontend/Hooks.h"
#include "Frontend/Intcap.h"

#include "clang/Sema/Initialization.h"

using namespace morello;

namespace {

enum CheriBuiltin : unsigned {
#define CHERI_BUILTIN(NAME, ...) BI_##NAME,
#include "Frontend/Builtins.def"
};

constexpr struct {
  llvm::StringLiteral Signature;
  CapIntrinsic Intrinsic;
} Table[] = {
#define CHERI_BUILTIN(NAME, SIGNATURE, ID) {SIGNATURE, CapIntrinsic::ID},
#include "Frontend/Builtins.def"
};

QualType getType(ASTContext &Context, char Letter) {
  switch (Letter) {
  case 'b':
    return Context.BoolTy;
  case 'l':
    return Context.LongTy;
  case 'z':
    return Context.getSizeType();
  default:
    return Context.VoidPtrTy;
  }
}

ExprResult convertArgument(Sema &S, Expr *Arg, char Letter) {
  QualType T = getType(S.Context, Letter);
  if (Letter != 'c' ||
      (Arg->getType()->isIntegerType() && !isIntcap(Arg->getType()) &&
       Arg->isNullPointerConstant(S.Context, Expr::NPC_NeverValueDependent)))
    return S.PerformCopyInitialization(
        InitializedEntity::InitializeParameter(S.Context, T, false), {}, Arg);

  ExprResult Value = S.DefaultFunctionArrayLvalueConversion(Arg);
  if (Value.isInvalid() || isCapability(Value.get()->getType()))
    return Value;
  reportError(S.Diags, Arg->getExprLoc(),
              "operand of type %0 is not a capability; it must be a pointer, "
              "'intptr_t' or 'uintptr_t'")
      << Arg->getType() << Arg->getSourceRange();
  return ExprError();
}

ExprResult buildCheriBuiltin(Sema &S, CheriBuiltin ID, CallExpr *Call) {
  auto [Signature, Intrinsic] = Table[ID];
  if (S.checkArgCount(Call, Signature.size() - 1))
    return ExprError();
  SmallVector<Expr *, 2> Args;
  for (auto [Arg, Letter] : llvm::zip(Call->arguments(), Signature.substr(1))) {
    ExprResult Value = convertArgument(S, Arg, Letter);
    if (Value.isInvalid())
      return ExprError();
    Args.push_back(Value.get());
  }
  QualType T = Signature[0] == 'T' ? Args[0]->getType()
                                   : getType(S.Context, Signature[0]);

  ExprBuilder B(S, Call->getBeginLoc());
  if (ID == BI_perms_and)
    Args[1] = B.unary(UO_Not, Args[1]);
  if (ID == BI_cap_build || ID == BI_subset_test)
    std::swap(Args[0], Args[1]);
  Expr *Result = ID == BI_offset_increment ? B.offset(Args[0], Args[1])
                                           : B.intrinsic(Intrinsic, Args);
  // The parentheses have the range of the call, and the cast is explicit so
  // that clang's checks do not look through it.
  CastKind Kind = B.getCastKind(Result, T);
  return new (S.Context) ParenExpr(
      Call->getBeginLoc(), Call->getEndLoc(),
      CStyleCastExpr::Create(S.Context, T, VK_PRValue, Kind, Result, nullptr,
                             {}, S.Context.getTrivialTypeSourceInfo(T),
                             Call->getBeginLoc(), Call->getBeginLoc()));
}

} // namespace

ArrayRef<Builtin::Info> morello::getCheriBuiltins() {
  static constexpr Builtin::Info Infos[] = {
#define CHERI_BUILTIN(NAME, ...)                                               \
  {"__builtin_cheri_" #NAME, "v.",         "nt", nullptr,                      \
   HeaderDesc::NO_HEADER,    ALL_LANGUAGES},
#include "Frontend/Builtins.def"
  };
  return Infos;
}

ExprResult hook::checkBuiltinCall(Sema &S, FunctionDecl *Callee, unsigned ID,
                                  CallExpr *Call) {
  if (ID < Builtin::FirstTSBuiltin)
    return real::checkBuiltinCall(S, Callee, ID, Call);
  return buildCheriBuiltin(S, CheriBuiltin(ID - Builtin::FirstTSBuiltin), Call);
}
