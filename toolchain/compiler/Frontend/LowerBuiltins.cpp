// SPDX-License-Identifier: BSD-2-Clause
// va_arg, and those of clang's builtins that accept a capability.

#include "Frontend/Diagnostics.h"
#include "Frontend/Lowering.h"

#include "clang/Basic/Builtins.h"

using namespace morello;

Expr *Lowering::lowerCall(CallExpr *E) {
  switch (unsigned ID = E->getBuiltinCallee()) {
  case Builtin::BI__builtin_align_down:
  case Builtin::BI__builtin_align_up:
  case Builtin::BI__builtin_is_aligned:
    return lowerAlign(E, ID);
  case Builtin::BI__builtin_add_overflow:
  case Builtin::BI__builtin_mul_overflow:
  case Builtin::BI__builtin_sub_overflow:
    return lowerOverflow(E);
  case Builtin::BI__builtin_annotation:
  case Builtin::BI__builtin_clzg:
  case Builtin::BI__builtin_ctzg:
  case Builtin::BI__builtin_elementwise_abs:
  case Builtin::BI__builtin_elementwise_add_sat:
  case Builtin::BI__builtin_elementwise_bitreverse:
  case Builtin::BI__builtin_elementwise_max:
  case Builtin::BI__builtin_elementwise_min:
  case Builtin::BI__builtin_elementwise_sub_sat:
  case Builtin::BI__builtin_popcountg:
  case Builtin::BI__builtin_assume: {
    // These take any integer type, and get the address.
    for (unsigned I = 0; I != E->getNumArgs(); ++I)
      E->setArg(I, toInteger(E->getArg(I)));
    QualType T = E->getType();
    if (!isIntcap(T))
      return E;
    E->setType(getAddressType(Context, T));
    return fromInteger(E, T);
  }
#define SYNC_ARITHMETIC(OP)                                                    \
  case Builtin::BI__sync_fetch_and_##OP##_16:                                  \
  case Builtin::BI__sync_##OP##_and_fetch_16:
    SYNC_ARITHMETIC(add)
    SYNC_ARITHMETIC(and)
    SYNC_ARITHMETIC(nand)
    SYNC_ARITHMETIC(or)
    SYNC_ARITHMETIC(sub)
    SYNC_ARITHMETIC(xor)
    // The passes would take the operand for a capability.
    if (!isCapability(E->getType()))
      reportError(B.S.Diags, B.Loc,
                  "atomic arithmetic on a 128-bit integer is not supported");
    return E;
  default:
    return E;
  }
}

/// Applies the builtin to the address, and then sets that in one step: a value
/// on the way might be too far out of bounds to be represented.
Expr *Lowering::lowerAlign(CallExpr *E, unsigned ID) {
  Expr *Value = E->getArg(0), *Alignment = toInteger(E->getArg(1));
  QualType T = Value->getType();
  E->setArg(1, Alignment);
  if (!isCapability(T) || InStaticInitializer)
    return E;
  if (T->isPointerType())
    Value = B.cast(Value, Context.UnsignedInt128Ty);
  if (ID == Builtin::BI__builtin_is_aligned) {
    E->setArg(0, toInteger(Value));
    return E;
  }
  Expr *Result = derive(E, Value, [&](Expr *Address) {
    return CallExpr::Create(Context, E->getCallee(), {Address, Alignment},
                            Address->getType(), VK_PRValue, B.Loc, {});
  });
  return B.cast(Result, T);
}

/// A result of type __intcap gets its provenance as that of an operator does.
Expr *Lowering::lowerOverflow(CallExpr *E) {
  QualType T = E->getArg(2)->getType()->getPointeeType().getUnqualifiedType();
  if (!isIntcap(T)) {
    E->setArg(0, toInteger(E->getArg(0)));
    E->setArg(1, toInteger(E->getArg(1)));
    return E;
  }
  bool Commutes = E->getBuiltinCallee() != Builtin::BI__builtin_sub_overflow;
  Sequence Steps(Context);
  Expr *Source = nullptr;
  for (unsigned I : {0, 1}) {
    Expr *Arg = E->getArg(I), *Value = Steps.bind(Arg);
    if (!Source && (I == 0 || Commutes) && isIntcap(Arg->getType()) &&
        !NoProvenance.contains(Arg))
      Source = Value;
    E->setArg(I, toInteger(Value));
  }
  Expr *Object = B.dereference(Steps.bind(E->getArg(2)));
  Expr *Address = Steps.bind(B.temporary(getAddressType(Context, T)));
  E->setArg(2, B.addressOf(Address));
  Expr *Overflowed = Steps.bind(E);
  Expr *Result = B.load(Address);
  Steps.append(B.store(
      Object, convert(Source ? setAddress(Source, Result) : Result, T)));
  return Steps.finish(E, Overflowed);
}

/// Whether \p T has no data, so that clang leaves it out of a call.
static bool isEmpty(const ASTContext &Context, QualType T) {
  if (Context.getTypeSize(T) == 0)
    return !T->isIncompleteArrayType();
  const RecordDecl *Record = Context.getBaseElementType(T)->getAsRecordDecl();
  return Record && llvm::all_of(Record->fields(), [&](const FieldDecl *Field) {
           return Field->isUnnamedBitField() ||
                  isEmpty(Context, Field->getType());
         });
}

/// Each argument has a slot the size of a capability, which holds either the
/// value or, if that is larger, a pointer to it.
Expr *Lowering::lowerVAArg(VAArgExpr *E) {
  QualType T = E->getType();
  Sequence Steps(Context);
  // A cast makes clang evaluate the sizes in a variably modified type.
  if (T->isVariablyModifiedType())
    Steps.append(CStyleCastExpr::Create(
        Context, T, VK_PRValue, CK_NullToPointer, B.integer(0, Context.IntTy),
        nullptr, {}, E->getWrittenTypeInfo(), B.Loc, B.Loc));
  Expr *List = Steps.bind(E->getSubExpr());
  if (isEmpty(Context, T))
    return Steps.finish(E, B.load(B.temporary(T)));

  Expr *Slot = Steps.bind(B.load(List));
  Expr *SlotSize = B.integer(CapabilityWidth / 8, Context.UnsignedLongTy);
  Steps.append(B.store(List, B.offset(Slot, SlotSize)));
  auto Read = [&](Expr *Pointer, QualType Pointee) {
    return B.load(
        B.dereference(B.cast(Pointer, Context.getPointerType(Pointee))));
  };
  if (Context.getTypeSize(T) > CapabilityWidth)
    Slot = Read(Slot, Context.VoidPtrTy);
  // The canonical type has no alignment that a typedef added.
  return Steps.finish(E, Read(Slot, T.getCanonicalType()));
}
