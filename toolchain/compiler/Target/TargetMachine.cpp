// SPDX-License-Identifier: BSD-2-Clause
// The target, and the order of its passes.

#include "Target/Passes.h"
#include "Target/Subtarget.h"
#include "Target/Target.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/GlobalISel/CSEInfo.h"
#include "llvm/CodeGen/GlobalISel/IRTranslator.h"
#include "llvm/CodeGen/GlobalISel/InstructionSelect.h"
#include "llvm/CodeGen/GlobalISel/Legalizer.h"
#include "llvm/CodeGen/GlobalISel/Localizer.h"
#include "llvm/CodeGen/GlobalISel/RegBankSelect.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetLoweringObjectFileImpl.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;
using namespace llvm::Morello;

MorelloSubtarget::MorelloSubtarget(const TargetMachine &TM)
    : TargetSubtargetInfo(TM.getTargetTriple(), "", "", "", {}, {}, nullptr,
                          nullptr, nullptr, nullptr, nullptr, nullptr),
      TLI(createLowering(TM, TRI)), Calls(createCallLowering(*TLI)),
      InlineAsms(createInlineAsmLowering(*TLI)),
      Legality(createLegalizerInfo()), Banks(createRegisterBankInfo()),
      Selector(createInstructionSelector(*this)) {}

namespace {

/// Gives a function that could not be selected a body, so that the passes go on
/// and report the other errors.
struct ReplaceFailed final : MachineFunctionPass {
  static inline char ID;
  ReplaceFailed() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Replace failed functions"; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!MF.empty())
      return false;
    MF.push_back(MF.CreateMachineBasicBlock());
    BuildMI(&MF.front(), DebugLoc(), getSubtarget(MF).getInstrInfo()->get(RET));
    return true;
  }
};

class MorelloPassConfig final : public TargetPassConfig {
public:
  MorelloPassConfig(LLVMTargetMachine &TM, PassManagerBase &PM)
      : TargetPassConfig(TM, PM) {
    // There is no model of the processor to schedule for.
    disablePass(&MachineSchedulerID);
    disablePass(&PostRASchedulerID);
  }

  // LLVM's usual passes here reason about pointers as integers.
  void addIRPasses() override {
    addPass(createUnreachableBlockEliminationPass());
  }
  void addCodeGenPrepare() override {}
  void addISelPrepare() override {}

  bool addIRTranslator() override {
    addPass(new IRTranslator(getOptLevel()));
    return false;
  }
  void addPreLegalizeMachineIR() override { addCombiner(); }
  bool addLegalizeMachineIR() override {
    addPass(new Legalizer);
    return false;
  }
  void addPreRegBankSelect() override { addCombiner(); }
  bool addRegBankSelect() override {
    addPass(new RegBankSelect);
    return false;
  }
  void addPreGlobalInstructionSelect() override { addPass(new Localizer); }
  bool addGlobalInstructionSelect() override {
    addPass(new InstructionSelect(getOptLevel()));
    return false;
  }
  bool addInstSelector() override {
    addPass(new ReplaceFailed);
    return false;
  }
  void addPreRegAlloc() override {
    if (isOptimizing())
      addPass(createSinkIncrements());
  }
  void addPreSched2() override {
    if (isOptimizing())
      addPass(createMergeAccesses());
  }
  void addPreEmitPass() override { addPass(&BranchRelaxationPassID); }

  std::unique_ptr<CSEConfigBase> getCSEConfig() const override {
    return getStandardCSEConfigForOpt(getOptLevel());
  }

private:
  bool isOptimizing() const { return getOptLevel() != CodeGenOptLevel::None; }

  void addCombiner() {
    if (isOptimizing())
      addPass(createCombiner());
  }
};

struct MorelloObjectFile final : TargetLoweringObjectFileELF {
  // AArch64 has no relocation for it.
  MorelloObjectFile() { SupportDebugThreadLocalLocation = false; }
};

