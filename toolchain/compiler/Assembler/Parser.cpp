// SPDX-License-Identifier: BSD-2-Clause
// C64 encodes "ldr w0, [c1]" as A64 encodes "ldr w0, [x1]". So the stock parser
// learns each C register as an alias of its X register, and is given only the
// statements in which that is right. We encode the others.

#include "Assembler/Parser.h"
#include "Assembler/Capabilities.h"
#include "Assembler/Encoder.h"
#include "Assembler/Frames.h"
#include "Assembler/Keywords.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCParser/MCAsmLexer.h"
#include "llvm/MC/MCStreamer.h"

using namespace llvm;
using namespace morello;

namespace {

class C64Parser : public MCTargetAsmParser {
  std::unique_ptr<MCTargetAsmParser> Stock;
  RegisterNames Registers;
  Capabilities Caps;
  KnownWords &Known;
  /// The instruction just parsed, unless the stock parser has it.
  std::optional<MCInst> Pending;
  /// Whether that is an ADRP that the linker must finish.
  bool PendingPage = false;

public:
  C64Parser(std::unique_ptr<MCTargetAsmParser> A64, const MCInstrInfo &MII,
            KnownWords &Known)
      : MCTargetAsmParser(A64->getTargetOptions(), A64->getSTI(), MII),
        Stock(std::move(A64)), Caps(Stock->getParser()), Known(Known) {}

  void onBeginOfFile() override;
  void onEndOfFile() override { Caps.finish(); }
  ParseStatus parseDirective(AsmToken ID) override;
  bool ParseInstruction(ParseInstructionInfo &Info, StringRef Name, SMLoc Loc,
                        OperandVector &Operands) override;
  bool MatchAndEmitInstruction(SMLoc Loc, unsigned &Opcode,
                               OperandVector &Operands, MCStreamer &Out,
                               uint64_t &ErrorInfo, bool Inline) override;

  bool parseRegister(MCRegister &Reg, SMLoc &Start, SMLoc &End) override {
    return Stock->parseRegister(Reg, Start, End);
  }
  ParseStatus tryParseRegister(MCRegister &Reg, SMLoc &Start,
                               SMLoc &End) override {
    return Stock->tryParseRegister(Reg, Start, End);
  }
  void convertToMapAndConstraints(unsigned, const OperandVector &) override {}

private:
  bool isLinkRegister(const AsmToken &Token) const;
  bool parseSavedLink();
  void skipStatement();
  void peekStatement(SmallVectorImpl<AsmToken> &Tokens);
  bool isSelfContained(ArrayRef<AsmToken> Tokens) const;
  bool checkBases(ArrayRef<AsmToken> Tokens);
  const AsmToken *findCapabilityOperand(ArrayRef<AsmToken> Tokens) const;
  bool isMorello(StringRef Name, ArrayRef<AsmToken> Tokens) const;
  bool checkShared(StringRef Name, ArrayRef<AsmToken> Tokens);
  MCInst &setPending(uint32_t Word, SMLoc Loc);
  bool parseMorello(StringRef Name, SMLoc Loc);
};

bool startsOperand(ArrayRef<AsmToken> Tokens, size_t I) {
  return I == 0 || Tokens[I - 1].is(AsmToken::Comma);
}

} // namespace

void C64Parser::onBeginOfFile() {
  auto alias = [&](StringRef Name, StringRef Reg) {
    getLexer().UnLex({AsmToken::EndOfStatement, "\n"});
    getLexer().UnLex({AsmToken::Identifier, Reg});
    getLexer().UnLex({AsmToken::Identifier, ".req"});
    ParseInstructionInfo Info;
    SmallVector<std::unique_ptr<MCParsedAsmOperand>, 1> None;
    Stock->ParseInstruction(Info, Name, SMLoc(), None);
  };
  for (unsigned N = 0; N < 31; ++N)
    alias("c" + std::to_string(N), "x" + std::to_string(N));
  alias("csp", "sp");
  alias("czr", "xzr");
  alias("cfp", "fp");
  alias("clr", "lr");
}

