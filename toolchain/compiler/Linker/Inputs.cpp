// SPDX-License-Identifier: BSD-2-Clause

#include "Linker/Inputs.h"
#include "Support/CapRelocs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace llvm::object;
using namespace morello;

static Error checkObject(StringRef Contents, const Twine &Name) {
  if (identify_magic(Contents) == file_magic::elf_relocatable &&
      Contents.size() >= sizeof(ELF64LE::Ehdr)) {
    ELF64LE::Ehdr Header;
    memcpy(&Header, Contents.data(), sizeof(Header));
    if (Header.e_machine == ELF::EM_AARCH64 &&
        Header.e_flags & EF_AARCH64_CHERI_PURECAP)
      return Error::success();
  }
  return createStringError(Name + " is not a pure-capability object: compile "
                                  "it again with this compiler");
}

static Error checkArchive(MemoryBufferRef Contents) {
  Error Err = Error::success();
  Archive Members(Contents, Err);
  if (Err)
    return Err;
  for (const Archive::Child &Member : Members.children(Err)) {
    StringRef Name, Data;
    if (Error E = Member.getName().moveInto(Name))
      return E;
    if (Error E = Member.getBuffer().moveInto(Data))
      return E;
    if (identify_magic(Data) == file_magic::unknown)
      continue;
    if (Error E = checkObject(Data, Contents.getBufferIdentifier() + "(" +
                                        Name + ")"))
      return E;
  }
  return Err;
}

static Error checkFile(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return createFileError(Path, File.getError());
  StringRef Contents = (*File)->getBuffer();
  return identify_magic(Contents) == file_magic::archive
             ? checkArchive(**File)
             : checkObject(Contents, Path);
}

Error morello::checkInputs(StringRef Trace, raw_ostream &Rest) {
  StringSet<> Seen;
  auto IsFile = [&](StringRef Path) {
    return Seen.contains(Path) || sys::fs::is_regular_file(Path);
  };
  while (!Trace.empty()) {
    StringRef Line;
    std::tie(Line, Trace) = Trace.split('\n');
    // A member is "archive(name)", and either part may have parentheses.
    StringRef Path = Line;
    while (!IsFile(Path) && Line.ends_with(")") && Path.contains('('))
      Path = Path.rsplit('(').first;
    if (!IsFile(Path))
      Rest << Line << '\n';
    else if (Seen.insert(Path).second)
      if (Error E = checkFile(Path))
        return E;
  }
  return Error::success();
}
