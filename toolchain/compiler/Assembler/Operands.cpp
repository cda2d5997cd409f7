// SPDX-License-Identifier: BSD-2-Clause

#include "Assembler/Operands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCParser/MCAsmLexer.h"

using namespace llvm;
using namespace morello;

static std::optional<Register> parseRegisterName(StringRef Name) {
  if (Name.size() > 3)
    return std::nullopt;
  char Bank = toLower(Name.front());
  if (Bank == 'c' || Bank == 'x' || Bank == 'w') {
    StringRef Rest = Name.drop_front();
    uint8_t Number;
    if (!Rest.getAsInteger(10, Number) && Number < 31 &&
        Rest.size() == 1u + (Number > 9))
      return Register{Bank, Number};
    if (Rest.equals_insensitive("zr"))
      return Register{Bank, Register::Zero};
  }
  return StringSwitch<std::optional<Register>>(Name)
      .CaseLower("csp", Register{'c', Register::StackPointer})
      .CaseLower("cfp", Register{'c', 29})
      .CaseLower("clr", Register{'c', 30})
      .CaseLower("sp", Register{'x', Register::StackPointer})
      .CaseLower("fp", Register{'x', 29})
      .CaseLower("lr", Register{'x', 30})
      .Default(std::nullopt);
}

std::optional<Register> RegisterNames::find(const AsmToken &Token) const {
  if (Token.isNot(AsmToken::Identifier))
    return std::nullopt;
  if (auto Reg = parseRegisterName(Token.getString()); Reg || Aliases.empty())
    return Reg;
  auto It = Aliases.find(Token.getString().lower());
  return It == Aliases.end() ? std::nullopt : std::optional(It->second);
}

void RegisterNames::addAlias(StringRef Name, Register Reg) {
  Aliases.try_emplace(Name.lower(), Reg);
}

void RegisterNames::removeAlias(StringRef Name) { Aliases.erase(Name.lower()); }

static bool isShift(StringRef Name) {
  return Name.equals_insensitive("lsl") ||
         (Name.size() == 4 && (Name.starts_with_insensitive("uxt") ||
                               Name.starts_with_insensitive("sxt")));
}

static bool endsOperand(const AsmToken &Token) {
  return Token.is(AsmToken::Comma) || Token.is(AsmToken::RBrac) ||
         Token.is(AsmToken::EndOfStatement);
}

/// Parses what is not a register.
static bool parseValue(MCAsmParser &Parser, bool HasSymbols, Operand &Op) {
  AsmToken First = Parser.getTok();
  if (First.is(AsmToken::Identifier) && !HasSymbols) {
    Parser.Lex();
    if (isShift(First.getString())) {
      Op.Kind = Operand::Shift;
      Op.Name = First.getString();
      if (endsOperand(Parser.getTok()))
        return false;
      Parser.parseOptionalToken(AsmToken::Hash);
      return Parser.parseAbsoluteExpression(Op.Constant.emplace());
    }
    // A keyword must not become an undefined symbol of the object.
    if (endsOperand(Parser.getTok())) {
      Op.Name = First.getString();
      MCSymbol *Symbol = Parser.getContext().lookupSymbol(Op.Name);
      if (int64_t Value; Symbol && Symbol->isVariable() &&
                         Symbol->getVariableValue()->evaluateAsAbsolute(Value))
        Op.Constant = Value;
      return false;
    }
    Parser.getLexer().UnLex(First);
  }

  Parser.parseOptionalToken(AsmToken::Hash);
  if (Parser.parseOptionalToken(AsmToken::Colon) &&
      (Parser.check(Parser.parseIdentifier(Op.Modifier),
                    "expected a relocation specifier") ||
       Parser.parseToken(AsmToken::Colon, "expected ':'")))
    return true;
  // The generic parser would take the bits of a real number.
  if (Parser.getTok().is(AsmToken::Real))
    return Parser.TokError("expected an integer");
  if (Parser.parseExpression(Op.Expr))
    return true;
  if (int64_t Value; Op.Modifier.empty() && Op.Expr->evaluateAsAbsolute(Value))
    Op.Constant = Value;
  return false;
}

bool morello::parseOperands(MCAsmParser &Parser, const RegisterNames &Registers,
                            bool HasSymbols,
                            SmallVectorImpl<Operand> &Operands) {
  auto parsePunctuation = [&](AsmToken::TokenKind Token, Operand::KindTy Kind) {
    SMLoc Loc = Parser.getTok().getLoc();
    if (Parser.parseOptionalToken(Token))
      Operands.push_back({Kind, Loc});
  };
  return Parser.parseMany([&] {
    bool IsBase = Parser.parseOptionalToken(AsmToken::LBrac);
    Operand Op{Operand::Value, Parser.getTok().getLoc()};
    if (std::optional<Register> Reg = Registers.find(Parser.getTok())) {
      Op.Kind = IsBase ? Operand::Base : Operand::Reg;
      Op.R = *Reg;
      Parser.Lex();
    } else if (IsBase) {
      return Parser.TokError("expected a base register");
    } else if (parseValue(Parser, HasSymbols, Op)) {
      return true;
    }
    Operands.push_back(Op);
    parsePunctuation(AsmToken::RBrac, Operand::End);
    parsePunctuation(AsmToken::Exclaim, Operand::Bang);
    return false;
  });
}