ParseStatus C64Parser::parseDirective(AsmToken ID) {
  StringRef Name = ID.getIdentifier();
  if (Name.equals_insensitive(".chericap"))
    return parseMany([&] { return Caps.parseCapability(); });
  if (Name.equals_insensitive(".cfi_offset") && isLinkRegister(getTok()))
    return parseSavedLink();
  if (Name.equals_insensitive(".unreq") || Name.equals_insensitive(".cpu") ||
      Name.starts_with_insensitive(".arch"))
    Known.ByText.clear();
  if (Name.equals_insensitive(".unreq"))
    Registers.removeAlias(getTok().getString());
  if (Name.equals_insensitive(".arch") && getTok().getString() == "morello") {
    skipStatement();
    return ParseStatus::Success;
  }
  return Stock->parseDirective(ID);
}

bool C64Parser::isLinkRegister(const AsmToken &Token) const {
  if (Token.is(AsmToken::Integer))
    return Token.getIntVal() == LinkRegister;
  std::optional<Register> Reg = Registers.find(Token);
  return Reg && Reg->Number == LinkRegister;
}

bool C64Parser::parseSavedLink() {
  int64_t Offset;
  Lex();
  if (parseToken(AsmToken::Comma, "expected comma") ||
      getParser().parseAbsoluteExpression(Offset) || parseEOL())
    return true;
  emitSavedLinkRule(getStreamer(), Offset);
  return false;
}

// eatToEndOfStatement() would take the end of an included file for the end.
void C64Parser::skipStatement() {
  while (getTok().isNot(AsmToken::EndOfStatement) &&
         getTok().isNot(AsmToken::Eof))
    Lex();
  Lex();
}

/// Gives the tokens up to and including the end of the statement.
void C64Parser::peekStatement(SmallVectorImpl<AsmToken> &Tokens) {
  for (; getTok().isNot(AsmToken::EndOfStatement) &&
         getTok().isNot(AsmToken::Eof);
       Lex())
    Tokens.push_back(getTok());
  AsmToken End = getTok();
  for (const AsmToken &Token : reverse(Tokens))
    getLexer().UnLex(Token);
  Tokens.push_back(End);
}

/// Whether the operands mean the same wherever they stand.
bool C64Parser::isSelfContained(ArrayRef<AsmToken> Tokens) const {
  return all_of(Tokens.drop_back(), [&](const AsmToken &Token) {
    return is_contained({AsmToken::Comma, AsmToken::Hash, AsmToken::Integer,
                         AsmToken::Minus, AsmToken::LBrac, AsmToken::RBrac,
                         AsmToken::Exclaim},
                        Token.getKind()) ||
           Registers.find(Token);
  });
}

/// An X base would mean an access through DDC, which is null.
bool C64Parser::checkBases(ArrayRef<AsmToken> Tokens) {
  for (size_t I = 0; I + 1 < Tokens.size(); ++I) {
    if (Tokens[I].isNot(AsmToken::LBrac) || !startsOperand(Tokens, I))
      continue;
    std::optional<Register> Base = Registers.find(Tokens[I + 1]);
    if (!Base || !Base->isCapability())
      return Error(Tokens[I + 1].getLoc(),
                   "the base of an address must be a capability register");
  }
  return false;
}

/// The first C register that is not the base of an address.
const AsmToken *
C64Parser::findCapabilityOperand(ArrayRef<AsmToken> Tokens) const {
  for (size_t I = 0; I < Tokens.size(); ++I)
    if (startsOperand(Tokens, I))
      if (auto Reg = Registers.find(Tokens[I]); Reg && Reg->isCapability())
        return &Tokens[I];
  return nullptr;
}

bool C64Parser::isMorello(StringRef Name, ArrayRef<AsmToken> Tokens) const {
  if (!isMorelloMnemonic(Name))
    return false;
  if (findCapabilityOperand(Tokens))
    return true;
  if (Name == "mrs" || Name == "msr")
    return any_of(Tokens, [](const AsmToken &Token) {
      return findKeyword(Keywords::IntegerSysReg, Token.getString());
    });
  if (Name == "ret")
    return Tokens.size() == 1;
  if (Name == "br" || Name == "blr")
    return Tokens.front().is(AsmToken::LBrac);
  return is_contained({"bx", "ldct", "stct", "rrlen", "rrmask"}, Name);
}

