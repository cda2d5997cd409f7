// SPDX-License-Identifier: BSD-2-Clause
// GlobalISel cannot translate 'asm goto'. So its labels become stubs within the
// text, which set one more output, and a switch on that output follows.

#include "Target/InlineAsm.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

static std::string getStub(unsigned Label) {
  return ".Lgoto${:uid}_" + utostr(Label);
}

/// \p Text with operand \p Added inserted, and stubs for the operands from
/// \p FirstLabel on.
static std::string rewrite(StringRef Text, unsigned Added, unsigned FirstLabel,
                           unsigned Labels) {
  std::string Result;
  raw_string_ostream OS(Result);
  while (!Text.empty()) {
    size_t Plain = Text.starts_with("$$") ? 2 : Text.find('$');
    OS << Text.take_front(Plain);
    Text = Text.substr(Plain);
    if (Plain)
      continue;

    Text.consume_front("$");
    bool Braced = Text.consume_front("{");
    StringRef Opening = Braced ? "${" : "$";
    unsigned N;
    if (Text.consumeInteger(10, N)) {
      OS << Opening;
    } else if (N < FirstLabel) {
      OS << Opening << N + (N >= Added);
    } else {
      OS << getStub(N - FirstLabel + 1);
      Text = Braced ? Text.split('}').second : Text;
    }
  }

  for (unsigned Label = 0; Label <= Labels; ++Label)
    OS << '\n'
       << getStub(Label) << ":\n\tmov ${" << Added << ":w}, #" << Label
       << "\n\tb " << getStub(Labels + 1);
  OS << '\n' << getStub(Labels + 1) << ':';
  return Result;
}

void Morello::lowerAsmGoto(CallBrInst &Goto) {
  auto *Asm = cast<InlineAsm>(Goto.getCalledOperand());
  SmallVector<StringRef> Constraints;
  StringRef(Asm->getConstraintString()).split(Constraints, ',');
  auto IsLabel = [](StringRef C) { return C.starts_with("!"); };
  unsigned FirstLabel = find_if(Constraints, IsLabel) - Constraints.begin();
  unsigned Outputs =
      count_if(Constraints, [](StringRef C) { return C.starts_with("="); });
  erase_if(Constraints, IsLabel);
  Constraints.insert(Constraints.begin() + Outputs, "=r");

  IRBuilder<> B(&Goto);
  Type *OldTy = Goto.getType();
  SmallVector<Type *> Types(OldTy->subtypes());
  if (!OldTy->isStructTy() && !OldTy->isVoidTy())
    Types = {OldTy};
  unsigned Results = Types.size();
  Types.push_back(B.getInt32Ty());
  Type *NewTy = Results ? StructType::get(B.getContext(), Types) : Types[0];

  SmallVector<Value *> Args(Goto.args());
  CallInst *Call = B.CreateCall(
      InlineAsm::get(FunctionType::get(NewTy, Goto.getFunctionType()->params(),
                                       /*isVarArg=*/false),
                     rewrite(Asm->getAsmString(), Outputs, FirstLabel,
                             Goto.getNumIndirectDests()),
                     join(Constraints, ","), /*hasSideEffects=*/true),
      Args);
  Call->setAttributes(Goto.getAttributes().removeAttributesAtIndex(
      B.getContext(), AttributeList::ReturnIndex));

  Value *Result = Results ? PoisonValue::get(OldTy) : nullptr;
  for (unsigned N = 0; N != Results; ++N) {
    Value *Output = B.CreateExtractValue(Call, N);
    Result = Results == 1 ? Output : B.CreateInsertValue(Result, Output, N);
  }
  if (Result)
    Goto.replaceAllUsesWith(Result);

  SwitchInst *Switch =
      B.CreateSwitch(Results ? B.CreateExtractValue(Call, Results) : Call,
                     Goto.getDefaultDest());
  for (auto [N, Block] : enumerate(Goto.getIndirectDests()))
    Switch->addCase(B.getInt32(N + 1), Block);
  Goto.eraseFromParent();
}
