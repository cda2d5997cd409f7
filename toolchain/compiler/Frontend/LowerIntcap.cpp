// SPDX-License-Identifier: BSD-2-Clause
// Casts and operators on __intcap. An operator computes with 64-bit addresses,
// and its result keeps the rest of the capability of one operand.

#include "Frontend/Diagnostics.h"
#include "Frontend/Extensions.h"
#include "Frontend/Lowering.h"

using namespace morello;

/// The address of \p E if it is an __intcap, and otherwise \p E.
Expr *Lowering::toInteger(Expr *E) {
  if (!E || !E->isPRValue() || !isIntcap(E->getType()))
    return E;
  Expr *Address = Addresses.lookup(E);
  return B.cast(Address ? Address : E, getAddressType(Context, E->getType()));
}

/// The __intcap with the address \p Value, and all else zero.
Expr *Lowering::fromInteger(Expr *Value, QualType T) {
  Expr *Address = B.cast(Value, getAddressType(Context, T));
  Expr *Result = B.cast(B.cast(Address, Context.UnsignedLongTy), T);
  Addresses[Result] = Address;
  NoProvenance.insert(Result);
  return Result;
}

/// Converts between arithmetic types.
Expr *Lowering::convert(Expr *E, QualType T) {
  if (!isIntcap(T))
    return B.cast(toInteger(E), T);
  if (!isIntcap(E->getType()))
    return fromInteger(E, T);
  Expr *Result = B.cast(E, T);
  if (Expr *Address = Addresses.lookup(E))
    Addresses[Result] = Address;
  if (NoProvenance.contains(E))
    NoProvenance.insert(Result);
  return Result;
}

Expr *Lowering::setAddress(Expr *Capability, Expr *Address) {
  return B.cast(B.intrinsic(CapIntrinsic::AddressSet, {Capability, Address}),
                Capability->getType());
}

/// \p Source with the address that \p Compute makes of its old one.
Expr *Lowering::derive(Expr *Original, Expr *Source,
                       llvm::function_ref<Expr *(Expr *)> Compute) {
  Expr *Address = Compute(toInteger(Source));
  if (NoProvenance.contains(Source))
    return fromInteger(Address, Source->getType());
  Sequence Steps(Context);
  Expr *Old = Steps.bind(Source);
  Expr *Result =
      Steps.finish(Original, setAddress(Old, Compute(toInteger(Old))));
  Addresses[Result] = Address;
  return Result;
}

Expr *Lowering::arithmetic(Expr *Original, BinaryOperatorKind Op, Expr *LHS,
                           Expr *RHS, bool FromRHS) {
  Expr *Source = FromRHS ? RHS : LHS, *Other = toInteger(FromRHS ? LHS : RHS);
  auto Compute = [&](Expr *Address) {
    return FromRHS ? B.binary(Op, Other, Address)
                   : B.binary(Op, Address, Other);
  };
  if (!BinaryOperator::isAdditiveOp(Op) || NoProvenance.contains(Source))
    return derive(Original, Source, Compute);

  // This takes one instruction, and the optimiser knows where it points.
  Expr *Bytes = B.cast(Other, Context.UnsignedLongTy);
  Expr *Result =
      B.cast(B.offset(Source, Op == BO_Add ? Bytes : B.unary(UO_Minus, Bytes)),
             Source->getType());
  Expr *Address = Compute(toInteger(Source));
  Addresses[Result] = Address;
  return Result;
}

Expr *Lowering::lowerCast(CastExpr *E) {
  Expr *Operand = E->getSubExpr();
  QualType From = Operand->getType(), To = E->getType();
  switch (E->getCastKind()) {
  case CK_LValueToRValue:
    return lowerLoad(E, Operand);
  case CK_IntegralToPointer:
    // Clang would extend the sign into the bounds and permissions.
    if (!isIntcap(From))
      E->setSubExpr(fromInteger(Operand, Context.UnsignedInt128Ty));
    return E;
  case CK_PointerToIntegral:
    // RepairIR.h relies on a pointer becoming an integer only by way of i128.
    if (!isIntcap(To))
      return convert(B.cast(Operand, Context.UnsignedInt128Ty), To);
    if (Operand->isNullPointerConstant(Context, Expr::NPC_NeverValueDependent))
      NoProvenance.insert(E);
    return E;
  case CK_NoOp:
    // The address of an object, as a plain integer: see hook::buildCast.
    if (InStaticInitializer && isIntcap(From) && !isIntcap(To))
      return E;
    [[fallthrough]];
  default:
    if (E->isPRValue() && Operand->isPRValue() && From->isArithmeticType() &&
        To->isArithmeticType() && (isIntcap(From) || isIntcap(To)))
      return convert(Operand, To);
    return E;
  }
}

static bool isDeclaredWithNoProvenance(Expr *LValue) {
  for (QualType T = LValue->getType();
       const auto *Typedef = T->getAs<TypedefType>(); T = Typedef->desugar())
    if (hasNoProvenanceAttr(*Typedef->getDecl()))
      return true;
  const Decl *D = LValue->getReferencedDeclOfCallee();
  return D && hasNoProvenanceAttr(*D);
}

/// Lowers \p E, which has the value of \p LValue.
Expr *Lowering::lowerLoad(Expr *E, Expr *LValue) {
  if (!isIntcap(E->getType()))
    return E;
  // Clang extends the sign of a bit-field to all 128 bits.
  if (LValue->getObjectKind() == OK_BitField)
    return fromInteger(E, E->getType());
  if (isDeclaredWithNoProvenance(LValue))
    NoProvenance.insert(E);
  return E;
}