/// Checks a statement that C64 shares with A64.
bool C64Parser::checkShared(StringRef Name, ArrayRef<AsmToken> Tokens) {
  const AsmToken *Capability = findCapabilityOperand(Tokens);
  bool NeedsCapability = Name == "adr" || Name == "adrp";
  if (Name == "dc" || Name == "ic") // All but those by set and way, or of all.
    NeedsCapability = Tokens.front().getString().contains_insensitive("va");
  if (NeedsCapability && !Capability)
    return Error(Tokens.front().getLoc(),
                 "'" + Name + "' takes a capability register in C64");
  // The c7 of "sys #3, c7, c4, #1" is no register.
  if (!NeedsCapability && Capability && Name != "sys" && Name != "sysl")
    return Error(Capability->getLoc(),
                 "'" + Name + "' does not take a capability register here");

  for (size_t I = 0; I + 2 < Tokens.size(); ++I) {
    if (Tokens[I].isNot(AsmToken::Colon) ||
        Tokens[I + 2].isNot(AsmToken::Colon))
      continue;
    std::string Modifier = Tokens[I + 1].getString().lower();
    if (StringRef M = Modifier;
        M != "lo12" && !M.starts_with("abs_g") && !M.starts_with("prel_g"))
      return Error(Tokens[I].getLoc(), "':" + M +
                                           ":' cannot be used here in "
                                           "pure-capability code");
  }
  return false;
}

MCInst &C64Parser::setPending(uint32_t Word, SMLoc Loc) {
  Pending.emplace();
  Pending->setOpcode(EncodedOpcode);
  Pending->setLoc(Loc);
  Pending->addOperand(MCOperand::createImm(Word));
  PendingPage = false;
  return *Pending;
}

bool C64Parser::parseMorello(StringRef Name, SMLoc Loc) {
  SmallVector<Operand, 8> Operands;
  if (parseOperands(getParser(), Registers, Name == "adrp", Operands))
    return true;
  std::optional<Encoding> Encoded = encode(getParser(), Name, Loc, Operands);
  if (!Encoded)
    return true;

  MCInst &Inst = setPending(Encoded->Word, Loc);
  if (const Operand *Op = Encoded->Symbolic) {
    bool IsPage = Encoded->Relocation == ELF::R_AARCH64_ADR_PREL_PG_HI21;
    const MCExpr *Target = Op->Expr;
    if (!Op->Modifier.starts_with_insensitive("got"))
      PendingPage = IsPage;
    else if (!(Target = Caps.getTableEntry(*Op, IsPage)))
      return true;
    Inst.addOperand(MCOperand::createImm(Encoded->Relocation));
    Inst.addOperand(MCOperand::createExpr(Target));
  }
  return false;
}

bool C64Parser::ParseInstruction(ParseInstructionInfo &Info, StringRef Name,
                                 SMLoc Loc, OperandVector &Operands) {
  Pending.reset();
  Known.Current = {};
  StringRef Text(Loc.getPointer(), strcspn(Loc.getPointer(), ";\n"));
  if (auto It = Known.ByText.find(Text); It != Known.ByText.end()) {
    setPending(It->second, Loc);
    skipStatement();
    return false;
  }

  SmallVector<AsmToken, 16> Tokens;
  peekStatement(Tokens);
  if (Tokens.back().getLoc().getPointer() == Text.end() &&
      isSelfContained(Tokens))
    Known.Current = Text;
  if (Tokens.size() == 3 && Tokens[0].getString().equals_insensitive(".req")) {
    if (std::optional<Register> Reg = Registers.find(Tokens[1]))
      Registers.addAlias(Name, *Reg);
  } else if (checkBases(Tokens)) {
    return true;
  } else if (isMorello(Name, Tokens)) {
    return parseMorello(Name, Loc);
  } else if (checkShared(Name, Tokens)) {
    return true;
  }
  return Stock->ParseInstruction(Info, Name, Loc, Operands);
}

bool C64Parser::MatchAndEmitInstruction(SMLoc Loc, unsigned &Opcode,
                                        OperandVector &Operands,
                                        MCStreamer &Out, uint64_t &ErrorInfo,
                                        bool Inline) {
  if (!Pending)
    return Stock->MatchAndEmitInstruction(Loc, Opcode, Operands, Out, ErrorInfo,
                                          Inline);
  if (PendingPage)
    Caps.notePage(Loc);
  Out.emitInstruction(*Pending, getSTI());
  return false;
}

std::unique_ptr<MCTargetAsmParser>
morello::createC64Parser(std::unique_ptr<MCTargetAsmParser> Stock,
                         const MCInstrInfo &MII, KnownWords &Known) {
  return std::make_unique<C64Parser>(std::move(Stock), MII, Known);
}
