// SPDX-License-Identifier: BSD-2-Clause

#include "Linker/Finish.h"
#include "Linker/Image.h"
#include "Support/CapRelocs.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace llvm::support::endian;
using namespace morello;

namespace {

constexpr StringLiteral ConstructorArrays[] = {".preinit_array", ".init_array",
                                               ".fini_array"};
/// The control block, which lies between CTPIDR_EL0 and the thread-locals.
constexpr uint64_t ThreadHeaderSize = 2 * CapabilitySize;
/// Beyond this lld makes thunks, whose code is A64.
constexpr uint64_t BranchRange = 128 << 20;

template <typename... Ts> Error fail(const char *Format, Ts &&...Values) {
  return createStringError(formatv(Format, Values...).str());
}

/// What both ends of a range must be multiples of, for bounds to be exact.
uint64_t getBoundsAlignment(uint64_t Size) {
  return Size < 1 << 14 ? 1 : uint64_t(8) << (bit_width(Size) - 15);
}

bool isRepresentable(Span S) {
  return (S.Start | S.Size) % getBoundsAlignment(S.Size) == 0;
}

Error unrepresentable(const Twine &Name, uint64_t Size) {
  return fail("the bounds of {0} are not representable: its {1} bytes must be "
              "aligned and padded to {2}",
              Name, Size, getBoundsAlignment(Size));
}

class Finisher {
  Image &Exe;
  ArrayRef<StringRef> Aliases;
  Span Code, RelRO; ///< Code is the table and the text.
  Image::ELFT::Phdr TLS;
  DenseSet<uint64_t> Slots; ///< Where the capabilities in data are.
  DenseSet<const Image::Symbol *> Warned;

public:
  Finisher(Image &Exe, ArrayRef<StringRef> Aliases)
      : Exe(Exe), Aliases(Aliases),
        Code(between("__captable_start", "__text_end")),
        RelRO(between("__relro_start", "__relro_end")),
        TLS(Exe.segment(ELF::PT_TLS)) {}

