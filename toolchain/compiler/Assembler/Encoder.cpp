// SPDX-License-Identifier: BSD-2-Clause

#include "Assembler/Encoder.h"
#include "Assembler/Forms.h"

#include "llvm/BinaryFormat/ELF.h"

using namespace llvm;
using namespace morello;
using forms::Field;
using forms::Form;

namespace {

ArrayRef<const Form *> getForms(StringRef Mnemonic) {
  static const auto Index = [] {
    StringMap<SmallVector<const Form *, 1>> Index;
    for (const Form &F : forms::Table)
      Index[F.Mnemonic].push_back(&F);
    return Index;
  }();
  auto It = Index.find(Mnemonic);
  return It == Index.end() ? ArrayRef<const Form *>() : ArrayRef(It->second);
}

struct Range {
  int64_t Min, Max, Step;

  explicit Range(const Field &F) : Step(1 << F.Scale) {
    int64_t Count = 1 << F.Width;
    Min = F.Flags & Field::Signed    ? -Count / 2 * Step
          : F.Flags & Field::Negated ? (1 - Count) * Step
                                     : 0;
    Max = Min + (Count - 1) * Step;
  }
  bool contains(int64_t V) const { return V >= Min && V <= Max && !(V % Step); }
  std::string describe() const {
    std::string Text = Step > 1 ? "a multiple of " + std::to_string(Step)
                                : std::string("an integer");
    return Text + " in [" + std::to_string(Min) + ", " + std::to_string(Max) +
           "]";
  }
};

/// Tries one form on a list of operands.
class Matcher {
  ArrayRef<Operand> Operands;

public:
  Encoding Result;
  size_t Matched = 0; ///< How many operands had the right kind.
  /// The first operand that had the right kind but a wrong value, and its
  /// field.
  const Operand *Wrong = nullptr;
  const Field *WrongField = nullptr;

  explicit Matcher(ArrayRef<Operand> Operands) : Operands(Operands) {}

  /// Whether all operands have the right kind.
  bool match(const Form &Candidate) {
    Result.Word = Candidate.Bits;
    for (const Field &F : Candidate.Fields) {
      if (F.Kind == Field::None)
        break;
      if (Matched == Operands.size() || !hasKind(F, Operands[Matched])) {
        if (F.Flags & Field::Optional)
          continue;
        return false;
      }
      const Operand &Op = Operands[Matched++];
      if (!insert(F, Op) && !Wrong)
        Wrong = &Op, WrongField = &F;
    }
    return Matched == Operands.size();
  }

private:
  static bool hasKind(const Field &F, const Operand &Op) {
    switch (F.Kind) {
    case Field::Reg:
    case Field::Base:
      if (Op.Kind != (F.Kind == Field::Reg ? Operand::Reg : Operand::Base) ||
          Op.R.Bank != F.Bank)
        return false;
      if (F.Flags & Field::Implied)
        return Op.R.Number == F.Only;
      return Op.R.Number != (F.Flags & Field::AllowsSP
                                 ? Register::Zero
                                 : Register::StackPointer);
    case Field::End:
      return Op.Kind == Operand::End;
    case Field::Bang:
      return Op.Kind == Operand::Bang;
    case Field::Fixed:
      return Op.Kind == Operand::Value && Op.Constant == F.Only;
    case Field::Immediate:
      return Op.Kind == Operand::Value && Op.Constant;
    case Field::Shift:
      return Op.Kind == Operand::Shift && Op.Name.equals_insensitive("lsl") &&
             Op.Constant == F.Only;
    case Field::Keyword:
      return Op.Kind == Operand::Value && findKeyword(F.Set, Op.Name);
    case Field::Extend:
    case Field::Index:
      return Op.Kind == Operand::Shift && findKeyword(F.Set, Op.Name);
    case Field::Page:
      return Op.Expr && !Op.Constant &&
             is_contained({"", "got", "gottprel"}, Op.Modifier.lower());
    case Field::Lo12:
      return is_contained({"lo12", "got_lo12", "gottprel_lo12"},
                          Op.Modifier.lower());
    case Field::None:
      break;
    }
    return false;
  }

