// SPDX-License-Identifier: BSD-2-Clause
// The operands of inline assembly. A pointer is in a C register, whether its
// constraint says "C", "r" or the name of an X register.

#include "Target/InlineAsm.h"
#include "Target/Subtarget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"
#include "llvm/IR/DebugInfoMetadata.h"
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

/// The first of an operand's constraints that can hold it, immediates before
/// registers. \p V is null for an output.
std::string chooseConstraint(const InlineAsm::ConstraintInfo &Operand, Type *Ty,
                             const Value *V) {
  auto Allows = [&](StringRef Letters) {
    return any_of(Operand.Codes, [&](StringRef Code) {
      return Code.size() == 1 && Letters.contains(Code[0]);
    });
  };
  if (Operand.isIndirect)
    return Allows("mQoX") ? "m" : "";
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
  auto *Asm = cast<InlineAsm>(Call.getCalledOperand());
  if (isa<CallBrInst>(Call))
    return createStringError("'asm goto' is not supported");

  auto *Struct = dyn_cast<StructType>(Call.getType());
  SmallVector<std::string> Chosen, Constraints;
  unsigned NextArg = 0, NextResult = 0;
  for (InlineAsm::ConstraintInfo &Operand : Asm->ParseConstraints()) {
    if (Operand.isMultipleAlternative)
      Operand.selectAlternative(0);
    if (Operand.Type == InlineAsm::isClobber) {
      Constraints.push_back("~" + Operand.Codes[0]);
      continue;
    }

    const Value *V = Operand.hasArg() ? Call.getArgOperand(NextArg++) : nullptr;
    Type *Ty = V        ? V->getType()
               : Struct ? Struct->getElementType(NextResult++)
                        : Call.getType();
    std::string Code;
    if (unsigned Output;
        !StringRef(Operand.Codes[0]).getAsInteger(10, Output)) {
      // A named register needs no tie, and GlobalISel cannot make one.
      StringRef Tied = Chosen[Output];
      if (Ty->isPointerTy() == (Tied == "C" || Tied.starts_with("{c")))
        Code = Tied.starts_with("{") ? Tied : Operand.Codes[0];
    } else {
      Code = chooseConstraint(Operand, Ty, V);
    }
    if (Code.empty())
      return createStringError("operand " + Twine(Chosen.size()) +
                               " of this 'asm' does not fit its constraint '" +
                               join(Operand.Codes, "") + "'");
    Chosen.push_back(Code);
    Constraints.push_back(
        (Twine(Operand.Type == InlineAsm::isOutput ? "=" : "") +
         (Operand.isIndirect ? "*" : "") + (Operand.isEarlyClobber ? "&" : "") +
         Code)
            .str());
  }

  Call.setCalledOperand(InlineAsm::get(
      Asm->getFunctionType(),
      withLineMarker(Asm->getAsmString(), Call.getDebugLoc()),
      join(Constraints, ","), Asm->hasSideEffects(), Asm->isAlignStack()));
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
