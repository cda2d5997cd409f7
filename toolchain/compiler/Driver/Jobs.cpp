// SPDX-License-Identifier: BSD-2-Clause

#include "Assembler/Assembler.h"
#include "Driver/Driver.h"
#include "Frontend/Frontend.h"
#include "Linker/Linker.h"
#include "Support/Output.h"

#include "clang/Driver/Compilation.h"
#include "clang/Driver/InputInfo.h"
#include "clang/Driver/Options.h"
#include "clang/Driver/Tool.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace clang;
using namespace clang::driver;
using namespace llvm;
using namespace morello;

static bool report(DiagnosticsEngine &Diags, Error E) {
  if (!E)
    return true;
  error(Diags, toString(std::move(E)));
  return false;
}

static bool assembleTo(DiagnosticsEngine &Diags, StringRef Path,
                       std::unique_ptr<MemoryBuffer> Source,
                       const AssemblerOptions &Opts) {
  SmallString<0> Object;
  raw_svector_ostream OS(Object);
  return assemble(std::move(Source), Opts, OS) &&
         report(Diags, writeOutput(Path, Object));
}

static void setLLVMOptions(ArrayRef<std::string> Options) {
  if (Options.empty())
    return;
  SmallVector<const char *> Args = {"morello-cc (LLVM option parsing)"};
  for (const std::string &Option : Options)
    Args.push_back(Option.c_str());
  cl::ResetAllOptionOccurrences();
  cl::ParseCommandLineOptions(Args.size(), Args.data());
}

static AssemblerOptions getAssemblerOptions(const CompilerInstance &CI) {
  const CodeGenOptions &CodeGen = CI.getCodeGenOpts();
  AssemblerOptions Opts;
  for (const auto &Entry : CI.getHeaderSearchOpts().UserEntries)
    Opts.IncludeDirs.push_back(Entry.Path);
  Opts.CompilationDir = CodeGen.DebugCompilationDir;
  for (const auto &[Old, New] : CodeGen.DebugPrefixMap)
    Opts.PrefixMap.push_back(Old + "=" + New);
  if (CodeGen.DwarfVersion)
    Opts.DwarfVersion = CodeGen.DwarfVersion;
  Opts.FatalWarnings = CodeGen.FatalWarnings;
  Opts.NoWarnings = CodeGen.NoWarn;
  return Opts;
}

/// Clang calls "./a.c" by that name and by "a.c". LLVM's assembler then takes
/// the second entry of the line table for the first, and loses its number.
static void nameMainFileOnce(CompilerInstance &CI) {
  StringRef Given = CI.getFrontendOpts().Inputs.front().getFile();
  std::string Bare = sys::path::remove_leading_dotslash(Given).str();
  auto &Map = CI.getCodeGenOpts().DebugPrefixMap;
  // The second spelling is that of a file which includes itself.
  Map.insert(Map.begin(), {{Given.str(), Bare}, {"./" + Bare, Bare}});
}

static bool runCompiler(ArrayRef<const char *> Args, DiagnosticsEngine &Diags) {
  // Freeing it would take time, and the process is about to end.
  auto &CI = *new CompilerInstance;
  BuryPointer(&CI);
  // These are held until the options have said how to print them.
  auto *Early = new TextDiagnosticBuffer;
  DiagnosticsEngine EarlyDiags(Diags.getDiagnosticIDs(), new DiagnosticOptions,
                               Early);
  bool Valid =
      CompilerInvocation::CreateFromArgs(CI.getInvocation(), Args, EarlyDiags);
  CI.createDiagnostics();
  Early->FlushDiagnostics(CI.getDiagnostics());
  if (!Valid || CI.getDiagnostics().hasErrorOccurred())
    return false;
  setLLVMOptions(CI.getFrontendOpts().LLVMArgs);
  nameMainFileOnce(CI);

  const FrontendOptions &Opts = CI.getFrontendOpts();
  const std::string Output = Opts.OutputFile;
  const std::string Name =
      (Opts.Inputs.front().getFile() + " (assembly)").str();
  const frontend::ActionKind Action = Opts.ProgramAction;
  if (Action != frontend::EmitObj && Action != frontend::EmitAssembly)
    return compile(CI, nullptr);

  SmallString<0> Assembly;
  raw_svector_ostream OS(Assembly);
  if (!compile(CI, &OS))
    return false;
  if (Action == frontend::EmitAssembly)
    return report(Diags, writeOutput(Output, Assembly));
  return assembleTo(
      Diags, Output,
      MemoryBuffer::getMemBuffer({Assembly.c_str(), Assembly.size()}, Name),
      getAssemblerOptions(CI));
}

