// SPDX-License-Identifier: BSD-2-Clause
// The MC layer: the syntax of instructions, operands and directives.

#include "Target/Operands.h"
#include "Target/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfoELF.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/AtomicOrdering.h"
#include "llvm/Support/Format.h"

#define GET_REGINFO_MC_DESC
#include "Target/GenRegisterInfo.inc"
#define GET_INSTRINFO_MC_DESC
#include "Target/GenInstrInfo.inc"

using namespace llvm;

namespace {

class MorelloInstPrinter final : public MCInstPrinter {
public:
  using MCInstPrinter::MCInstPrinter;

  // From TableGen.
  std::pair<const char *, uint64_t> getMnemonic(const MCInst *MI) override;
  void printInstruction(const MCInst *MI, uint64_t Address, raw_ostream &OS);
  static const char *getRegisterName(MCRegister Reg);

  void printInst(const MCInst *MI, uint64_t Address, StringRef,
                 const MCSubtargetInfo &, raw_ostream &OS) override {
    printInstruction(MI, Address, OS);
  }

private:
  // Each of these takes the name after the colon of ${operand:name}.

  void printOperand(const MCInst *MI, unsigned N, raw_ostream &OS,
                    StringRef Letter = "") {
    const MCOperand &Op = MI->getOperand(N);
    if (Op.isImm())
      OS << Op.getImm();
    else if (Op.isExpr())
      Op.getExpr()->print(OS, &MAI);
    else if (Letter.empty())
      OS << getRegisterName(Op.getReg());
    else
      Morello::printRegisterAs(OS, Op.getReg(), Letter[0]);
  }

  void printCondition(const MCInst *MI, unsigned N, raw_ostream &OS,
                      StringRef Name = "") {
    static constexpr const char *Names[] = {"eq", "ne", "hs", "lo", "mi",
                                            "pl", "vs", "vc", "hi", "ls",
                                            "ge", "lt", "gt", "le"};
    int64_t CC = MI->getOperand(N).getImm();
    OS << (Name != "zero" ? Names[CC] : CC == Morello::EQ ? "z" : "nz");
  }

  void printExtension(const MCInst *MI, unsigned N, raw_ostream &OS,
                      StringRef Name = "") {
    int64_t Value = MI->getOperand(N).getImm();
    if (Value & Morello::SXTW32)
      OS << ", sxtw";
    else if (Value & Morello::UXTW32)
      OS << ", uxtw";
    else if (Value)
      OS << (Name == "add" ? ", uxtx" : ", lsl");
    if (Value & Morello::ShiftMask)
      OS << " #" << (Value & Morello::ShiftMask);
  }

  void printArithImmediate(const MCInst *MI, unsigned N, raw_ostream &OS,
                           StringRef Name = "") {
    int64_t Value = MI->getOperand(N).getImm();
    if (!Name.empty())
      OS << (Value >= 0 ? Name : Name == "add" ? "sub" : "cmn");
    else if (isUInt<12>(std::abs(Value)))
      OS << '#' << std::abs(Value);
    else
      OS << '#' << (std::abs(Value) >> 12) << ", lsl #12";
  }

  template <unsigned Bits>
  void printMask(const MCInst *MI, unsigned N, raw_ostream &OS) {
    OS << "#0x";
    OS.write_hex(MI->getOperand(N).getImm() & maskTrailingOnes<uint64_t>(Bits));
  }

  void printLength(const MCInst *MI, unsigned N, raw_ostream &OS) {
    int64_t Length = MI->getOperand(N).getImm();
    if (isUInt<6>(Length))
      OS << '#' << Length;
    else
      OS << '#' << (Length >> 4) << ", lsl #4";
  }

  template <int Size>
  void printOffset(const MCInst *MI, unsigned N, raw_ostream &OS,
                   StringRef Name = "") {
    int64_t Offset = MI->getOperand(N).getImm();
    if (Name == "unscaled")
      OS << (Offset < 0 || Offset % Size ? "u" : "");
    else if (Offset)
      OS << ", #" << Offset;
  }

  void printFPImmediate(const MCInst *MI, unsigned N, raw_ostream &OS) {
    OS << format("#%.7f", bit_cast<double>(MI->getOperand(N).getImm()));
  }

