// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/Intcap.h"
#include "Frontend/Hooks.h"

using namespace morello;

static bool GeneratingCode = false;

CodeGenScope::CodeGenScope() { GeneratingCode = true; }
CodeGenScope::~CodeGenScope() { GeneratingCode = false; }

bool morello::isIntcap(QualType T) {
  const Type *Canonical = T.getCanonicalType().getTypePtr();
  if (const auto *Enum = dyn_cast<EnumType>(Canonical)) {
    QualType Underlying = Enum->getDecl()->getIntegerType();
    return !Underlying.isNull() && isIntcap(Underlying);
  }
  const auto *Builtin = dyn_cast<BuiltinType>(Canonical);
  return Builtin && (Builtin->getKind() == BuiltinType::Int128 ||
                     Builtin->getKind() == BuiltinType::UInt128);
}

QualType morello::getAddressType(const ASTContext &Context, QualType T) {
  return T->isSignedIntegerOrEnumerationType() ? Context.LongTy
                                               : Context.UnsignedLongTy;
}

unsigned hook::getIntWidth(const ASTContext &Context, QualType T) {
  unsigned Width = real::getIntWidth(Context, T);
  if (Width == CapabilityWidth && !GeneratingCode && isIntcap(T))
    return AddressWidth;
  return Width;
}

/// __intcap ranks above the standard types, and below any with more values.
int hook::getIntegerTypeOrder(const ASTContext &Context, QualType LHS,
                              QualType RHS) {
  if (isIntcap(LHS) && getIntWidth(Context, RHS) > AddressWidth)
    return -1;
  if (isIntcap(RHS) && getIntWidth(Context, LHS) > AddressWidth)
    return 1;
  return real::getIntegerTypeOrder(Context, LHS, RHS);
}

/// This gives __attribute__((mode(TI))) its type.
QualType hook::getIntTypeForBitwidth(const ASTContext &Context, unsigned Width,
                                     unsigned Signed) {
  if (Width == CapabilityWidth && !GeneratingCode)
    return Context.getBitIntType(!Signed, Width);
  return real::getIntTypeForBitwidth(Context, Width, Signed);
}

/// A narrow bit-field of __int128 is promoted, though one of _BitInt is not.
QualType hook::promoteBitField(const ASTContext &Context, Expr *E) {
  QualType T = real::promoteBitField(Context, E);
  if (T.isNull() || Context.getIntWidth(T) != CapabilityWidth)
    return T;
  unsigned ValueBits = E->getSourceBitField()->getBitWidthValue(Context);
  unsigned IntBits = Context.getIntWidth(Context.IntTy);
  if (ValueBits > IntBits)
    return {};
  return ValueBits < IntBits || T->isSignedIntegerType()
             ? Context.IntTy
             : Context.UnsignedIntTy;
}

StringRef hook::getBuiltinTypeName(const BuiltinType &T,
                                   const PrintingPolicy &Policy) {
  if (isIntcap(QualType(&T, 0)))
    return T.isSignedInteger() ? "__intcap" : "unsigned __intcap";
  return real::getBuiltinTypeName(T, Policy);
}
