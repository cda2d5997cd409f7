// SPDX-License-Identifier: BSD-2-Clause
// Describes capabilities to a debugger that has no pointer of over 8 bytes.
//
// A pointer or an __intcap is described as its address, which is its first 8
// bytes. That would make a debugger step through an array of them by 8. So as
// an element, or as the target of a pointer, it is in a structure of 16:
//
//   struct __capability { T value; unsigned long metadata; };

#include "Frontend/DebugInfo.h"
#include "Frontend/Hooks.h"
#include "Frontend/Intcap.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace morello;

static bool isIntcapName(StringRef Name) { return Name.ends_with("__intcap"); }

static bool isCapability(const DIType *T) {
  // Typedefs and qualifiers are all the other derived types that C has.
  while (const auto *Derived = dyn_cast_if_present<DIDerivedType>(T)) {
    if (Derived->getTag() == dwarf::DW_TAG_pointer_type)
      return true;
    T = Derived->getBaseType();
  }
  return isa_and_present<DIBasicType>(T) && isIntcapName(T->getName());
}

static DIType *getElementType(DIBuilder &B, DIType *T) {
  if (!isCapability(T))
    return T;
  auto Half = [&](StringRef Name, unsigned Offset, DIType *Type) {
    return B.createMemberType(nullptr, Name, nullptr, 0, AddressWidth, 0,
                              Offset, DINode::FlagZero, Type);
  };
  DIType *Word =
      B.createBasicType("unsigned long", AddressWidth, dwarf::DW_ATE_unsigned);
  return B.createStructType(
      nullptr, "__capability", nullptr, 0, CapabilityWidth, 0, DINode::FlagZero,
      nullptr,
      B.getOrCreateArray(
          {Half("value", 0, T), Half("metadata", AddressWidth, Word)}));
}

DIBasicType *hook::createBasicType(DIBuilder &B, StringRef Name, uint64_t Bits,
                                   unsigned Encoding, DINode::DIFlags Flags) {
  return real::createBasicType(
      B, Name, isIntcapName(Name) ? AddressWidth : Bits, Encoding, Flags);
}

DIDerivedType *hook::createPointerType(DIBuilder &B, DIType *Target,
                                       uint64_t Bits, uint32_t Alignment,
                                       std::optional<unsigned> AddressSpace,
                                       StringRef Name,
                                       DINodeArray Annotations) {
  return real::createPointerType(B, getElementType(B, Target), Bits, Alignment,
                                 AddressSpace, Name, Annotations);
}

DICompositeType *
hook::createArrayType(DIBuilder &B, uint64_t Bits, uint32_t Alignment,
                      DIType *Element, DINodeArray Subscripts,
                      DynamicProperty Location, DynamicProperty Associated,
                      DynamicProperty Allocated, DynamicProperty Rank) {
  return real::createArrayType(B, Bits, Alignment, getElementType(B, Element),
                               Subscripts, Location, Associated, Allocated,
                               Rank);
}

// A debugger would seek a result of over 16 bytes where AArch64 puts it, and
// show whatever is there.
DISubroutineType *hook::createSubroutineType(DIBuilder &B, DITypeRefArray Types,
                                             DINode::DIFlags Flags,
                                             unsigned Convention) {
  const DIType *Result = Types.size() ? Types[0] : nullptr;
  while (isa_and_present<DIDerivedType>(Result) && !Result->getSizeInBits())
    Result = cast<DIDerivedType>(Result)->getBaseType();
  if (isa_and_present<DICompositeType>(Result) &&
      Result->getSizeInBits() > CapabilityWidth)
    Convention = dwarf::DW_CC_nocall;
  return real::createSubroutineType(B, Types, Flags, Convention);
}

static void narrow(DbgVariableRecord &Record) {
  DIExpression *Expr = Record.getExpression();
  auto IsPointer = [](llvm::Value *V) { return V->getType()->isPointerTy(); };
  auto IsLoad = [](auto Op) { return Op.getOp() == dwarf::DW_OP_deref; };
  if (!Record.isDbgValue() || Record.isKillLocation() ||
      Record.getFragmentSizeInBits() != CapabilityWidth ||
      isCapability(Record.getVariable()->getType()) ||
      none_of(Record.location_ops(), IsPointer) ||
      any_of(Expr->expr_ops(), IsLoad))
    return;
  SmallVector<uint64_t> Ops(Expr->getElements());
  if (Expr->isFragment())
    Ops.back() = AddressWidth;
  else
    Ops.append({dwarf::DW_OP_LLVM_fragment, 0, AddressWidth});
  Record.setExpression(DIExpression::get(Expr->getContext(), Ops));
}

void morello::narrowDebugValues(llvm::Module &M) {
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
        narrow(Record);
}
