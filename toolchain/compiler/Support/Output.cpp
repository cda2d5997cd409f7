// SPDX-License-Identifier: BSD-2-Clause

#include "Support/Output.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

static bool isStream(StringRef Path) {
  // /dev/stdout is a link, which may lead to a regular file.
  if (Path.starts_with("/dev/") || Path.starts_with("/proc/"))
    if (fs::is_symlink_file(Path))
      return true;
  return Path == "-" || (fs::exists(Path) && !fs::is_regular_file(Path));
}

static Error writeAll(raw_fd_ostream &OS, StringRef Contents) {
  OS << Contents;
  OS.flush();
  std::error_code EC = OS.error();
  OS.clear_error();
  return errorCodeToError(EC);
}

static Error writeTo(StringRef Path, StringRef Contents, bool Executable) {
  if (isStream(Path)) {
    std::error_code EC;
    raw_fd_ostream OS(Path, EC);
    return EC ? errorCodeToError(EC) : writeAll(OS, Contents);
  }
  unsigned Mode = fs::all_read | fs::all_write | (Executable ? fs::all_exe : 0);
  // Each % of the model becomes a digit, so the user's path must not be in it.
  SmallString<128> Partial;
  fs::createUniquePath("-%%%%%%%%.tmp", Partial, /*MakeAbsolute=*/false);
  Partial.insert(Partial.begin(), Path.begin(), Path.end());
  int FD;
  if (std::error_code EC = fs::openFileForWrite(Partial, FD, fs::CD_CreateNew,
                                                fs::OF_None, Mode))
    return errorCodeToError(EC);
  sys::RemoveFileOnSignal(Partial);
  raw_fd_ostream OS(FD, /*shouldClose=*/true);
  Error E = writeAll(OS, Contents);
  if (!E)
    E = errorCodeToError(fs::rename(Partial, Path));
  if (E)
    fs::remove(Partial);
  sys::DontRemoveFileOnSignal(Partial);
  return E;
}

Error morello::writeOutput(StringRef Path, StringRef Contents,
                           bool Executable) {
  if (Error E = writeTo(Path, Contents, Executable))
    return createStringError("cannot write '" + Path +
                             "': " + toString(std::move(E)));
  return Error::success();
}

void morello::removeOutput(StringRef Path) {
  if (!isStream(Path))
    fs::remove(Path);
}