class MorelloTargetMachine final : public LLVMTargetMachine {
public:
  // As with position-independent code, data that holds a pointer is written at
  // start-up, and so cannot be in a read-only section.
  MorelloTargetMachine(const Target &T, const TargetOptions &Given,
                       CodeGenOptLevel Level)
      : LLVMTargetMachine(T, morello::LayoutString,
                          Triple(morello::TargetTriple), "", "", Given,
                          Reloc::PIC_, CodeModel::Small, Level) {
    Options.EnableGlobalISel = true;
    Options.GlobalISelAbort = GlobalISelAbortMode::Disable;
    Options.DisableIntegratedAS = true;
    Options.BinutilsVersion = {INT_MAX, INT_MAX};
    // Comments hold raw bytes of the program's constants.
    Options.MCOptions.AsmVerbose = false;
    Options.UseInitArray = true;
    Options.EmitAddrsig = false;
    Options.EnableCFIFixup = true;
    Options.TrapUnreachable = true;
    Options.NoTrapAfterNoreturn = false;
    initAsmInfo();
  }

  const MorelloSubtarget *getSubtargetImpl(const Function &) const override {
    return &Subtarget;
  }
  TargetPassConfig *createPassConfig(PassManagerBase &PM) override {
    return new MorelloPassConfig(*this, PM);
  }
  TargetLoweringObjectFile *getObjFileLowering() const override {
    return &ObjectFile;
  }

private:
  MorelloSubtarget Subtarget{*this};
  mutable MorelloObjectFile ObjectFile;
};

/// GlobalISel reports what it cannot compile as a remark, and expects another
/// selector to take over. There is none, so this makes each an error.
class FailureHandler final : public DiagnosticHandler {
public:
  std::unique_ptr<DiagnosticHandler> Outer;

  explicit FailureHandler(std::unique_ptr<DiagnosticHandler> Outer)
      : Outer(std::move(Outer)) {}

  // With this, a remark includes the instruction.
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return Pass.starts_with("gisel-") && Pass != "gisel-irtranslator-memsize";
  }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    const auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info);
    if (!Remark)
      return Outer->handleDiagnostics(Info);
    if (Remark->getRemarkName().starts_with("GISelFailure")) {
      const Function &F = Remark->getFunction();
      F.getContext().diagnose(DiagnosticInfoUnsupported(
          F, "cannot compile this for Morello: " + Remark->getMsg(),
          Remark->isLocationAvailable() ? Remark->getLocation()
                                        : F.getSubprogram()));
    }
    return true;
  }
};

const Target &getTarget() {
  static Target Morello;
  if (!Morello.getName()) {
    TargetRegistry::RegisterTarget(Morello, "morello", "Morello (C64)",
                                   "Morello",
                                   [](Triple::ArchType) { return false; });
    registerMC(Morello);
    registerAsmPrinter(Morello);
    initializeGlobalISel(*PassRegistry::getPassRegistry());
  }
  return Morello;
}

} // namespace

std::unique_ptr<TargetMachine>
morello::createTargetMachine(const TargetOptions &Options,
                             CodeGenOptLevel Level) {
  return std::make_unique<MorelloTargetMachine>(getTarget(), Options, Level);
}

bool morello::emitAssembly(Module &M, TargetMachine &TM,
                           raw_pwrite_stream &OS) {
  M.setDataLayout(getDataLayout());
  if (!prepare(M))
    return false;

  LLVMContext &Context = M.getContext();
  auto Owned = std::make_unique<FailureHandler>(Context.getDiagnosticHandler());
  FailureHandler &Handler = *Owned;
  Context.setDiagnosticHandler(std::move(Owned));
  {
    legacy::PassManager Passes;
    Passes.add(new TargetLibraryInfoWrapperPass(TM.getTargetTriple()));
    TM.addPassesToEmitFile(Passes, OS, nullptr, CodeGenFileType::AssemblyFile);
    Passes.run(M);
  }
  bool Succeeded = !Handler.HasErrors;
  Context.setDiagnosticHandler(std::move(Handler.Outer));
  return Succeeded;
}
