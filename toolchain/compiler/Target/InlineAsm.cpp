// SPDX-License-Identifier: BSD-2-Clause
// The operands of inline assembly. A pointer is in a C register, whether its
// constraint says "C", "r" or the name of an X register.

#include "Target/InlineAsm.h"
#include "Target/Subtarget.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace llvm::Morello;

namespace {

struct NamedRegister {
  bool IsFloat;
  unsigned Number; ///< 31 is the stack pointer.
};

std::optional<NamedRegister> parseRegister(StringRef Code) {
  if (!Code.consume_front("{") || !Code.consume_back("}") || Code.empty())
    return std::nullopt;
  Code = StringSwitch<StringRef>(Code)
             .Cases("fp", "cfp", "x29")
             .Cases("lr", "clr", "x30")
             .Cases("sp", "csp", "x31")
             .Default(Code);
  unsigned Number;
  if (!StringRef("rwxcbhsdqv").contains(Code[0]) ||
      Code.drop_front().getAsInteger(10, Number) || Number > 31)
    return std::nullopt;
  return NamedRegister{StringRef("bhsdqv").contains(Code[0]), Number};
}

bool isSymbol(const Value *V) { return isa<GlobalValue>(V); }

bool allows(const InlineAsm::ConstraintInfo &Operand, StringRef Letters) {
  return any_of(Operand.Codes, [&](StringRef Code) {
    return Code.size() == 1 && Letters.contains(Code[0]);
  });
}

/// The first of an operand's constraints that can hold it, immediates before
/// registers. \p V is null for an output.
std::string chooseConstraint(const InlineAsm::ConstraintInfo &Operand, Type *Ty,
                             const Value *V) {
  auto Allows = [&](StringRef Letters) { return allows(Operand, Letters); };
  if (const auto *Int = dyn_cast_or_null<ConstantInt>(V)) {
    if (Int->getBitWidth() > 64)
      return "";
    int64_t N = Int->getSExtValue();
    // With a register to fall back on, an immediate must be in its range.
    if (Allows("inX") || (Allows("IJKLMNZz") && !Allows("r")) ||
        (Allows("Zz") && N == 0) ||
        (Allows(N < 0 ? "J" : "I") && isArithImmediate(N)))
      return "i";
  }
  if (V && isSymbol(V) && Allows("iSs") && !Allows("r"))
    return "i";

  bool IsPointer = Ty->isPointerTy();
  uint64_t Bits = Ty->getPrimitiveSizeInBits();
  bool FitsGeneral = IsPointer || (Bits && Bits <= 64 && !Ty->isVectorTy());
  bool FitsFloat = !IsPointer && (FitsGeneral || Ty->isFP128Ty());
  if (auto Named = parseRegister(Operand.Codes[0])) {
    if (!(Named->IsFloat ? FitsFloat : FitsGeneral))
      return "";
    return IsPointer
               ? "{c" + utostr(Named->Number) + "}"
               : (Named->IsFloat ? "{v" : "{x") + utostr(Named->Number) + "}";
  }
  if (IsPointer)
    return Allows("CrX") ? "C" : "";
  if (FitsFloat && Allows("wxy") && (Ty->isFloatingPointTy() || !Allows("r")))
    return "w";
  return FitsGeneral && Allows("rX") ? "r" : "";
}

/// Lets the assembler's errors name the line of C.
std::string withLineMarker(StringRef Text, const DILocation *Where) {
  if (Text.empty() || !Where)
    return Text.str();
  std::string File;
  raw_string_ostream(File).write_escaped(Where->getFilename());
  std::replace(File.begin(), File.end(), '$', '?');
  return ("\n# " + Twine(Where->getLine()) + " \"" + File + "\"\n\t" + Text)
      .str();
}

/// Builds the call that takes the place of one with choices in its constraints.
class Resolver {
public:
  explicit Resolver(CallBase &Call) : Call(Call), B(&Call) {}

