// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/ExprBuilder.h"

using namespace morello;

CastKind ExprBuilder::getCastKind(Expr *&E, QualType T) {
  if (E->getType()->isNullPtrType())
    E = cast(E, Context.VoidPtrTy, CK_NullToPointer);
  // Sema would evaluate the operand here, to tell whether it is null.
  if (E->getType()->isIntegerType() && T->isPointerType())
    return CK_IntegralToPointer;
  ExprResult Operand = E;
  CastKind Kind = S.PrepareScalarCast(Operand, T);
  E = Operand.get();
  return Kind;
}

Expr *ExprBuilder::cast(Expr *E, QualType T, CastKind Kind) {
  return ImplicitCastExpr::Create(Context, T, Kind, E, nullptr, VK_PRValue, {});
}

Expr *ExprBuilder::cast(Expr *E, QualType T) {
  if (Context.hasSameUnqualifiedType(E->getType(), T))
    return E;
  CastKind Kind = getCastKind(E, T);
  return cast(E, T, Kind);
}

Expr *ExprBuilder::integer(uint64_t Value, QualType T) {
  return cast(IntegerLiteral::Create(Context, llvm::APInt(64, Value),
                                     Context.UnsignedLongTy, Loc),
              T);
}

Expr *ExprBuilder::unary(UnaryOperatorKind Op, Expr *E) {
  return UnaryOperator::Create(Context, E, Op, E->getType(), VK_PRValue,
                               OK_Ordinary, Loc, /*CanOverflow=*/true, {});
}

Expr *ExprBuilder::binary(BinaryOperatorKind Op, Expr *LHS, Expr *RHS) {
  return BinaryOperator::Create(Context, LHS, RHS, Op,
                                LHS->getType().getUnqualifiedType(), VK_PRValue,
                                OK_Ordinary, Loc, {});
}

Expr *ExprBuilder::load(Expr *LValue) {
  return cast(LValue, LValue->getType().getUnqualifiedType(),
              CK_LValueToRValue);
}

Expr *ExprBuilder::store(Expr *LValue, Expr *Value) {
  return binary(BO_Assign, LValue, Value);
}

Expr *ExprBuilder::addressOf(Expr *LValue) {
  return UnaryOperator::Create(Context, LValue, UO_AddrOf,
                               Context.getPointerType(LValue->getType()),
                               VK_PRValue, OK_Ordinary, Loc, false, {});
}

Expr *ExprBuilder::dereference(Expr *Pointer) {
  return UnaryOperator::Create(Context, Pointer, UO_Deref,
                               Pointer->getType()->getPointeeType(), VK_LValue,
                               OK_Ordinary, Loc, false, {});
}

Expr *ExprBuilder::temporary(QualType T) {
  return new (Context) CompoundLiteralExpr(
      Loc, Context.getTrivialTypeSourceInfo(T), T, VK_LValue,
      new (Context) ImplicitValueInitExpr(T), /*fileScope=*/false);
}

Expr *ExprBuilder::intrinsic(CapIntrinsic ID, ArrayRef<Expr *> Args) {
  constexpr bool Pure = true, Reads = false;
  static constexpr struct {
    llvm::StringLiteral Name, Signature;
    bool IsPure;
  } Table[] = {
#define INTRINSIC(ID, NAME, SIGNATURE, EFFECTS, ...)                           \
  {"llvm.cheri." NAME, SIGNATURE, EFFECTS},
#include "Support/Intrinsics.def"
  };
  const auto &[Name, Signature, IsPure] = Table[unsigned(ID)];
  return call(Name, Signature, IsPure, Args);
}

Expr *ExprBuilder::offset(Expr *Capability, Expr *Bytes) {
  return call(OffsetFunction, "ppi", /*IsPure=*/true, {Capability, Bytes});
}

Expr *ExprBuilder::call(StringRef Name, StringRef Signature, bool IsPure,
                        ArrayRef<Expr *> Args) {
  SmallVector<QualType, 3> Types;
  for (char Letter : Signature)
    Types.push_back(Letter == 'p'   ? Context.VoidPtrTy
                    : Letter == 'i' ? Context.UnsignedLongTy
                                    : Context.BoolTy);
  ArrayRef<QualType> ParamTypes = ArrayRef(Types).drop_front();
  QualType T = Context.getFunctionType(Types[0], ParamTypes, {});
  auto *Callee =
      FunctionDecl::Create(Context, Context.getTranslationUnitDecl(), Loc, Loc,
                           &Context.Idents.get(Name), T, nullptr, SC_Extern);
  Callee->setImplicit();
  if (IsPure)
    Callee->addAttr(ConstAttr::CreateImplicit(Context));
  Callee->addAttr(NoDebugAttr::CreateImplicit(Context));

  SmallVector<ParmVarDecl *, 2> Params;
  SmallVector<Expr *, 2> Operands;
  for (auto [Arg, ParamType] : llvm::zip_equal(Args, ParamTypes)) {
    Params.push_back(ParmVarDecl::Create(Context, Callee, Loc, Loc, nullptr,
                                         ParamType, nullptr, SC_None, nullptr));
    Operands.push_back(cast(Arg, ParamType));
  }
  Callee->setParams(Params);
  Expr *Function =
      DeclRefExpr::Create(Context, {}, {}, Callee, false, Loc, T, VK_PRValue);
  return CallExpr::Create(
      Context,
      cast(Function, Context.getPointerType(T), CK_FunctionToPointerDecay),
      Operands, Types[0], VK_PRValue, Loc, {});
}

Expr *Sequence::bind(Expr *E) {
  append(new (Context) OpaqueValueExpr(
      E->getExprLoc(), E->getType(), E->getValueKind(), E->getObjectKind(), E));
  return Steps.back();
}

Expr *Sequence::finish(Expr *Original, Expr *Result) {
  auto *Position = llvm::find(Steps, Result);
  unsigned Index = Position - Steps.begin();
  if (Position == Steps.end())
    append(Result);
  return PseudoObjectExpr::Create(Context, Original, Steps, Index);
}
