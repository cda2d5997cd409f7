// SPDX-License-Identifier: BSD-2-Clause
// Sets up LLVM's AArch64 assembler, with our parser and emitter around its own.

#include "Assembler/Assembler.h"
#include "Assembler/Frames.h"
#include "Assembler/Parser.h"
#include "Support/CapRelocs.h"

#include "llvm-c/Target.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCELFObjectWriter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace morello;

namespace {

constexpr char TripleName[] = "aarch64-unknown-linux-musl";
/// Morello is this core with capabilities.
constexpr char BaseCPU[] = "neoverse-n1";

class Emitter : public MCCodeEmitter {
  std::unique_ptr<MCCodeEmitter> Stock;
  KnownWords &Known;

public:
  Emitter(MCCodeEmitter *Stock, KnownWords &Known)
      : Stock(Stock), Known(Known) {}

  void encodeInstruction(const MCInst &Inst, SmallVectorImpl<char> &Code,
                         SmallVectorImpl<MCFixup> &Fixups,
                         const MCSubtargetInfo &STI) const override {
    size_t Start = Code.size(), OldFixups = Fixups.size();
    if (Inst.getOpcode() == EncodedOpcode)
      writeEncoded(Inst, Code, Fixups);
    else
      Stock->encodeInstruction(Inst, Code, Fixups, STI);
    StringRef Text = std::exchange(Known.Current, {});
    if (!Text.empty() && Code.size() == Start + 4 && Fixups.size() == OldFixups)
      Known.ByText[Text] = support::endian::read32le(&Code[Start]);
  }

private:
  static void writeEncoded(const MCInst &Inst, SmallVectorImpl<char> &Code,
                           SmallVectorImpl<MCFixup> &Fixups) {
    support::endian::write<uint32_t>(Code, Inst.getOperand(0).getImm(),
                                     endianness::little);
    if (Inst.size() == 1)
      return;
    auto Kind = FirstLiteralRelocationKind + Inst.getOperand(1).getImm();
    Fixups.push_back(MCFixup::create(0, Inst.getOperand(2).getExpr(),
                                     MCFixupKind(Kind), Inst.getLoc()));
  }
};

const Target &getStockTarget() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmParser();
  return *find_if(TargetRegistry::targets(), [](const Target &T) {
    return T.getName() == StringRef("aarch64");
  });
}

void setUpDebugInfo(MCContext &Ctx, const AssemblerOptions &Opts,
                    const MemoryBuffer &Source) {
  Ctx.setDwarfVersion(Opts.DwarfVersion);
  Ctx.setCompilationDir(Opts.CompilationDir);
  Ctx.setMainFileName(Opts.MainFile);
  for (StringRef Entry : Opts.PrefixMap) {
    auto [Old, New] = Entry.split('=');
    Ctx.addDebugPrefixMapEntry(Old.str(), New.str());
  }
  if (Opts.DescribeSource) {
    Ctx.setGenDwarfForAssembly(true);
    Ctx.setGenDwarfRootFile(Source.getBufferIdentifier(), Source.getBuffer());
  }
}

void defineSymbols(MCStreamer &Out, ArrayRef<std::string> Definitions) {
  for (StringRef Definition : Definitions) {
    auto [Name, Text] = Definition.split('=');
    int64_t Value;
    if (Text.getAsInteger(0, Value))
      Out.getContext().reportError({}, "expected NAME=INTEGER: " + Definition);
    else
      Out.getContext().setSymbolValue(Out, Name, Value);
  }
}

template <typename T> std::unique_ptr<T> own(T *Object) {
  return std::unique_ptr<T>(Object);
}

} // namespace

bool morello::assemble(std::unique_ptr<MemoryBuffer> Source,
                       const AssemblerOptions &Opts,
                       raw_pwrite_stream &Object) {
  static const Target &T = getStockTarget();
  const Triple TT(TripleName);
  MCTargetOptions MCOpts;
  MCOpts.MCFatalWarnings = Opts.FatalWarnings;
  MCOpts.MCNoWarn = Opts.NoWarnings;
  auto MRI = own(T.createMCRegInfo(TripleName));
  auto MAI = own(T.createMCAsmInfo(*MRI, TripleName, MCOpts));
  addInitialFrameRules(*MAI);
  auto STI = own(T.createMCSubtargetInfo(TripleName, BaseCPU, ""));
  auto MII = own(T.createMCInstrInfo());

  SourceMgr Sources;
  Sources.setIncludeDirs(Opts.IncludeDirs);
  MCContext Ctx(TT, MAI.get(), MRI.get(), STI.get(), &Sources, &MCOpts);
  auto MOFI = own(T.createMCObjectFileInfo(Ctx, /*PIC=*/false));
  Ctx.setObjectFileInfo(MOFI.get());
  setUpDebugInfo(Ctx, Opts, *Source);
  Sources.AddNewSourceBuffer(std::move(Source), SMLoc());

  KnownWords Known;
  auto Backend = own(T.createMCAsmBackend(*STI, *MRI, MCOpts));
  auto Writer = Backend->createObjectWriter(Object);
  static_cast<ELFObjectWriter &>(*Writer).setELFHeaderEFlags(
      EF_AARCH64_CHERI_PURECAP);
  auto Out = own(T.createMCObjectStreamer(
      TT, Ctx, std::move(Backend), std::move(Writer),
      std::make_unique<Emitter>(T.createMCCodeEmitter(*MII, Ctx), Known),
      *STI));

  auto Generic = own(createMCAsmParser(Sources, Ctx, *Out, *MAI));
  auto C64 = createC64Parser(
      own(T.createMCAsmParser(*STI, *Generic, *MII, MCOpts)), *MII, Known);
  Generic->setTargetParser(*C64);
  defineSymbols(*Out, Opts.Symbols);
  return !Generic->Run(/*NoInitialTextSection=*/false);
}