  Error add(InlineAsm::ConstraintInfo &Operand) {
    if (Operand.isMultipleAlternative)
      Operand.selectAlternative(0);
    if (Operand.Type == InlineAsm::isClobber) {
      Constraints.push_back("~" + Operand.Codes[0]);
      return Error::success();
    }
    bool IsOutput = Operand.Type == InlineAsm::isOutput;
    std::string Code = IsOutput ? addOutput(Operand) : addInput(Operand);
    if (Code.empty())
      return createStringError("operand " + Twine(Constraints.size()) +
                               " of this 'asm' does not fit its constraint '" +
                               join(Operand.Codes, "") + "'");
    Constraints.push_back((Twine(IsOutput ? "=" : "") +
                           (Code == "m" ? "*" : "") +
                           (Operand.isEarlyClobber ? "&" : "") + Code)
                              .str());
    return Error::success();
  }

  void replaceCall() {
    SmallVector<Type *> Types;
    for (const Output &O : Outputs)
      if (O.Ty)
        Types.push_back(O.Ty);
    Type *ResultTy = Types.empty() ? B.getVoidTy()
                     : Types.size() == 1
                         ? Types[0]
                         : StructType::get(B.getContext(), Types);
    auto *Old = cast<InlineAsm>(Call.getCalledOperand());
    CallInst *New = B.CreateCall(
        InlineAsm::get(
            FunctionType::get(
                ResultTy,
                map_to_vector(Args, [](Value *V) { return V->getType(); }),
                /*isVarArg=*/false),
            withLineMarker(Old->getAsmString(), Call.getDebugLoc()),
            join(Constraints, ","), Old->hasSideEffects(), Old->isAlignStack()),
        Args);
    New->copyMetadata(Call);
    New->setAttributes(AttributeList::get(
        B.getContext(), Call.getAttributes().getFnAttrs(), {}, ArgAttributes));

    Value *Result = Call.getType()->isStructTy()
                        ? PoisonValue::get(Call.getType())
                        : nullptr;
    unsigned From = 0, To = 0;
    for (const Output &O : Outputs) {
      if (!O.Ty)
        continue;
      Value *V = Types.size() == 1 ? New : B.CreateExtractValue(New, From++);
      if (O.Address)
        B.CreateStore(V, O.Address);
      else
        Result = Result ? B.CreateInsertValue(Result, V, To++) : V;
    }
    if (Result)
      Call.replaceAllUsesWith(Result);
    Call.eraseFromParent();
  }

private:
  struct Output {
    std::string Code;
    Type *Ty;       ///< Null if it is in memory.
    Value *Address; ///< Where its register is then stored, if anywhere.
  };

  CallBase &Call;
  IRBuilder<> B;
  unsigned NextArg = 0, NextResult = 0;
  SmallVector<Output> Outputs;
  SmallVector<std::string> Constraints;
  SmallVector<Value *> Args;
  SmallVector<AttributeSet> ArgAttributes;

  void pass(Value *V, AttributeSet Attributes = {}) {
    Args.push_back(V);
    ArgAttributes.push_back(Attributes);
  }

  std::string addMemory(const InlineAsm::ConstraintInfo &Operand) {
    // GlobalISel refuses an aggregate, though it has no use for the type.
    pass(
        Call.getArgOperand(NextArg++),
        AttributeSet::get(B.getContext(),
                          Attribute::get(B.getContext(), Attribute::ElementType,
                                         B.getInt8Ty())));
    return allows(Operand, "mQoX") ? "m" : "";
  }