Expr *Lowering::lowerUnary(UnaryOperator *E) {
  Expr *Operand = E->getSubExpr();
  QualType T = Operand->getType().getAtomicUnqualifiedType();
  if (!isIntcap(T))
    return E;
  if (E->isIncrementDecrementOp())
    return update(E, Operand, E->isIncrementOp() ? BO_Add : BO_Sub,
                  B.integer(1, getAddressType(Context, T)), T, E->isPostfix());
  switch (E->getOpcode()) {
  case UO_LNot:
    E->setSubExpr(toInteger(Operand));
    return E;
  case UO_Minus:
  case UO_Not:
    return derive(E, Operand, [&](Expr *Address) {
      return B.unary(E->getOpcode(), Address);
    });
  case UO_Plus:
  case UO_Extension:
    return Operand;
  default:
    return E;
  }
}

Expr *Lowering::lowerBinary(BinaryOperator *E) {
  BinaryOperatorKind Op = E->getOpcode();
  Expr *LHS = E->getLHS(), *RHS = E->getRHS();
  if (Op == BO_Assign)
    return lowerLoad(E, LHS);
  if (Op == BO_Comma)
    return E;
  if (!isIntcap(E->getType())) {
    E->setLHS(toInteger(LHS));
    E->setRHS(toInteger(RHS));
    // Clang makes `(char *)0 + n` a cast, which RepairIR.h would mistake.
    if (BinaryOperator::isNullPointerArithmeticExtension(Context, Op, LHS, RHS))
      return B.cast(
          B.cast(LHS->getType()->isPointerType() ? E->getRHS() : E->getLHS(),
                 Context.UnsignedLongTy),
          E->getType());
    return E;
  }
  // Clang can evaluate the address of an object plus an integer.
  if (InStaticInitializer && E->isAdditiveOp())
    return E;

  bool MayBeFromRHS = !NoProvenance.contains(RHS) &&
                      (Op == BO_Add || Op == BO_Mul || E->isBitwiseOp());
  bool FromRHS = MayBeFromRHS && NoProvenance.contains(LHS);
  if (MayBeFromRHS && !FromRHS)
    B.S.Diags.Report(E->getOperatorLoc(), AmbiguousProvenance)
        << LHS->getType() << RHS->getType();
  return arithmetic(E, Op, LHS, RHS, FromRHS);
}

Expr *Lowering::lowerCompoundAssignment(CompoundAssignOperator *E) {
  QualType Computation = E->getComputationResultType();
  E->setRHS(toInteger(E->getRHS()));
  if (isIntcap(E->getLHS()->getType().getAtomicUnqualifiedType()))
    return update(E, E->getLHS(),
                  BinaryOperator::getOpForCompoundAssignment(E->getOpcode()),
                  E->getRHS(), Computation, /*GivesOldValue=*/false);
  if (isIntcap(Computation)) {
    E->setComputationLHSType(getAddressType(Context, Computation));
    E->setComputationResultType(E->getComputationLHSType());
  }
  return E;
}

/// Lowers `LValue Op= RHS`, which keeps the provenance of \p LValue.
Expr *Lowering::update(Expr *Original, Expr *LValue, BinaryOperatorKind Op,
                       Expr *RHS, QualType Computation, bool GivesOldValue) {
  QualType T = LValue->getType().getAtomicUnqualifiedType();
  Sequence Steps(Context);
  Expr *Operand = Steps.bind(RHS), *Object = Steps.bind(LValue);
  auto Apply = [&](Expr *Old) {
    if (isIntcap(Computation))
      return convert(arithmetic(Original, Op, convert(Old, Computation),
                                Operand,
                                /*FromRHS=*/false),
                     T);
    // `i += pointer` is an error, unless -Wno-int-conversion allows it.
    if (Computation->isPointerType())
      return B.cast(B.binary(Op, Operand, toInteger(Old)), T);
    return derive(Original, Old, [&](Expr *Address) {
      return B.cast(B.binary(Op, B.cast(Address, Computation), Operand),
                    Address->getType());
    });
  };

  if (!LValue->getType()->isAtomicType()) {
    Expr *Old = Steps.bind(lowerLoad(B.load(Object), Object));
    Expr *New = Steps.bind(lowerLoad(B.store(Object, Apply(Old)), Object));
    return Steps.finish(Original, GivesOldValue ? Old : New);
  }

  // Morello has no arithmetic on a capability in memory, so this is
  //   do New = Old Op RHS; while (!compare_exchange(&Object, &Old, New));
  Expr *Old = Steps.bind(B.temporary(T)), *New = Steps.bind(B.temporary(T));
  Steps.append(B.store(Old, B.cast(B.load(Object), T, CK_AtomicToNonAtomic)));
  Expr *Order =
      B.integer(int(llvm::AtomicOrderingCABI::seq_cst), Context.IntTy);
  Expr *Exchange = new (Context) AtomicExpr(
      B.Loc, {B.addressOf(Object), Order, B.addressOf(Old), Order, B.load(New)},
      Context.BoolTy, AtomicExpr::AO__c11_atomic_compare_exchange_strong,
      B.Loc);
  Stmt *Loop =
      new (Context) DoStmt(B.store(New, Apply(B.load(Old))),
                           B.unary(UO_LNot, Exchange), B.Loc, B.Loc, B.Loc);
  Steps.append(new (Context) StmtExpr(
      CompoundStmt::Create(Context, Loop, {}, B.Loc, B.Loc), Context.VoidTy,
      B.Loc, B.Loc, 0));
  return Steps.finish(Original, B.load(GivesOldValue ? Old : New));
}
