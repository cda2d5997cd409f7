// SPDX-License-Identifier: BSD-2-Clause

#include "Support/Intrinsics.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace morello;

namespace {

enum Effects { Pure, Reads };

constexpr StringLiteral Prefix = "llvm.cheri.";
constexpr struct {
  StringLiteral Name, Signature;
  Effects Kind;
} Table[] = {
#define INTRINSIC(ID, NAME, SIGNATURE, EFFECTS, OPCODE)                        \
  {NAME, SIGNATURE, EFFECTS},
#include "Support/Intrinsics.def"
};

Type *getType(LLVMContext &Context, char Letter) {
  if (Letter == 'p')
    return PointerType::getUnqual(Context);
  return Type::getIntNTy(Context, Letter == 'i' ? 64 : 1);
}

} // namespace

Function *morello::getDeclaration(Module &M, CapIntrinsic ID) {
  const auto &[Name, Signature, Kind] = Table[unsigned(ID)];
  SmallVector<Type *, 3> Types;
  for (char Letter : Signature)
    Types.push_back(getType(M.getContext(), Letter));
  auto *Ty = FunctionType::get(Types[0], ArrayRef(Types).drop_front(), false);
  auto *F = cast<Function>(
      M.getOrInsertFunction((Prefix + Name).str(), Ty).getCallee());
  if (F->hasFnAttribute(Attribute::NoCallback))
    return F;

  F->setAttributes({});
  for (auto Attr : {Attribute::NoCallback, Attribute::NoFree, Attribute::NoSync,
                    Attribute::NoUnwind, Attribute::WillReturn})
    F->addFnAttr(Attr);
  if (Kind == Reads) {
    F->setOnlyAccessesInaccessibleMemory();
    F->setOnlyReadsMemory();
    return F;
  }
  F->setDoesNotAccessMemory();
  F->setSpeculatable();
  // An integer gives no access to memory, whatever it says about a capability.
  if (!Types[0]->isPointerTy())
    for (Argument &Arg : F->args())
      if (Arg.getType()->isPointerTy())
        Arg.addAttr(Attribute::NoCapture);
  return F;
}

std::optional<CapIntrinsic> morello::getCapIntrinsic(const Value *V) {
  if (const auto *Call = dyn_cast<CallBase>(V))
    V = Call->getCalledOperand();
  const auto *F = dyn_cast<Function>(V);
  if (!F || !F->isIntrinsic() || F->getIntrinsicID())
    return std::nullopt;
  StringRef Name = F->getName();
  if (!Name.consume_front(Prefix))
    return std::nullopt;
  return StringSwitch<std::optional<CapIntrinsic>>(Name)
#define INTRINSIC(ID, NAME, ...) .Case(NAME, CapIntrinsic::ID)
#include "Support/Intrinsics.def"
      .Default(std::nullopt);
}
