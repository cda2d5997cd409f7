// SPDX-License-Identifier: BSD-2-Clause
// LLVM splits llvm.memcpy into integers, which would lose tags. So a copy that
// may carry one is hidden from it, until it is known to carry none or can
// become loads and stores of capabilities.

#include "Transforms/Accesses.h"
#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace morello;

/// Beyond this many bytes, a call is about as fast as loads and stores.
static constexpr uint64_t MaxInlineSize = 256;

static CallInst *createCopy(CapBuilder &B, StringRef Name, Value *To,
                            Align ToAlign, Value *From, Align FromAlign,
                            Value *Size) {
  auto *F = cast<Function>(B.GetInsertBlock()
                               ->getModule()
                               ->getOrInsertFunction(Name, B.getVoidTy(),
                                                     B.getPtrTy(), B.getPtrTy(),
                                                     B.getInt64Ty())
                               .getCallee());
  if (F->use_empty()) {
    for (auto Attr : {Attribute::NoCallback, Attribute::NoFree,
                      Attribute::NoUnwind, Attribute::WillReturn})
      F->addFnAttr(Attr);
    F->setOnlyAccessesArgMemory();
    F->addParamAttr(0, Attribute::NoCapture);
    F->addParamAttr(0, Attribute::WriteOnly);
    F->addParamAttr(1, Attribute::NoCapture);
    F->addParamAttr(1, Attribute::ReadOnly);
  }
  CallInst *Call =
      B.CreateCall(F, {To, From, B.CreateZExtOrTrunc(Size, B.getInt64Ty())});
  Call->addParamAttr(0, Attribute::getWithAlignment(B.getContext(), ToAlign));
  Call->addParamAttr(1, Attribute::getWithAlignment(B.getContext(), FromAlign));
  return Call;
}

void morello::relaxCopy(CallInst &Copy) {
  CapBuilder(&Copy).CreateMemTransferInst(
      isCallOf(&Copy, MoveName) ? Intrinsic::memmove : Intrinsic::memcpy,
      Copy.getArgOperand(0), Copy.getParamAlign(0), Copy.getArgOperand(1),
      Copy.getParamAlign(1), Copy.getArgOperand(2));
  Copy.eraseFromParent();
}

static Align getAlign(CallInst &Copy, unsigned Operand) {
  return std::max(
      Copy.getParamAlign(Operand).valueOrOne(),
      getKnownAlignment(Copy.getArgOperand(Operand), Copy.getDataLayout()));
}

/// Whether \p Copy assigns a struct that is not aligned for a capability, and
/// has no member with room for one.
static bool assignsPlainStruct(const CallInst &Copy) {
  if (Copy.getParamAlign(0).valueOrOne() >= SlotAlign)
    return false;
  // Each member has an offset, a size and a type.
  const MDNode *Members = Copy.getMetadata(LLVMContext::MD_tbaa_struct);
  if (!Members)
    return false;
  for (unsigned N = 1; N < Members->getNumOperands(); N += 3)
    if (mdconst::extract<ConstantInt>(Members->getOperand(N))->uge(SlotSize))
      return false;
  return true;
}

static bool isPlainConstant(const Value *Pointer) {
  const Value *Object = getUnderlyingObject(Pointer);
  if (isObjectMarker(Object))
    Object = cast<CallInst>(Object)->getArgOperand(0);
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  return Global && Global->isConstant() && Global->hasDefinitiveInitializer() &&
         !holdsCapability(Global->getValueType());
}

static bool mayCarryTag(CallInst &Copy) {
  auto *Size = dyn_cast<ConstantInt>(Copy.getArgOperand(2));
  return (!Size || Size->uge(SlotSize)) && !assignsPlainStruct(Copy) &&
         !isPlainConstant(Copy.getArgOperand(1));
}