  Error run();

private:
  Span between(StringRef Start, StringRef End) const {
    uint64_t Address = Exe.valueOf(Start);
    return {Address, Exe.valueOf(End) - Address};
  }
  Error checkSections() const;
  Error checkConstructors() const;
  std::optional<uint64_t> getSizeOfLinkerSymbol(StringRef Name);
  Error lookUp(CapReloc &R, unsigned &Want);
  Error answer(CapReloc &R);
};

Error Finisher::checkSections() const {
  for (const Image::Section &S : Exe.sections()) {
    uint64_t Flags = S.Header->sh_flags;
    if (!(Flags & ELF::SHF_ALLOC) || !S.span().Size)
      continue;
    if (S.Header->sh_type == ELF::SHT_RELA || S.Name == ".iplt")
      return fail("indirect functions are not supported");
    if (S.Name == ".got" || S.Name == ".dynamic")
      return fail("a relocation needs {0}, which holds no capabilities",
                  S.Name);
    if (S.Name.starts_with(".ctors") || S.Name.starts_with(".dtors"))
      return fail("{0} is never run: use .init_array or .fini_array", S.Name);
    bool IsCode = Flags & ELF::SHF_EXECINSTR;
    if (IsCode && Flags & ELF::SHF_WRITE)
      return fail("section {0} is both writable and executable", S.Name);
    bool IsWithTable = S.Name == ".captable" || S.Name == ".note.gnu.build-id";
    if (Code.contains(S.span().Start) != (IsCode || IsWithTable))
      return fail("section {0} cannot be placed at {1:x}: the layout of a "
                  "pure-capability executable is fixed",
                  S.Name, S.span().Start);
  }
  if (Code.Size >= BranchRange)
    return fail("the code is larger than 128 MiB");
  if (!isRepresentable(Code))
    return unrepresentable("the code", Code.Size);
  return Error::success();
}

Error Finisher::checkConstructors() const {
  for (StringRef Name : ConstructorArrays)
    if (const Image::Section *S = Exe.findSection(Name))
      for (uint64_t At = 0; At < S->span().Size; At += CapabilitySize)
        if (!Slots.contains(S->span().Start + At))
          return fail("{0}+{1:x} is not a capability: use .chericap", Name, At);
  return Error::success();
}

std::optional<uint64_t> Finisher::getSizeOfLinkerSymbol(StringRef Name) {
  if (Name == "__ehdr_start")
    return Exe.header().e_phoff +
           Exe.header().e_phnum * Exe.header().e_phentsize;
  for (StringRef Array : ConstructorArrays)
    if (Name == ("__" + Array.drop_front() + "_start").str())
      return between(Name, ("__" + Array.drop_front() + "_end").str()).Size;
  if (StringRef Rest = Name; Rest.consume_front("__start_"))
    if (const Image::Section *S = Exe.findSection(Rest))
      return S->span().Size;
  if (Name.starts_with("__stop_") ||
      is_contained({"__preinit_array_end", "__init_array_end",
                    "__fini_array_end", "__cap_relocs_start",
                    "__cap_relocs_end", "__captable_start", "__captable_end",
                    "__text_end", "__relro_start", "__relro_end", "__bss_start",
                    "__executable_start", "__dso_handle", "etext", "_etext",
                    "edata", "_edata", "end", "_end"},
                   Name))
    return 0;
  return std::nullopt;
}

/// Makes a request by name into the one that a local symbol would have.
Error Finisher::lookUp(CapReloc &R, unsigned &Want) {
  const Image::Symbol *S = Exe.findSymbol(R.Length, R.Base);
  R.Length = 0;
  // The name may have changed, as with --wrap or objcopy's --redefine-sym.
  if (!S || is_contained(Aliases, S->Name))
    if (auto *Sized =
            Exe.findSizedSymbol(R.Base, Want == CapReloc::WantThreadLocal))
      S = Sized;
  if (!S && R.Base)
    return fail("the capability at {0} has no bounds: its symbol has been "
                "renamed or removed",
                Exe.describe(R.Location));
  if (!S || S->Entry->isUndefined()) {
    Want = CapReloc::WantInteger;
    return Error::success();
  }

  unsigned Type = S->Entry->getType();
  if ((Type == ELF::STT_TLS) != (Want == CapReloc::WantThreadLocal))
    return fail(Type == ELF::STT_TLS
                    ? "'{0}' is thread-local, but is used as if it were not"
                    : "'{0}' is used as a thread-local, but is not one",
                S->Name);
  R.Length = S->Entry->st_size;
  if (Type == ELF::STT_NOTYPE && !R.Length)
    if (std::optional<uint64_t> Size = getSizeOfLinkerSymbol(S->Name)) {
      R.Length = *Size;
      return Error::success();
    }

  if (S->Entry->isAbsolute())
    Want = CapReloc::WantInteger;
  else if (Type == ELF::STT_FUNC)
    Want = CapReloc::WantFunction;
  else if (Type == ELF::STT_NOTYPE && Code.contains(R.Base))
    Want = CapReloc::WantLabel;
  else if (Type == ELF::STT_NOTYPE && !R.Length && Warned.insert(S).second)
    WithColor::warning(errs(), "morello-cc")
        << "'" << S->Name << "' has no size, so its bounds are empty\n";
  return Error::success();
}

Error Finisher::answer(CapReloc &R) {
  unsigned Want = R.Kind & 0xff;
  if (R.Kind & CapReloc::InThreadLocal)
    R.Location += TLS.p_vaddr;
  char *Slot = Exe.at(R.Location);
  if (!Slot)
    return fail("__cap_relocs names {0}, which is not in the file",
                Exe.describe(R.Location));
  if (Want != CapReloc::WantPage && R.Location % CapabilitySize)
    return fail("the capability at {0} is not aligned to 16 bytes",
                Exe.describe(R.Location));
  if (R.Kind & CapReloc::ByName)
    if (Error E = lookUp(R, Want))
      return E;
  Slots.insert(R.Location);

  R.Kind = CapReloc::Done;
  switch (Want) {
  case CapReloc::WantObject: {
    if (!isRepresentable({R.Base, R.Length}))
      return unrepresentable(Exe.describe(R.Base), R.Length);
    const Image::Section *S = Exe.findSection(R.Base);
    bool Writable =
        S && S->Header->sh_flags & ELF::SHF_WRITE && !RelRO.contains(R.Base);
    R.Kind = Writable ? CapReloc::Writable : CapReloc::ReadOnly;
    break;
  }
  case CapReloc::WantFunction:
  case CapReloc::WantLabel:
    if (!Code.contains(R.Base))
      return fail("the function at {0} is not in an executable section",
                  Exe.describe(R.Base));
    R.Kind = Want == CapReloc::WantLabel ? CapReloc::Code : CapReloc::Sentry;
    R.Offset = ((R.Base + R.Offset) | 1) - Code.Start;
    R.Base = Code.Start;
    R.Length = Code.Size;
    break;
  case CapReloc::WantInteger:
    write64le(Slot, R.Base + R.Offset);
    break;
  case CapReloc::WantThreadLocal:
    if (!isRepresentable({R.Base | TLS.p_align, R.Length}))
      return unrepresentable("a thread-local", R.Length);
    write64le(Slot, alignTo(ThreadHeaderSize, TLS.p_align) + R.Base + R.Offset);
    write64le(Slot + 8, R.Length);
    break;
  case CapReloc::WantPage: {
    // Bit 23, the sign in A64, selects ADRP. Bit 22 is the sign in C64.
    uint32_t Word = read32le(Slot);
    if ((Word >> 23 ^ Word >> 22) & 1)
      return fail("the adrp at {0} cannot reach beyond 2 GiB",
                  Exe.describe(R.Location));
    write32le(Slot, Word | 1 << 23);
    break;
  }
  default:
    return fail("__cap_relocs has a record that the assembler did not write");
  }
  return Error::success();
}

Error Finisher::run() {
  if (Error E = checkSections())
    return E;
  Span Records = between("__cap_relocs_start", "__cap_relocs_end");
  auto *First = reinterpret_cast<CapReloc *>(Exe.at(Records.Start));
  for (CapReloc &R : MutableArrayRef(First, Records.Size / sizeof(CapReloc)))
    if (Error E = answer(R))
      return E;
  // Its ties to other sections have done their work, and would hinder objcopy.
  if (const Image::Section *S = Exe.findSection("__cap_relocs")) {
    S->Header->sh_flags = ELF::SHF_ALLOC;
    S->Header->sh_link = 0;
  }
  if (!Code.contains(Exe.header().e_entry))
    return fail("there is no entry point: define _start, or name one with -e");
  Exe.header().e_entry = Exe.header().e_entry | 1;
  return checkConstructors();
}

} // namespace

Error morello::finishImage(MutableArrayRef<char> Bytes,
                           ArrayRef<StringRef> Aliases) {
  Image Exe(Bytes);
  Exe.header().e_flags = Exe.header().e_flags | EF_AARCH64_CHERI_PURECAP;
  if (Exe.header().e_type == ELF::ET_REL)
    return Error::success();
  return Finisher(Exe, Aliases).run();
}