  void printOrdering(const MCInst *MI, unsigned N, raw_ostream &OS) {
    auto Order = AtomicOrdering(MI->getOperand(N).getImm());
    OS << (isAcquireOrStronger(Order) ? "a" : "")
       << (isReleaseOrStronger(Order) ? "l" : "");
  }

  void printAtomicOperation(const MCInst *MI, unsigned N, raw_ostream &OS) {
    static constexpr const char *Names[] = {"swp",    "ldadd",  "ldclr",
                                            "ldeor",  "ldset",  "ldsmax",
                                            "ldsmin", "ldumax", "ldumin"};
    OS << Names[MI->getOperand(N).getImm()];
  }
};

#include "Target/GenAsmWriter.inc"

struct MorelloAsmInfo final : MCAsmInfoELF {
  MorelloAsmInfo() {
    CodePointerSize = CalleeSaveStackSlotSize = 8;
    MinInstAlignment = 4;
    CommentString = "//";
    PrivateGlobalPrefix = PrivateLabelPrefix = ".L";
    AlignmentIsInBytes = false;
    Data16bitsDirective = "\t.hword\t";
    Data32bitsDirective = "\t.word\t";
    Data64bitsDirective = "\t.xword\t";
    SupportsDebugInformation = DwarfRegNumForCFI = HasIdentDirective = true;
    ExceptionsType = ExceptionHandling::DwarfCFI;
  }

  // Quotes a name that the assembler could take for a register or a shift.
  bool isValidUnquotedName(StringRef Name) const override {
    static constexpr StringLiteral Words[] = {
        "sp",  "csp", "wsp", "czr", "xzr", "wzr", "fp",  "cfp", "lr",  "clr",
        "ddc", "lsl", "lsr", "asr", "ror", "msl", "mul", "za",  "ffr", "vg"};
    std::string Lower = Name.take_front(8).lower();
    StringRef Stem = StringRef(Lower).split('.').first;
    StringRef Letters = Stem.rtrim("0123456789");
    bool IsSpecial = (Letters.size() <= 2 && Letters != Stem) ||
                     is_contained(Words, Stem) ||
                     (Stem.size() == 4 && Stem.substr(1, 2) == "xt");
    return !IsSpecial && MCAsmInfoELF::isValidUnquotedName(Name);
  }
};

} // namespace

const char *Morello::getRegisterName(MCRegister Reg) {
  return MorelloInstPrinter::getRegisterName(Reg);
}

void Morello::printRegisterAs(raw_ostream &OS, MCRegister Reg, char Letter) {
  if (Letter != 'x' || getRegisterName(Reg) + 1 != StringRef("sp"))
    OS << Letter;
  OS << getRegisterName(Reg) + (Reg != SP);
}

void Morello::registerMC(Target &T) {
  TargetRegistry::RegisterMCAsmInfo(T,
                                    [](const MCRegisterInfo &, const Triple &,
                                       const MCTargetOptions &) -> MCAsmInfo * {
                                      return new MorelloAsmInfo;
                                    });
  TargetRegistry::RegisterMCInstrInfo(T, [] {
    auto *Info = new MCInstrInfo;
    InitMorelloMCInstrInfo(Info);
    return Info;
  });
  TargetRegistry::RegisterMCRegInfo(T, [](const Triple &) {
    auto *Info = new MCRegisterInfo;
    InitMorelloMCRegisterInfo(Info, C30);
    return Info;
  });
  TargetRegistry::RegisterMCSubtargetInfo(
      T, [](const Triple &TT, StringRef, StringRef) {
        return new MCSubtargetInfo(TT, "", "", "", {}, {}, nullptr, nullptr,
                                   nullptr, nullptr, nullptr, nullptr);
      });
  TargetRegistry::RegisterMCInstPrinter(
      T,
      [](const Triple &, unsigned, const MCAsmInfo &MAI, const MCInstrInfo &MII,
         const MCRegisterInfo &MRI) -> MCInstPrinter * {
        return new MorelloInstPrinter(MAI, MII, MRI);
      });
}