/// Replaces a short, aligned copy by loads and stores.
static bool expandCopy(CallInst &Copy, bool MayOverlap, bool IsVolatile) {
  auto *Size = dyn_cast<ConstantInt>(Copy.getArgOperand(2));
  if (!Size || Size->getValue().ugt(MaxInlineSize) ||
      std::min(getAlign(Copy, 0), getAlign(Copy, 1)) < SlotAlign)
    return false;

  CapBuilder B(&Copy);
  SmallVector<std::pair<Value *, uint64_t>> Loaded;
  for (uint64_t Offset = 0, End = Size->getZExtValue(); Offset != End;) {
    uint64_t Piece = std::min(SlotSize, bit_floor(End - Offset));
    Type *Ty = B.getPtrTy();
    if (Piece != SlotSize)
      Ty = B.getIntNTy(Piece * 8);
    Value *From = B.offset(Copy.getArgOperand(1), Offset);
    Loaded.emplace_back(B.CreateLoad(Ty, From, IsVolatile), Offset);
    Offset += Piece;
    // Neighbours can be loaded and stored as a pair.
    if (Offset == End || (!MayOverlap && Loaded.size() == 2)) {
      for (auto [V, At] : Loaded)
        B.CreateStore(V, B.offset(Copy.getArgOperand(0), At), IsVolatile);
      Loaded.clear();
    }
  }
  Copy.eraseFromParent();
  return true;
}

static void hideCopy(MemTransferInst &Copy) {
  bool MayOverlap = isa<MemMoveInst>(Copy);
  if (!mayCarryTag(Copy) || expandCopy(Copy, MayOverlap, Copy.isVolatile()))
    return;
  CapBuilder B(&Copy);
  CallInst *New = createCopy(
      B, MayOverlap ? MoveName : CopyName, Copy.getRawDest(), getAlign(Copy, 0),
      Copy.getRawSource(), getAlign(Copy, 1), Copy.getLength());
  // A call of the library is never merged or dropped.
  if (Copy.isVolatile())
    New->setCalledFunction(Copy.getModule()->getOrInsertFunction(
        MayOverlap ? "memmove" : "memcpy", New->getFunctionType()));
  Copy.eraseFromParent();
}

/// A member of a packed struct is copied through an aligned local. It keeps its
/// tag if it happens to be aligned, and does not fault if not.
static void alignAccess(Instruction &I) {
  Value *Pointer = getLoadStorePointerOperand(&I);
  Align Known = std::max(getLoadStoreAlignment(&I),
                         getKnownAlignment(Pointer, I.getDataLayout()));
  bool IsLoad = isa<LoadInst>(I);
  if (Known < SlotAlign) {
    CapBuilder B(IsLoad ? &I : I.getNextNode());
    Value *Local = B.createLocal(B.getPtrTy()), *Size = B.getInt64(SlotSize);
    I.setOperand(I.getNumOperands() - 1, Local);
    if (IsLoad)
      createCopy(B, CopyName, Local, SlotAlign, Pointer, Known, Size);
    else
      createCopy(B, CopyName, Pointer, Known, Local, SlotAlign, Size);
  }
  if (IsLoad)
    cast<LoadInst>(I).setAlignment(SlotAlign);
  else
    cast<StoreInst>(I).setAlignment(SlotAlign);
}

void morello::hideCopies(Function &F) {
  for (Instruction *I : collect(F))
    if (auto *Copy = dyn_cast<MemTransferInst>(I))
      hideCopy(*Copy);
    else if (isa<LoadInst, StoreInst>(I) &&
             getLoadStoreType(I)->isPointerTy() &&
             getLoadStoreAlignment(I) < SlotAlign)
      alignAccess(*I);
}

bool morello::simplifyCopies(Function &F) {
  bool Changed = false;
  for (CallInst *Copy : collect<CallInst>(F)) {
    if (!isTaggedCopy(Copy))
      continue;
    if (mayCarryTag(*Copy)) {
      Changed |= expandCopy(*Copy, isCallOf(Copy, MoveName), false);
    } else {
      relaxCopy(*Copy);
      Changed = true;
    }
  }
  return Changed;
}

void morello::lowerCopies(Function &F) {
  for (CallInst *Copy : collect<CallInst>(F))
    if (isTaggedCopy(Copy))
      Copy->setCalledFunction(F.getParent()->getOrInsertFunction(
          isCallOf(Copy, MoveName) ? "memmove" : "memcpy",
          Copy->getFunctionType()));
}