  // clang gives an output that may be in memory as its address. A register
  // suits it better, and only a register can be tied to an input.
  std::string addOutput(const InlineAsm::ConstraintInfo &Operand) {
    Type *Ty = Call.getType();
    if (Operand.isIndirect)
      Ty = Call.getParamElementType(NextArg);
    else if (Ty->isStructTy())
      Ty = Ty->getStructElementType(NextResult++);
    std::string Code = chooseConstraint(Operand, Ty, nullptr);
    if (Operand.isIndirect && Code.empty())
      Outputs.push_back({addMemory(Operand), nullptr, nullptr});
    else
      Outputs.push_back(
          {Code, Ty,
           Operand.isIndirect ? Call.getArgOperand(NextArg++) : nullptr});
    return Outputs.back().Code;
  }

  std::string addInput(const InlineAsm::ConstraintInfo &Operand) {
    if (Operand.isIndirect)
      return addMemory(Operand);
    Value *V = Call.getArgOperand(NextArg++);
    unsigned Tied;
    if (StringRef(Operand.Codes[0]).getAsInteger(10, Tied)) {
      pass(V);
      return chooseConstraint(Operand, V->getType(), V);
    }
    const Output &O = Outputs[Tied];
    if (!O.Ty)
      return "";
    pass(O.Ty->isPointerTy() == V->getType()->isPointerTy()
             ? V
             : B.CreateBitOrPointerCast(V, O.Ty));
    // A named register needs no tie, and GlobalISel cannot make one.
    return O.Code[0] == '{' ? O.Code : Operand.Codes[0];
  }
};

class MorelloInlineAsmLowering final : public InlineAsmLowering {
public:
  explicit MorelloInlineAsmLowering(const TargetLowering &TLI)
      : InlineAsmLowering(&TLI) {}

  bool lowerAsmOperandForConstraint(Value *V, StringRef Code,
                                    std::vector<MachineOperand> &Ops,
                                    MachineIRBuilder &B) const override {
    if (!isSymbol(V))
      return InlineAsmLowering::lowerAsmOperandForConstraint(V, Code, Ops, B);
    Ops.push_back(MachineOperand::CreateGA(cast<GlobalValue>(V), 0));
    return true;
  }
};

} // namespace

Error Morello::resolveConstraints(CallBase &Call) {
  Resolver R(Call);
  for (InlineAsm::ConstraintInfo &Operand :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints())
    if (Error E = R.add(Operand))
      return E;
  R.replaceCall();
  return Error::success();
}

std::pair<unsigned, const TargetRegisterClass *>
Morello::getConstraintRegister(StringRef Code, MVT VT) {
  if (Code == "{cc}")
    return {NZCV, &FlagsRegClass};
  // A clobber has no type, and takes the whole register.
  uint64_t Bits = VT == MVT::Other ? 128 : VT.getFixedSizeInBits();
  std::optional<NamedRegister> Named = parseRegister(Code);
  auto Pick = [&](const TargetRegisterClass &Plain, unsigned First,
                  unsigned Last, const TargetRegisterClass &All) {
    if (!Named)
      return std::pair(0u, &Plain);
    return std::pair(Named->Number == 31 ? Last : First + Named->Number, &All);
  };

  if (Named ? Named->IsFloat : Code == "w")
    return Bits <= 32   ? Pick(FPR32RegClass, S0, S31, FPR32RegClass)
           : Bits <= 64 ? Pick(FPR64RegClass, D0, D31, FPR64RegClass)
                        : Pick(FPR128RegClass, Q0, Q31, FPR128RegClass);
  if (!Named && Code != "r" && Code != "C")
    return {0, nullptr};
  if (Code == "C" || Code.starts_with("{c") || Bits > 64)
    return Pick(CapRegClass, C0, CSP, CapspRegClass);
  return Bits <= 32 ? Pick(GPR32RegClass, W0, WSP, GPR32spRegClass)
                    : Pick(GPR64RegClass, X0, SP, GPR64spRegClass);
}

std::unique_ptr<InlineAsmLowering>
Morello::createInlineAsmLowering(const TargetLowering &TLI) {
  return std::make_unique<MorelloInlineAsmLowering>(TLI);
}