  /// The architecture does not say what happens if these share a register.
  bool overlaps(const Field &F, const Operand &Op) const {
    auto IsSame = [&](const Operand &Other) {
      return &Other != &Op && Other.R.Bank && Other.R.Number == Op.R.Number;
    };
    return (F.Flags & Field::Distinct && any_of(Operands, IsSame)) ||
           (F.Flags & Field::Pair && IsSame((&Op)[-1]));
  }

  bool insert(const Field &F, const Operand &Op) {
    uint32_t &Word = Result.Word;
    int64_t Value = Op.Constant.value_or(0);
    switch (F.Kind) {
    case Field::Reg:
    case Field::Base:
      if (!(F.Flags & Field::Implied))
        Word |= (Op.R.Number & 31) << F.Position;
      return !overlaps(F, Op);
    case Field::Immediate: {
      if (!Range(F).contains(Value))
        return false;
      uint32_t Bits = (F.Flags & Field::Negated ? -Value : Value) >> F.Scale &
                      maskTrailingOnes<uint32_t>(F.Width);
      Word |= F.Flags & Field::Split
                  ? (Bits & 3) << 29 | Bits >> 2 << F.Position
                  : Bits << F.Position;
      return true;
    }
    case Field::Keyword:
      Word |= *findKeyword(F.Set, Op.Name) << F.Position;
      return true;
    case Field::Extend:
      Word |= *findKeyword(F.Set, Op.Name) << F.Position | (Value & 7) << 10;
      return Value >= 0 && Value <= 4;
    case Field::Index:
      Word |= *findKeyword(F.Set, Op.Name) << F.Position | (Value == 4) << 12;
      return Value == 0 || Value == 4;
    case Field::Page:
    case Field::Lo12:
      Result.Symbolic = &Op;
      Result.Relocation = F.Kind == Field::Page
                              ? ELF::R_AARCH64_ADR_PREL_PG_HI21
                          : F.Scale ? ELF::R_AARCH64_LDST128_ABS_LO12_NC
                                    : ELF::R_AARCH64_ADD_ABS_LO12_NC;
      return true;
    default:
      return true;
    }
  }
};

/// Says what would fit, given the fields that refused an operand's value.
std::string explain(ArrayRef<const Field *> Fields) {
  switch (Fields.front()->Kind) {
  case Field::Extend:
    return "the shift must be in [0, 4]";
  case Field::Index:
    return "the shift must be 0 or 4";
  case Field::Immediate: {
    std::string Text;
    for (const Field *F : Fields)
      Text += (Text.empty() ? "expected " : ", or ") + Range(*F).describe();
    return "immediate out of range: " + Text;
  }
  default:
    return "unpredictable instruction: this register is also another operand";
  }
}

} // namespace

bool morello::isMorelloMnemonic(StringRef Mnemonic) {
  return !getForms(Mnemonic).empty();
}

std::optional<Encoding> morello::encode(MCAsmParser &Parser, StringRef Mnemonic,
                                        SMLoc Loc, ArrayRef<Operand> Operands) {
  size_t Furthest = 0;
  const Operand *Wrong = nullptr;
  SmallVector<const Field *> WrongFields;
  for (const Form *F : getForms(Mnemonic)) {
    Matcher M(Operands);
    if (!M.match(*F))
      Furthest = std::max(Furthest, M.Matched);
    else if (!M.Wrong)
      return M.Result;
    else if (!Wrong || Wrong == M.Wrong)
      Wrong = M.Wrong, WrongFields.push_back(M.WrongField);
  }
  if (Wrong)
    Parser.Error(Wrong->Loc, explain(WrongFields));
  else if (Furthest < Operands.size())
    Parser.Error(Operands[Furthest].Loc, "invalid operand for instruction");
  else
    Parser.Error(Loc, "too few operands for instruction");
  return std::nullopt;
}
