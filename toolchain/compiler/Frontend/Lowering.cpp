// SPDX-License-Identifier: BSD-2-Clause
// The walk over declarations, types and statements.

#include "Frontend/Lowering.h"
#include "Frontend/Diagnostics.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace morello;

void Lowering::run() {
  for (Decl *D : Context.getTranslationUnitDecl()->decls())
    lowerDecl(D);
  // Lowering adds types, so this cannot use iterators.
  for (size_t I = 0; I != Context.getTypes().size(); ++I)
    lowerType(Context.getTypes()[I]);
  // Values that clang has cached hold each __intcap in 64 bits.
  for (VarDecl *Variable : Initialized)
    if (EvaluatedStmt *Cache = Variable->getEvaluatedStmt()) {
      Cache->WasEvaluated = false;
      Cache->Evaluated = APValue();
    }
}

void Lowering::lowerDecl(Decl *D) {
  if (auto *Mode = D->getAttr<ModeAttr>();
      Mode && Mode->getMode()->getName().trim('_') == "pointer")
    reportError(B.S.Diags, Mode->getLocation(),
                "mode(pointer) cannot hold a capability; use 'uintptr_t'");

  if (auto *Function = dyn_cast<FunctionDecl>(D)) {
    if (Function->doesThisDeclarationHaveABody())
      lower(Function->getBody());
  } else if (auto *Variable = dyn_cast<VarDecl>(D)) {
    if (!Variable->hasInit())
      return;
    llvm::SaveAndRestore Static(InStaticInitializer,
                                Variable->hasGlobalStorage());
    Stmt *&Init = *Variable->getInitAddress();
    // Constant expressions may use a const variable, so it must stay constant.
    Expr *Value = Variable->getType().isConstQualified()
                      ? fold(cast<Expr>(Init))
                      : nullptr;
    Init = Value ? Value : lower(Init);
    Initialized.push_back(Variable);
  }
}

/// Lowers the expressions in types that are evaluated at run time.
void Lowering::lowerType(const Type *T) {
  if (const auto *Array = dyn_cast<VariableArrayType>(T)) {
    Stmt *&Size = *StmtIterator(Array);
    Size = lower(Size);
  } else if (const auto *TypeOf = dyn_cast<TypeOfExprType>(T)) {
    // This one cannot be replaced, but parentheses are changed in place.
    if (T->isVariablyModifiedType())
      lower(TypeOf->getUnderlyingExpr());
  }
}

Stmt *Lowering::lower(Stmt *S) {
  if (!S || isa<IntegerLiteral>(S))
    return S;
  if (Stmt *Known = Lowered.lookup(S))
    return Known;

  if (auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (Decl *D : Declarations->decls())
      lowerDecl(D);
    return S;
  }

  if (auto *Case = dyn_cast<CaseStmt>(S)) {
    lowerCases(Case);
    return S;
  }

  auto *E = dyn_cast<Expr>(S);
  // This stands for many elements of an array, none of which is negative.
  if (isa_and_nonnull<ImplicitCastExpr>(E) &&
      isa<EmbedExpr>(E->IgnoreImpCasts()))
    return E;
  // Case labels and enumerators have stored their values, in 64 bits.
  Stmt *Result = E && (InStaticInitializer || isa<ConstantExpr, DeclRefExpr>(E))
                     ? fold(E)
                     : nullptr;
  if (!Result) {
    for (Stmt *&Child : S->children())
      Child = lower(Child);
    if (!E) {
      lowerStatement(S);
      return S;
    }
    B.Loc = E->getExprLoc();
    Result = lowerExpr(E);
  }
  Lowered[S] = Result;
  if (Result != S)
    Lowered[Result] = Result;
  return Result;
}

/// Replaces an operation on __intcap by its value, if that is an integer. What
/// remains in a static initializer is the address of an object plus an offset.
Expr *Lowering::fold(Expr *E) {
  auto HasIntcapType = [](Stmt *S) {
    auto *Operand = dyn_cast_or_null<Expr>(S);
    return Operand && Operand->isPRValue() && isIntcap(Operand->getType());
  };
  QualType T = E->getType();
  Expr::EvalResult Result;
  if (!(HasIntcapType(E) || llvm::any_of(E->children(), HasIntcapType)) ||
      !T->isIntegerType() || Context.getIntWidth(T) > AddressWidth ||
      !E->isPRValue() ||
      !E->EvaluateAsRValue(Result, Context, InStaticInitializer) ||
      Result.HasSideEffects)
    return nullptr;
  B.Loc = E->getExprLoc();
  if (Result.Val.isAddrLabelDiff() && InStaticInitializer) {
    if (isIntcap(T))
      reportError(B.S.Diags, B.Loc,
                  "the difference of two labels is not a constant of type %0; "
                  "store it in a 'ptrdiff_t'")
          << T;
    return E;
  }
  if (!Result.Val.isInt())
    return nullptr;
  return convert(B.integer(Result.Val.getInt().getExtValue(), Context.LongTy),
                 T);
}

