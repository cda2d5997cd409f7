// SPDX-License-Identifier: BSD-2-Clause
// Runs lld, which takes our objects for AArch64's, and finishes its output.

#include "Linker/Linker.h"
#include "Assembler/Assembler.h"
#include "Linker/Finish.h"
#include "Linker/Inputs.h"
#include "Linker/Layout.h"
#include "Support/Output.h"

#include "lld/Common/Driver.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"
#include <list>

using namespace llvm;
using namespace morello;

LLD_HAS_DRIVER(elf)

namespace {

/// What we must know of ld's arguments, and those that lld gets.
struct Command {
  /// As with GNU ld, __start_X keeps section X from --gc-sections.
  std::vector<const char *> Args = {"ld.lld", "-znostart-stop-gc"};
  StringRef Output = "a.out";
  SmallVector<StringRef> Aliases; ///< The names that --defsym defines.
  bool Relocatable = false, Strip = false, Trace = false;
};

bool isUnsupported(StringRef Name) {
  return Name.starts_with("T") ||
         is_contained({"shared", "Bshareable", "pie", "pic-executable",
                       "script", "section-start", "image-base", "oformat", "N",
                       "omagic", "n", "nmagic", "retain-symbols-file",
                       "no-rosegment", "noinhibit-exec",
                       "fix-cortex-a53-843419"},
                      Name);
}

Expected<Command> parseCommand(ArrayRef<const char *> Args) {
  Command Cmd;
  for (size_t I = 0; I < Args.size(); ++I) {
    StringRef Arg = Args[I];
    // ld takes one dash or two.
    StringRef Name =
        Arg.starts_with("-") ? Arg.ltrim('-').split('=').first : "";
    if (isUnsupported(Name))
      return createStringError("linker option '" + Arg +
                               "' is not supported: a pure-capability "
                               "executable is static, with a fixed layout");
    Cmd.Relocatable |= Name == "r" || Name == "relocatable";
    Cmd.Trace |= Name == "t" || Name == "trace";
    StringRef Next = I + 1 < Args.size() ? Args[I + 1] : "";
    if (Name == "defsym") {
      StringRef Definition = Arg.contains('=') ? Arg.split('=').second : Next;
      Cmd.Aliases.push_back(Definition.split('=').first.trim());
    }
    if (Arg == "-o")
      Cmd.Output = Next, ++I;
    else if (Name == "s" || Name == "strip-all") // We need the symbols.
      Cmd.Strip = true;
    else if (Name != "E" && Name != "export-dynamic") // Nothing can import.
      Cmd.Args.push_back(Args[I]);
  }
  // An object cannot do without its symbols.
  if (Cmd.Relocatable && std::exchange(Cmd.Strip, false))
    Cmd.Args.push_back("--strip-debug");
  return Cmd;
}

/// Files that lld can have only by name. They go when this does, or on a
/// signal.
class Scratch {
  std::list<SmallString<64>> Paths;

public:
  ~Scratch() {
    for (StringRef Path : Paths) {
      sys::fs::remove(Path);
      sys::DontRemoveFileOnSignal(Path);
    }
  }

  /// Makes a file, and adds \p Option and its name to \p Cmd.
  Error add(Command &Cmd, const char *Option, StringRef Contents) {
    SmallString<64> Path;
    if (std::error_code EC =
            sys::fs::createTemporaryFile("morello-ld", "", Path))
      return createStringError("cannot make a temporary file: " + EC.message());
    sys::RemoveFileOnSignal(Path);

    if (Option)
      Cmd.Args.push_back(Option);
    Cmd.Args.push_back(Paths.emplace_back(Path).c_str());
    return writeOutput(Path, Contents);
  }
};

Error addLayout(Command &Cmd, Scratch &Files) {
  // Relaxations and errata fixes rewrite code as A64.
  append_range(Cmd.Args, ArrayRef<const char *>{"--no-relax", "-zrelro",
                                                "-zmax-page-size=4096",
                                                "-zcommon-page-size=4096"});
  SmallString<0> Anchors;
  raw_svector_ostream OS(Anchors);
  if (!assemble(MemoryBuffer::getMemBuffer(AnchorSections), {}, OS))
    return createStringError("cannot make the linker's own sections");
  if (Error E = Files.add(Cmd, nullptr, Anchors))
    return E;
  return Files.add(Cmd, "-T", LinkerScript);
}

Error runLLD(Command &Cmd) {
  std::string Trace, Messages;
  raw_string_ostream TraceOS(Trace), MessageOS(Messages);
  Cmd.Args.push_back("--trace");
  // Without this, a fatal error of lld would end the process.
  CrashRecoveryContext::Enable();
  lld::Result Result =
      lld::lldMain(Cmd.Args, TraceOS, MessageOS, {{lld::Gnu, &lld::elf::link}});
  CrashRecoveryContext::Disable();
  if (Cmd.Trace)
    outs() << Trace;
  // A foreign input is the cause of whatever else went wrong.
  if (Error E = checkInputs(Trace, Cmd.Trace ? nulls() : outs()))
    return E;
  errs() << Messages;
  return Result.retCode ? createStringError("linking failed")
                        : Error::success();
}

Error strip(MemoryBufferRef Linked, raw_ostream &OS) {
  auto Binary = object::createBinary(Linked);
  if (!Binary)
    return Binary.takeError();
  objcopy::ConfigManager Config;
  Config.Common.StripAllGNU = true;
  return objcopy::executeObjcopyOnBinary(Config, **Binary, OS);
}

} // namespace

Error morello::link(ArrayRef<const char *> Line) {
  BumpPtrAllocator Strings;
  SmallVector<const char *> Args(Line);
  if (Error E = cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine)
                    .expandResponseFiles(Args))
    return E;
  Command Cmd;
  Scratch Files;
  if (Error E = parseCommand(Args).moveInto(Cmd))
    return E;
  if (!Cmd.Relocatable)
    if (Error E = addLayout(Cmd, Files))
      return E;
  if (Error E = Files.add(Cmd, "-o", ""))
    return E;
  StringRef Path = Cmd.Args.back();
  if (Error E = runLLD(Cmd))
    return E;

  auto Linked = WritableMemoryBuffer::getFile(Path);
  if (!Linked)
    return createFileError(Path, Linked.getError());
  if (!(*Linked)->getBufferSize()) // lld only printed its version, or its help.
    return Error::success();
  if (Error E = finishImage((*Linked)->getBuffer(), Cmd.Aliases))
    return E;
  if (!Cmd.Strip)
    return writeOutput(Cmd.Output, (*Linked)->MemoryBuffer::getBuffer(),
                       !Cmd.Relocatable);
  SmallString<0> Stripped;
  raw_svector_ostream OS(Stripped);
  if (Error E = strip(**Linked, OS))
    return E;
  return writeOutput(Cmd.Output, Stripped, /*Executable=*/true);
}
