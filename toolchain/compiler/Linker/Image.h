// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_LINKER_IMAGE_H
#define MORELLO_LINKER_IMAGE_H

#include "llvm/Object/ELF.h"

namespace morello {

struct Span {
  uint64_t Start = 0, Size = 0;

  bool contains(uint64_t Address) const { return Address - Start < Size; }
};

/// An executable that lld has just written, with its symbols, to be patched.
class Image {
public:
  using ELFT = llvm::object::ELF64LE;
  struct Section {
    llvm::StringRef Name;
    ELFT::Shdr *Header;

    Span span() const { return {Header->sh_addr, Header->sh_size}; }
  };
  struct Symbol {
    llvm::StringRef Name;
    const ELFT::Sym *Entry;
  };

  explicit Image(llvm::MutableArrayRef<char> Bytes);

  ELFT::Ehdr &header() { return *reinterpret_cast<ELFT::Ehdr *>(Bytes.data()); }
  /// The segment of this type, or else one of all zeros.
  ELFT::Phdr segment(unsigned Type) const;
  llvm::ArrayRef<Section> sections() const { return Sections; }
  const Section *findSection(llvm::StringRef Name) const;
  const Section *findSection(uint64_t Address) const;
  /// The bytes at an address, or null if the file has none for it.
  char *at(uint64_t Address);

  /// The symbol whose name has this CapReloc::hash, and which has this value.
  const Symbol *findSymbol(uint64_t Hash, uint64_t Value) const;
  /// A symbol with this value and a size, if all such agree on the size.
  const Symbol *findSizedSymbol(uint64_t Value, bool IsThreadLocal) const;
  /// The value of a symbol that the linker script defines.
  uint64_t valueOf(llvm::StringRef Name) const;
  /// An address as a message gives it, such as "'table'+0x10".
  std::string describe(uint64_t Address) const;

private:
  llvm::MutableArrayRef<char> Bytes;
  llvm::object::ELF64LEFile File;
  std::vector<Section> Sections; ///< In the file's order.
  std::vector<Symbol> Symbols;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, const Symbol *> ByHash;
};

} // namespace morello

#endif
