// SPDX-License-Identifier: BSD-2-Clause
// Makes expressions directly, without clang's checks or implicit conversions.

#ifndef MORELLO_FRONTEND_EXPRBUILDER_H
#define MORELLO_FRONTEND_EXPRBUILDER_H

#include "Support/Intrinsics.h"

#include "clang/Sema/Sema.h"

namespace morello {

using namespace clang;

/// The function that ExprBuilder::offset calls. RepairIR.h replaces its calls.
inline constexpr char OffsetFunction[] = "llvm.cheri.offset";

class ExprBuilder {
public:
  ExprBuilder(Sema &S, SourceLocation Loc)
      : S(S), Context(S.Context), Loc(Loc) {}

  CastKind getCastKind(Expr *&E, QualType T);
  Expr *cast(Expr *E, QualType T, CastKind Kind);
  Expr *cast(Expr *E, QualType T);
  Expr *integer(uint64_t Value, QualType T);
  Expr *unary(UnaryOperatorKind Op, Expr *E);
  /// An operator whose result has the type of \p LHS.
  Expr *binary(BinaryOperatorKind Op, Expr *LHS, Expr *RHS);
  Expr *load(Expr *LValue);
  Expr *store(Expr *LValue, Expr *Value);
  Expr *addressOf(Expr *LValue);
  Expr *dereference(Expr *Pointer);
  /// A new local object, which is zero.
  Expr *temporary(QualType T);
  Expr *intrinsic(CapIntrinsic ID, ArrayRef<Expr *> Args);
  /// Adds to the address of a capability. Unlike pointer arithmetic, this is
  /// defined for every result. It has the type `void *`.
  Expr *offset(Expr *Capability, Expr *Bytes);

  Sema &S;
  ASTContext &Context;
  SourceLocation Loc;

private:
  Expr *call(StringRef Name, StringRef Signature, bool IsPure,
             ArrayRef<Expr *> Args);
};

/// Expressions that are evaluated in order, and whose values can be used again.
class Sequence {
public:
  explicit Sequence(ASTContext &Context) : Context(Context) {}

  void append(Expr *E) { Steps.push_back(E); }
  /// Appends \p E, and returns an expression for the value or object it gave.
  Expr *bind(Expr *E);
  /// The whole, as a replacement for \p Original with the value of \p Result.
  Expr *finish(Expr *Original, Expr *Result);

private:
  ASTContext &Context;
  SmallVector<Expr *, 8> Steps;
};

} // namespace morello

#endif
