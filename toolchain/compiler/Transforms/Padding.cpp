// SPDX-License-Identifier: BSD-2-Clause
// Bounds are compressed: from 16 KiB up, an object's base and length must be
// multiples of a power of two. Objects are padded and aligned to that, so that
// the bounds of one never reach into another.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace morello;

/// What the instruction RRMASK computes.
static Align getRepresentableAlign(uint64_t Length) {
  constexpr unsigned MantissaBits = 12;
  if (Length < 1 << 14)
    return Align(1);
  Align Needed(uint64_t(1) << (bit_width(Length) - MantissaBits));
  // Rounding the base down and the top up may carry into one more bit.
  bool Carries = bit_width(alignTo(Length + 1, Needed)) > bit_width(Length);
  return Carries ? Align(Needed.value() * 2) : Needed;
}

static uint64_t getRepresentableLength(uint64_t Length) {
  return alignTo(Length, getRepresentableAlign(Length));
}

/// Allocates \p Size bytes whose address has no bit of \p Mask.
static Value *createAligned(CapBuilder &B, Value *Size, Value *Mask) {
  Value *Slack = B.CreateAnd(Mask, -SlotSize);
  AllocaInst *Space = B.CreateAlloca(B.getInt8Ty(), B.CreateAdd(Size, Slack));
  Space->setAlignment(SlotAlign);
  return Slack == B.getInt64(0) ? Space : B.alignUp(Space, Slack);
}

static void eraseLifetime(AllocaInst &Local) {
  for (User *U : make_early_inc_range(Local.users()))
    if (cast<Instruction>(U)->isLifetimeStartOrEnd())
      cast<Instruction>(U)->eraseFromParent();
}

/// A VLA, or the result of alloca().
void morello::boundDynamicLocal(AllocaInst &Local) {
  CapBuilder B(&Local);
  Value *Size =
      B.CreateMul(B.CreateZExtOrTrunc(Local.getArraySize(), B.getInt64Ty()),
                  B.getInt64(Local.getDataLayout().getTypeAllocSize(
                      Local.getAllocatedType())));
  Value *Length, *Mask;
  if (auto *Known = dyn_cast<ConstantInt>(Size)) {
    Length = B.getInt64(getRepresentableLength(Known->getZExtValue()));
    Mask = B.getInt64(getRepresentableAlign(Known->getZExtValue()).value() - 1);
  } else {
    Length = B.call(CapIntrinsic::RepresentableLength, Size);
    Mask = B.CreateNot(B.call(CapIntrinsic::RepresentableMask, Size));
  }
  if (Local.getAlign() > SlotAlign)
    Mask = B.CreateOr(Mask, Local.getAlign().value() - 1);
  CallInst *Bounded = B.call(CapIntrinsic::BoundsSetExact,
                             {createAligned(B, Length, Mask), Length});
  Bounded->addRetAttr(
      Attribute::getWithAlignment(B.getContext(), Local.getAlign()));
  eraseLifetime(Local);
  replace(&Local, Bounded);
}

static void padLocal(AllocaInst &Local) {
  auto Allocated = Local.getAllocationSize(Local.getDataLayout());
  if (!Allocated)
    return;
  CapBuilder B(&Local);
  uint64_t Size = *Allocated;
  Align Needed = Local.getAlign();
  for (User *U : Local.users())
    if (CallInst *Bounds = asIntrinsic(U, CapIntrinsic::BoundsSetStack)) {
      auto Length = cast<ConstantInt>(Bounds->getArgOperand(1))->getZExtValue();
      Needed = std::max(Needed, getRepresentableAlign(Length));
      Size = std::max(Size, getRepresentableLength(Length));
      Bounds->setArgOperand(1, B.getInt64(getRepresentableLength(Length)));
    }
  if (Size == *Allocated && Needed <= std::min(Local.getAlign(), SlotAlign))
    return;
  eraseLifetime(Local);
  replace(&Local,
          createAligned(B, B.getInt64(Size), B.getInt64(Needed.value() - 1)));
}

void morello::padLocals(Function &F) {
  for (AllocaInst *Local : collect<AllocaInst>(F))
    padLocal(*Local);
}

void morello::padGlobals(Module &M) {
  const DataLayout &DL = M.getDataLayout();
  for (GlobalVariable &Global : make_early_inc_range(M.globals())) {
    if (Global.isDeclaration() || Global.hasAppendingLinkage())
      continue;
    uint64_t Size = DL.getTypeAllocSize(Global.getValueType());
    if (Align Needed = getRepresentableAlign(Size); Needed > 1)
      Global.setAlignment(std::max(Needed, DL.getPreferredAlign(&Global)));
    uint64_t Padding = getRepresentableLength(Size) - Size;
    if (!Padding)
      continue;
    Constant *Zeros = Constant::getNullValue(
        ArrayType::get(Type::getInt8Ty(M.getContext()), Padding));
    Constant *Value =
        ConstantStruct::getAnon({Global.getInitializer(), Zeros}, true);
    auto *Padded = new GlobalVariable(M, Value->getType(), Global.isConstant(),
                                      Global.getLinkage(), Value, "", &Global);
    Padded->copyAttributesFrom(&Global);
    Padded->setComdat(Global.getComdat());
    Padded->copyMetadata(&Global, 0);
    Padded->takeName(&Global);
    Global.replaceAllUsesWith(Padded);
    Global.eraseFromParent();
  }
}
