// SPDX-License-Identifier: BSD-2-Clause

#include "Frontend/Backend.h"
#include "Frontend/DebugInfo.h"
#include "Target/Target.h"
#include "Transforms/Transforms.h"

#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace clang;

namespace {

/// Reports what LLVM finds as clang does, with the line of source.
class DiagnosticForwarder final : public llvm::DiagnosticHandler {
  CompilerInstance &CI;

  void report(llvm::DiagnosticSeverity Severity, SourceLocation Loc,
              const Twine &Message) {
    CI.getDiagnostics().Report(
        Loc, Severity == llvm::DS_Error     ? diag::err_fe_backend_plugin
             : Severity == llvm::DS_Warning ? diag::warn_fe_backend_plugin
                                            : diag::note_fe_backend_plugin)
        << Message.str();
  }

  /// Falls back to the line of the function, and puts the place in the text if
  /// clang has not read that file, as after #line.
  void report(const llvm::DiagnosticInfoWithLocationBase &Info,
              const Twine &Message) {
    llvm::DiagnosticLocation Place = Info.getLocation();
    if (!Place.isValid() || !Place.getLine())
      Place = Info.getFunction().getSubprogram();
    if (!Place.isValid() || !Place.getLine())
      return report(Info.getSeverity(), {},
                    "in function '" + Info.getFunction().getName() +
                        "': " + Message);
    SourceManager &Sources = CI.getSourceManager();
    SourceLocation Loc;
    if (auto File =
            CI.getFileManager().getOptionalFileRef(Place.getAbsolutePath()))
      Loc = Sources.translateFileLineCol(*File, Place.getLine(),
                                         std::max(Place.getColumn(), 1u));
    if (Loc.isValid() && Sources.getPresumedLineNumber(Loc) == Place.getLine())
      return report(Info.getSeverity(), Loc, Message);
    report(Info.getSeverity(), {},
           Place.getRelativePath() + ":" + Twine(Place.getLine()) + ": " +
               Message);
  }

  /// Clang puts a source location in the !srcloc of a call or an asm.
  SourceLocation decode(uint64_t Cookie) const {
    if (CI.hasASTContext())
      return SourceLocation::getFromRawEncoding(Cookie);
    return {};
  }

public:
  explicit DiagnosticForwarder(CompilerInstance &CI) : CI(CI) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &Info) override {
    if (Info.getSeverity() == llvm::DS_Remark)
      return true;
    if (auto *D = dyn_cast<llvm::DiagnosticInfoUnsupported>(&Info)) {
      report(*D, D->getMessage());
    } else if (auto *D =
                   dyn_cast<llvm::DiagnosticInfoOptimizationBase>(&Info)) {
      report(*D, D->getMsg());
    } else if (auto *D = dyn_cast<llvm::DiagnosticInfoInlineAsm>(&Info)) {
      report(D->getSeverity(), decode(D->getLocCookie()), D->getMsgStr());
    } else if (auto *D = dyn_cast<llvm::DiagnosticInfoDontCall>(&Info)) {
      CI.getDiagnostics().Report(decode(D->getLocCookie()),
                                 D->getSeverity() == llvm::DS_Error
                                     ? diag::err_fe_backend_error_attr
                                     : diag::warn_fe_backend_warning_attr)
          << D->getFunctionName() << D->getNote();
    } else {
      std::string Message;
      llvm::raw_string_ostream OS(Message);
      llvm::DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
      report(Info.getSeverity(), {}, Message);
    }
    return true;
  }
};

std::unique_ptr<llvm::TargetMachine> createMachine(const CodeGenOptions &Opts) {
  llvm::TargetOptions Options;
  Options.FunctionSections = Opts.FunctionSections;
  Options.DataSections = Opts.DataSections;
  Options.NoZerosInBSS = Opts.NoZeroInitializedInBSS;
  Options.UseInitArray = true;
  Options.DebuggerTuning = Opts.getDebuggerTuning();
  Options.MCOptions.MCUseDwarfDirectory =
      llvm::MCTargetOptions::EnableDwarfDirectory;
  return morello::createTargetMachine(
      Options, *llvm::CodeGenOpt::getLevel(Opts.OptimizationLevel));
}

} // namespace

void morello::runBackend(CompilerInstance &CI, llvm::Module &M,
                         llvm::raw_pwrite_stream *Assembly) {
  const CodeGenOptions &Opts = CI.getCodeGenOpts();
  DiagnosticsEngine &Diags = CI.getDiagnostics();
  M.getContext().setDiagnosticHandler(
      std::make_unique<DiagnosticForwarder>(CI));
  M.setTargetTriple(TargetTriple);
  M.setDataLayout(getDataLayout());
  std::unique_ptr<llvm::TargetMachine> TM = createMachine(Opts);

  if (!Opts.DisableLLVMPasses)
    optimize(
        M, {Opts.OptimizationLevel, Opts.OptimizeSize, bool(Opts.UnrollLoops)});
  if (Diags.hasErrorOccurred())
    return;

  bool EmitsIR =
      !Assembly && CI.getFrontendOpts().ProgramAction == frontend::EmitLLVM;
  std::unique_ptr<llvm::raw_pwrite_stream> File;
  if (!Assembly) {
    File = CI.createDefaultOutputFile(/*Binary=*/false, M.getName(),
                                      EmitsIR ? "ll" : "s");
    if (!File)
      return;
  }
  if (EmitsIR)
    return M.print(*File, nullptr);
  lowerForTarget(M);
  narrowDebugValues(M);
  if (!Diags.hasErrorOccurred())
    emitAssembly(M, *TM, Assembly ? *Assembly : *File);
}