static bool runAssembler(ArrayRef<const char *> Line,
                         DiagnosticsEngine &Diags) {
  using namespace options;
  unsigned MissingIndex, MissingCount;
  opt::InputArgList Args = getDriverOptTable().ParseArgs(
      Line, MissingIndex, MissingCount, opt::Visibility(CC1AsOption));
  AssemblerOptions Opts;
  Opts.IncludeDirs = Args.getAllArgValues(OPT_I);
  Opts.Symbols = Args.getAllArgValues(OPT_defsym);
  Opts.PrefixMap = Args.getAllArgValues(OPT_fdebug_prefix_map_EQ);
  Opts.MainFile = Args.getLastArgValue(OPT_main_file_name);
  Opts.CompilationDir = Args.getLastArgValue(OPT_fdebug_compilation_dir_EQ);
  Args.getLastArgValue(OPT_dwarf_version_EQ)
      .getAsInteger(10, Opts.DwarfVersion);
  Opts.DescribeSource = Args.hasArg(OPT_debug_info_kind_EQ);
  Opts.FatalWarnings = Args.hasArg(OPT_massembler_fatal_warnings);
  Opts.NoWarnings = Args.hasArg(OPT_massembler_no_warn);

  StringRef Input = Args.getLastArgValue(OPT_INPUT);
  auto Source = MemoryBuffer::getFileOrSTDIN(Input);
  if (!Source)
    return report(Diags, createFileError(Input, Source.getError()));
  return assembleTo(Diags, Args.getLastArgValue(OPT_o), std::move(*Source),
                    Opts);
}

static bool run(const Command &Job, DiagnosticsEngine &Diags) {
  ArrayRef<const char *> Args = Job.getArguments();
  if (Job.getCreator().isLinkJob())
    return report(Diags, morello::link(Args));
  if (Args.front() == StringRef("-cc1as"))
    return runAssembler(Args.drop_front(), Diags);
  return runCompiler(Args.drop_front(), Diags);
}

void morello::checkJobs(const Compilation &C, DiagnosticsEngine &Diags) {
  using namespace types;
  for (const Command &Job : C.getJobs()) {
    for (const InputInfo &Input : Job.getInputInfos()) {
      ID Type = Input.getType();
      if (!is_contained({TY_C, TY_PP_C, TY_CHeader, TY_Asm, TY_PP_Asm,
                         TY_LLVM_IR, TY_LLVM_BC, TY_Object},
                        Type))
        return error(Diags, Twine(Input.getBaseInput()) + " is " +
                                (isCXX(Type) ? "C++" : getTypeName(Type)) +
                                ": only C and assembly are supported");
      if (isa<PrecompileJobAction>(Job.getSource()))
        return error(Diags, "precompiled headers are not supported");
    }
    for (const opt::Arg *Input : C.getArgs().filtered(options::OPT_INPUT))
      for (const std::string &Output : Job.getOutputFilenames())
        if (sys::fs::is_regular_file(Output) &&
            sys::fs::equivalent(Input->getValue(), Output))
          return error(Diags, "the output '" + Output + "' is also an input");
  }
}

bool morello::runJobs(const Compilation &C, DiagnosticsEngine &Diags) {
  for (const char *Temporary : C.getTempFiles())
    sys::RemoveFileOnSignal(Temporary);

  bool Success = true;
  StringSet<> Missing;
  for (const Command &Job : C.getJobs()) {
    bool Ready = none_of(Job.getInputInfos(), [&](const InputInfo &Input) {
      return Missing.contains(Input.getFilename());
    });
    if (Ready && C.getArgs().hasArg(options::OPT_v))
      Job.Print(errs(), "\n", /*Quote=*/false);
    if (Ready && run(Job, Diags))
      continue;
    Success = false;
    for (const std::string &Output : Job.getOutputFilenames()) {
      Missing.insert(Output);
      if (Ready) // make must not take an older output for this one.
        removeOutput(Output);
    }
  }
  return Success;
}
