// SPDX-License-Identifier: BSD-2-Clause

#include "Driver/Driver.h"

#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Basic/Stack.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Options.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

using namespace clang;
using namespace clang::driver;
using namespace llvm;
using namespace morello;

static void handleFatalError(void *, const char *Message, bool) {
  WithColor::error(errs(), ProgramName) << Message << '\n';
  sys::RunInterruptHandlers(); // They remove our temporary files.
  sys::Process::Exit(EXIT_FAILURE, /*NoCleanup=*/true);
}

static bool drive(SmallVectorImpl<const char *> &Line) {
  BumpPtrAllocator Strings;
  Error Unreadable = expandResponseFiles(Line, /*ClangCLMode=*/false, Strings);

  IntrusiveRefCntPtr<DiagnosticOptions> DiagOpts =
      CreateAndPopulateDiagOpts(Line);
  auto *Printer = new TextDiagnosticPrinter(errs(), DiagOpts.get());
  Printer->setPrefix(ProgramName);
  DiagnosticsEngine Diags(new DiagnosticIDs, DiagOpts, Printer);
  ProcessWarningOptions(Diags, *DiagOpts, /*ReportDiags=*/false);
  if (Unreadable) {
    error(Diags, toString(std::move(Unreadable)));
    return false;
  }

  unsigned MissingIndex, MissingCount;
  opt::InputArgList Args = getDriverOptTable().ParseArgs(
      ArrayRef(Line).drop_front(), MissingIndex, MissingCount,
      opt::Visibility(options::ClangOption));
  if (MissingCount)
    Diags.Report(diag::err_drv_missing_argument)
        << Args.getArgString(MissingIndex) << MissingCount;

  std::string Self = sys::fs::getMainExecutable(Line.front(), nullptr);
  StringRef Prefix = Args.getLastArgValue(
      options::OPT__sysroot_EQ,
      sys::path::parent_path(sys::path::parent_path(Self)));
  opt::ArgStringList Translated = translateOptions(Args, Prefix, Diags);
  if (Diags.hasErrorOccurred())
    return false;
  if (Args.hasArg(options::OPT_print_libgcc_file_name)) {
    outs() << Prefix << "/lib/libbuiltins.a\n";
    return true;
  }
  if (Args.hasArg(options::OPT__version))
    outs() << ProgramName << ": pure-capability C for Morello, built on\n";

  Driver Planner(Self, "aarch64-unknown-linux-musl", Diags,
                 "pure-capability C compiler for Morello");
  Planner.ResourceDir = CLANG_RESOURCES;
  std::unique_ptr<Compilation> C(Planner.BuildCompilation(Translated));
  if (!C || C->containsError())
    return false;
  checkJobs(*C, Diags);
  if (Diags.hasErrorOccurred())
    return false;
  if (!Args.hasArg(options::OPT__HASH_HASH_HASH))
    return runJobs(*C, Diags);
  C->getJobs().Print(errs(), "\n", /*Quote=*/true);
  return true;
}

int main(int Argc, const char **Argv) {
  InitLLVM Init(Argc, Argv);
  noteBottomOfStack();
  setBugReportMsg("morello-cc has crashed. Please report it to capio, with the "
                  "output of -E.\n");
  install_fatal_error_handler(handleFatalError);
  if (sys::Process::FixupStandardFileDescriptors())
    return EXIT_FAILURE;
  SmallVector<const char *, 64> Line(Argv, Argv + Argc);
  return drive(Line) ? EXIT_SUCCESS : EXIT_FAILURE;
}
