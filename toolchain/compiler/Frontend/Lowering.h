// SPDX-License-Identifier: BSD-2-Clause
// Rewrites a translation unit into C that stock clang compiles correctly.
//
// Afterwards an __intcap is only copied, or cast to or from a pointer or a
// 64-bit integer, and its upper half is zero unless it came from a pointer.
// Each va_arg has become a load through the list.

#ifndef MORELLO_FRONTEND_LOWERING_H
#define MORELLO_FRONTEND_LOWERING_H

#include "Frontend/ExprBuilder.h"
#include "Frontend/Intcap.h"

namespace morello {

/// Visits each node after its children, and changes or replaces it.
class Lowering {
public:
  explicit Lowering(Sema &S) : Context(S.Context), B(S, {}) {}

  void run();

private:
  // Lowering.cpp
  void lowerDecl(Decl *D);
  void lowerType(const Type *T);
  Stmt *lower(Stmt *S);
  void lowerCases(CaseStmt *Case);
  void lowerStatement(Stmt *S);
  Expr *lowerExpr(Expr *E);
  Expr *fold(Expr *E);

  // LowerIntcap.cpp
  Expr *toInteger(Expr *E);
  Expr *fromInteger(Expr *Value, QualType T);
  Expr *convert(Expr *E, QualType T);
  Expr *setAddress(Expr *Capability, Expr *Address);
  Expr *derive(Expr *Original, Expr *Source,
               llvm::function_ref<Expr *(Expr *)> Compute);
  Expr *arithmetic(Expr *Original, BinaryOperatorKind Op, Expr *LHS, Expr *RHS,
                   bool FromRHS);
  Expr *lowerCast(CastExpr *E);
  Expr *lowerLoad(Expr *E, Expr *LValue);
  Expr *lowerUnary(UnaryOperator *E);
  Expr *lowerBinary(BinaryOperator *E);
  Expr *lowerCompoundAssignment(CompoundAssignOperator *E);
  Expr *update(Expr *Original, Expr *LValue, BinaryOperatorKind Op, Expr *RHS,
               QualType Computation, bool GivesOldValue);

  // LowerBuiltins.cpp
  Expr *lowerCall(CallExpr *E);
  Expr *lowerAlign(CallExpr *E, unsigned ID);
  Expr *lowerOverflow(CallExpr *E);
  Expr *lowerVAArg(VAArgExpr *E);

  ASTContext &Context;
  ExprBuilder B;
  /// The replacement of each node that was visited. Some have several parents.
  llvm::DenseMap<Stmt *, Stmt *> Lowered;
  /// For some __intcap expressions, another that computes only the address.
  llvm::DenseMap<Expr *, Expr *> Addresses;
  /// The __intcap expressions that are known to be plain integers.
  llvm::DenseSet<Expr *> NoProvenance;
  SmallVector<VarDecl *> Initialized;
  bool InStaticInitializer = false;
};

} // namespace morello

#endif
