// SPDX-License-Identifier: BSD-2-Clause
// Clang's actions, with our target and our back end.

#include "Frontend/Frontend.h"
#include "Frontend/Backend.h"
#include "Frontend/Checks.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/Extensions.h"
#include "Frontend/Lowering.h"
#include "Frontend/RepairIR.h"
#include "Frontend/TargetInfo.h"

#include "clang/Basic/DiagnosticParse.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Sema/SemaConsumer.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/SourceMgr.h"

using namespace morello;

namespace {

/// Holds back what the parser finds until the end of the file, then lowers it
/// and replays it to clang's code generator. See Intcap.h for why.
class Consumer final : public SemaConsumer {
  CompilerInstance &CI;
  std::string FileName;
  llvm::raw_pwrite_stream *Assembly;
  std::vector<std::function<void(ASTConsumer &)>> Events;

public:
  Consumer(CompilerInstance &CI, StringRef FileName,
           llvm::raw_pwrite_stream *Assembly)
      : CI(CI), FileName(FileName), Assembly(Assembly) {}

  void InitializeSema(Sema &S) override { declareBuiltinTypes(S); }

  bool HandleTopLevelDecl(DeclGroupRef D) override {
    Events.push_back([D](ASTConsumer &C) { C.HandleTopLevelDecl(D); });
    return true;
  }
  void HandleTagDeclDefinition(TagDecl *D) override {
    if (auto *Record = dyn_cast<RecordDecl>(D))
      checkCapabilityAlignment(*Record);
    Events.push_back([D](ASTConsumer &C) { C.HandleTagDeclDefinition(D); });
  }
  void HandleTagDeclRequiredDefinition(const TagDecl *D) override {
    Events.push_back(
        [D](ASTConsumer &C) { C.HandleTagDeclRequiredDefinition(D); });
  }
  void CompleteTentativeDefinition(VarDecl *D) override {
    Events.push_back([D](ASTConsumer &C) { C.CompleteTentativeDefinition(D); });
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    DiagnosticsEngine &Diags = CI.getDiagnostics();
    if (Diags.hasUncompilableErrorOccurred())
      return;
    Lowering(CI.getSema()).run();
    if (Diags.hasErrorOccurred() ||
        (!Assembly &&
         CI.getFrontendOpts().ProgramAction == frontend::ParseSyntaxOnly))
      return;

    auto IRContext = std::make_unique<llvm::LLVMContext>();
    IRContext->setDiscardValueNames(CI.getCodeGenOpts().DiscardValueNames);
    std::unique_ptr<CodeGenerator> Generator(CreateLLVMCodeGen(
        Diags, FileName, &CI.getVirtualFileSystem(), CI.getHeaderSearchOpts(),
        CI.getPreprocessorOpts(), CI.getCodeGenOpts(), *IRContext));
    replay(Context, *Generator);
    if (!Diags.hasErrorOccurred()) {
      repairIR(*Generator->GetModule());
      runBackend(CI, *Generator->GetModule(), Assembly);
    }
    if (CI.getFrontendOpts().DisableFree) {
      llvm::BuryPointer(std::move(Generator));
      llvm::BuryPointer(std::move(IRContext));
    }
  }

private:
  void replay(ASTContext &Context, ASTConsumer &Generator) {
    CodeGenScope Scope;
    Generator.Initialize(Context);
    for (const auto &Event : Events)
      Event(Generator);
    Generator.HandleTranslationUnit(Context);
  }
};

/// One of clang's actions, for CHERI C.
template <typename Action> struct Purecap : Action {
  bool BeginInvocation(CompilerInstance &CI) override {
    CI.setTarget(createTargetInfo(CI.getDiagnostics()));
    CI.getTarget().adjust(CI.getDiagnostics(), CI.getLangOpts());
    return true;
  }
  bool BeginSourceFileAction(CompilerInstance &CI) override {
    if (CI.hasPreprocessor())
      extendPreprocessor(CI.getPreprocessor());
    return true;
  }
};

class CompileAction final : public Purecap<ASTFrontendAction> {
  llvm::raw_pwrite_stream *Assembly;

public:
  explicit CompileAction(llvm::raw_pwrite_stream *Assembly)
      : Assembly(Assembly) {}

  bool hasIRSupport() const override { return true; }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef File) override {
    return std::make_unique<Consumer>(CI, File, Assembly);
  }

  void ExecuteAction() override {
    if (getCurrentFileKind().getLanguage() != Language::LLVM_IR)
      return ASTFrontendAction::ExecuteAction();
    CompilerInstance &CI = getCompilerInstance();
    SourceManager &Sources = CI.getSourceManager();
    llvm::LLVMContext IRContext;
    llvm::SMDiagnostic Error;
    std::unique_ptr<llvm::Module> M = llvm::parseIR(
        Sources.getBufferOrFake(Sources.getMainFileID()), Error, IRContext,
        llvm::ParserCallbacks([&](StringRef, StringRef) {
          return std::string(CI.getTarget().getDataLayoutString());
        }));
    std::string Problems = Error.getMessage().str();
    llvm::raw_string_ostream OS(Problems);
    if (M && !llvm::verifyModule(*M, &OS))
      return runBackend(CI, *M, Assembly);
    reportError(CI.getDiagnostics(),
                Sources.translateLineCol(Sources.getMainFileID(),
                                         std::max(Error.getLineNo(), 1),
                                         std::max(Error.getColumnNo(), 0) + 1),
                "%0")
        << Problems;
  }
};

std::unique_ptr<FrontendAction>
createAction(CompilerInstance &CI, llvm::raw_pwrite_stream *Assembly) {
  switch (Assembly ? frontend::EmitAssembly
                   : CI.getFrontendOpts().ProgramAction) {
  case frontend::PrintPreprocessedInput:
    return std::make_unique<Purecap<PrintPreprocessedAction>>();
  case frontend::RunPreprocessorOnly:
    return std::make_unique<Purecap<PreprocessOnlyAction>>();
  case frontend::EmitAssembly:
  case frontend::EmitLLVM:
  case frontend::ParseSyntaxOnly:
    return std::make_unique<CompileAction>(Assembly);
  default:
    return nullptr;
  }
}

/// An option that makes clang emit or evaluate what Lowering.h does not see.
const char *findUnsupportedOption(const LangOptions &Opts) {

  if (Opts.EnableNewConstInterp)
    return "-fexperimental-new-constant-interpreter";
  if (Opts.getTrivialAutoVarInit() ==
      LangOptions::TrivialAutoVarInitKind::Pattern)
    return "-ftrivial-auto-var-init=pattern";
  return nullptr;
}

} // namespace

bool morello::compile(CompilerInstance &CI, llvm::raw_pwrite_stream *Assembly) {
  DiagnosticsEngine &Diags = CI.getDiagnostics();
  std::unique_ptr<FrontendAction> Action = createAction(CI, Assembly);
  if (const char *Unsupported = Action ? findUnsupportedOption(CI.getLangOpts())
                                       : "this kind of output") {
    reportError(Diags, {}, "%0 is not supported for pure-capability code")
        << Unsupported;
    return false;
  }

  // Errors in the back end need a line, even without -g.
  CodeGenOptions &CodeGen = CI.getCodeGenOpts();
  if (CodeGen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
    CodeGen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  // The program's __int128 is a _BitInt.
  Diags.setSeverity(diag::ext_bit_int, diag::Severity::Ignored, {});
  return CI.ExecuteAction(*Action);
}
