// SPDX-License-Identifier: BSD-2-Clause

#include "Linker/Image.h"
#include "Support/CapRelocs.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace morello;

Image::Image(MutableArrayRef<char> Bytes)
    : Bytes(Bytes),
      File(
          cantFail(object::ELF64LEFile::create({Bytes.data(), Bytes.size()}))) {
  for (const ELFT::Shdr &Header : cantFail(File.sections())) {
    Sections.push_back({cantFail(File.getSectionName(Header)),
                        const_cast<ELFT::Shdr *>(&Header)});
    if (Header.sh_type != ELF::SHT_SYMTAB)
      continue;
    StringRef Names = cantFail(File.getStringTableForSymtab(Header));
    for (const ELFT::Sym &Entry : cantFail(File.symbols(&Header)))
      Symbols.push_back({cantFail(Entry.getName(Names)), &Entry});
  }
  // Global symbols come last, and so win.
  for (const Symbol &S : Symbols)
    ByHash[{CapReloc::hash(S.Name), S.Entry->st_value}] = &S;
}

Image::ELFT::Phdr Image::segment(unsigned Type) const {
  for (const ELFT::Phdr &Segment : cantFail(File.program_headers()))
    if (Segment.p_type == Type)
      return Segment;
  return {};
}

const Image::Section *Image::findSection(StringRef Name) const {
  auto It = find_if(Sections, [&](const Section &S) { return S.Name == Name; });
  return It == Sections.end() ? nullptr : &*It;
}

const Image::Section *Image::findSection(uint64_t Address) const {
  for (const Section &S : Sections) {
    // .tbss has addresses, but shares them with what follows it.
    bool Overlaid = S.Header->sh_flags & ELF::SHF_TLS &&
                    S.Header->sh_type == ELF::SHT_NOBITS;
    if (S.Header->sh_flags & ELF::SHF_ALLOC && !Overlaid &&
        S.span().contains(Address))
      return &S;
  }
  return nullptr;
}

char *Image::at(uint64_t Address) {
  const Section *S = findSection(Address);
  if (!S || S->Header->sh_type == ELF::SHT_NOBITS)
    return nullptr;
  return &Bytes[S->Header->sh_offset + Address - S->Header->sh_addr];
}

const Image::Symbol *Image::findSymbol(uint64_t Hash, uint64_t Value) const {
  return ByHash.lookup({Hash, Value});
}

const Image::Symbol *Image::findSizedSymbol(uint64_t Value,
                                            bool IsThreadLocal) const {
  const Symbol *Found = nullptr;
  for (const Symbol &S : Symbols) {
    if (S.Entry->st_value != Value || !S.Entry->st_size ||
        (S.Entry->getType() == ELF::STT_TLS) != IsThreadLocal)
      continue;
    if (Found && Found->Entry->st_size != S.Entry->st_size)
      return nullptr;
    Found = &S;
  }
  return Found;
}

uint64_t Image::valueOf(StringRef Name) const {
  for (const Symbol &S : reverse(Symbols))
    if (S.Name == Name)
      return S.Entry->st_value;
  return 0;
}

std::string Image::describe(uint64_t Address) const {
  auto Relative = [&](StringRef Name, uint64_t Start) -> std::string {
    if (Address == Start)
      return formatv("'{0}'", Name);
    return formatv("'{0}'+{1:x}", Name, Address - Start);
  };
  for (const Symbol &S : reverse(Symbols))
    if (S.Entry->getType() != ELF::STT_TLS &&
        Span{S.Entry->st_value, S.Entry->st_size}.contains(Address))
      return Relative(S.Name, S.Entry->st_value);
  if (const Section *S = findSection(Address))
    return Relative(S->Name, S->span().Start);
  return formatv("{0:x}", Address);
}
