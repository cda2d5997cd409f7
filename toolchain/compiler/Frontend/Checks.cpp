// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/Checks.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/Hooks.h"
#include "Frontend/Intcap.h"

#include "clang/AST/RecordLayout.h"

using namespace morello;

static bool holdsCapability(const FieldDecl *Field) {
  QualType T = Field->getASTContext().getBaseElementType(Field->getType());
  if (const RecordDecl *Record = T->getAsRecordDecl())
    return llvm::any_of(Record->fields(), holdsCapability);
  return !Field->isBitField() && isCapability(T.getAtomicUnqualifiedType());
}

static bool isMeantToBeUnderaligned(const Decl &D) {
  return llvm::any_of(D.specific_attrs<AnnotateAttr>(), [](AnnotateAttr *A) {
    return A->getAnnotation() == "underaligned_capability";
  });
}

void morello::checkCapabilityAlignment(const RecordDecl &Record) {
  if (Record.isInvalidDecl() || isMeantToBeUnderaligned(Record))
    return;
  ASTContext &Context = Record.getASTContext();
  for (const FieldDecl *Field : Record.fields()) {
    if (!holdsCapability(Field) || isMeantToBeUnderaligned(*Field))
      continue;
    CharUnits Alignment =
        Context.getASTRecordLayout(&Record).getAlignment().alignmentAtOffset(
            Context.toCharUnitsFromBits(Context.getFieldOffset(Field)));
    if (Context.toBits(Alignment) < CapabilityWidth)
      Context.getDiagnostics().Report(Field->getLocation(),
                                      UnderalignedCapability)
          << Field << Context.getRecordType(&Record)
          << unsigned(Alignment.getQuantity());
  }
}

/// Warns of a cast that makes a pointer from a plain integer. Clang would say
/// that `long` is too small for a pointer, though it holds any address, so a
/// cast between the two is made to go through __intcap.
ExprResult hook::buildCast(Sema &S, SourceLocation LParen, TypeSourceInfo *Info,
                           SourceLocation RParen, Expr *E) {
  ASTContext &Context = S.Context;
  QualType From = E->getType().getAtomicUnqualifiedType(), To = Info->getType();
  if (E->containsErrors() || E->isTypeDependent())
    return real::buildCast(S, LParen, Info, RParen, E);

  auto IsPlainInteger = [](QualType T) {
    return T->isIntegerType() && !isIntcap(T);
  };
  auto BuildThroughIntcap = [&](CastKind Kind) {
    ExprResult Value = S.DefaultFunctionArrayLvalueConversion(E);
    if (Value.isInvalid())
      return Value;
    QualType T = To->isSignedIntegerOrEnumerationType()
                     ? Context.Int128Ty
                     : Context.UnsignedInt128Ty;
    return real::buildCast(S, LParen, Info, RParen,
                           ImplicitCastExpr::Create(Context, T, Kind,
                                                    Value.get(), nullptr,
                                                    VK_PRValue, {}));
  };

  Expr::EvalResult Constant;
  if (To->isPointerType() && IsPlainInteger(From) &&
      !E->EvaluateAsInt(Constant, Context)) {
    S.Diag(LParen, LostProvenance) << From << To << E->getSourceRange();
    return BuildThroughIntcap(CK_IntegralCast);
  }
  if ((From->isPointerType() || From->canDecayToPointerType()) &&
      IsPlainInteger(To) && Context.getIntWidth(To) == AddressWidth) {
    ExprResult Cast = BuildThroughIntcap(CK_PointerToIntegral);
    // With this kind, the address of an object is still a constant.
    if (Cast.isUsable())
      Cast.getAs<CastExpr>()->setCastKind(CK_NoOp);
    return Cast;
  }
  return real::buildCast(S, LParen, Info, RParen, E);
}

/// Warns of a shift by more than an address has bits. Clang goes by the size of
/// the type, as does code that shifts by `sizeof(uintptr_t) * CHAR_BIT - 1`.
ExprResult hook::buildBinary(Sema &S, Scope *Where, SourceLocation Loc,
                             tok::TokenKind Operator, Expr *LHS, Expr *RHS) {
  ExprResult Result = real::buildBinary(S, Where, Loc, Operator, LHS, RHS);
  auto *E = dyn_cast_or_null<BinaryOperator>(Result.get());
  Expr::EvalResult Count;
  if (E && (E->isShiftOp() || E->isShiftAssignOp()) && !E->containsErrors() &&
      isIntcap(E->getType()) && RHS->EvaluateAsInt(Count, S.Context) &&
      Count.Val.getInt() >= AddressWidth &&
      Count.Val.getInt() < CapabilityWidth)
    S.DiagRuntimeBehavior(Loc, RHS,
                          S.PDiag(diag::warn_shift_gt_typewidth)
                              << RHS->getSourceRange());
  return Result;
}

/// PRIxPTR is "lx", which prints the address of an __intcap.
analyze_format_string::ArgType::MatchKind
hook::matchesFormat(const analyze_format_string::ArgType &Expected,
                    ASTContext &Context, QualType T) {
  return real::matchesFormat(Expected, Context,
                             isIntcap(T) ? getAddressType(Context, T) : T);
}

/// "%#p" prints a whole capability.
bool hook::hasValidAlternativeForm(const analyze_printf::PrintfSpecifier &FS) {
  return FS.getConversionSpecifier().getKind() ==
             analyze_format_string::ConversionSpecifier::pArg ||
         real::hasValidAlternativeForm(FS);
}