/// Each label of a run contains the next, and there may be too many to recurse.
void Lowering::lowerCases(CaseStmt *Case) {
  for (;; Case = cast<CaseStmt>(Case->getSubStmt())) {
    Case->setLHS(toInteger(cast<Expr>(lower(Case->getLHS()))));
    if (Case->caseStmtIsGNURange())
      Case->setRHS(toInteger(cast<Expr>(lower(Case->getRHS()))));
    if (!isa<CaseStmt>(Case->getSubStmt()))
      return Case->setSubStmt(lower(Case->getSubStmt()));
  }
}

void Lowering::lowerStatement(Stmt *S) {
  if (auto *If = dyn_cast<IfStmt>(S)) {
    If->setCond(toInteger(If->getCond()));
  } else if (auto *While = dyn_cast<WhileStmt>(S)) {
    While->setCond(toInteger(While->getCond()));
  } else if (auto *Do = dyn_cast<DoStmt>(S)) {
    Do->setCond(toInteger(Do->getCond()));
  } else if (auto *For = dyn_cast<ForStmt>(S)) {
    For->setCond(toInteger(For->getCond()));
  } else if (auto *Switch = dyn_cast<SwitchStmt>(S)) {
    Switch->setCond(toInteger(Switch->getCond()));

  } else if (auto *Asm = dyn_cast<GCCAsmStmt>(S)) {
    for (unsigned I = 0; I != Asm->getNumInputs(); ++I)
      if (Asm->getInputConstraint(I).find_first_not_of("inIJKLMN") ==
          StringRef::npos)
        Asm->setInputExpr(I, toInteger(Asm->getInputExpr(I)));
  }
}

/// Whether \p T is a vector of __intcap, or a complex one.
static bool hasIntcapElements(QualType T) {
  if (const auto *Vector = T->getAs<VectorType>())
    return isIntcap(Vector->getElementType());
  const auto *Complex = T->getAs<ComplexType>();
  return Complex && isIntcap(Complex->getElementType());
}

Expr *Lowering::lowerExpr(Expr *E) {
  QualType T = E->getType();
  if (hasIntcapElements(T) && !B.S.Diags.hasErrorOccurred())
    reportError(
        B.S.Diags, B.Loc,
        "a vector or complex number cannot hold capabilities, as %0 does")
        << T;
  if (auto *Cast = dyn_cast<CastExpr>(E))
    return lowerCast(Cast);
  if (auto *Assignment = dyn_cast<CompoundAssignOperator>(E))
    return lowerCompoundAssignment(Assignment);
  if (auto *Binary = dyn_cast<BinaryOperator>(E))
    return lowerBinary(Binary);
  if (auto *Unary = dyn_cast<UnaryOperator>(E))
    return lowerUnary(Unary);
  if (auto *Call = dyn_cast<CallExpr>(E))
    return lowerCall(Call);
  if (auto *VAArg = dyn_cast<VAArgExpr>(E))
    return lowerVAArg(VAArg);

  if (isa<ArraySubscriptExpr, MatrixSubscriptExpr, OffsetOfExpr>(E)) {
    for (Stmt *&Operand : E->children())
      Operand = toInteger(cast<Expr>(Operand));
  } else if (auto *Conditional = dyn_cast<AbstractConditionalOperator>(E)) {
    // In `a ?: b`, the first child is `a` and the second tests its value.
    Stmt *&Condition =
        *std::next(E->child_begin(), isa<BinaryConditionalOperator>(E));
    if (!InStaticInitializer)
      Condition = toInteger(cast<Expr>(Condition));
    if (NoProvenance.contains(Conditional->getTrueExpr()) &&
        NoProvenance.contains(Conditional->getFalseExpr()))
      NoProvenance.insert(E);
  } else if (auto *Opaque = dyn_cast<OpaqueValueExpr>(E)) {
    lower(Opaque->getSourceExpr());
  } else if (E->isPRValue() && isIntcap(T)) {
    if (auto *Paren = dyn_cast<ParenExpr>(E))
      return Paren->getSubExpr();
    if (auto *Generic = dyn_cast<GenericSelectionExpr>(E))
      return Generic->getResultExpr();
    if (auto *Choose = dyn_cast<ChooseExpr>(E))
      return Choose->getChosenSubExpr();
    if (auto *Constant = dyn_cast<ConstantExpr>(E))
      return Constant->getSubExpr();
  }
  return E;
}
