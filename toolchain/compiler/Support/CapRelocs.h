// SPDX-License-Identifier: BSD-2-Clause
// The records of __cap_relocs. The assembler writes requests, and the linker
// turns each into what start-up code needs to make one capability.

#ifndef MORELLO_SUPPORT_CAPRELOCS_H
#define MORELLO_SUPPORT_CAPRELOCS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

namespace morello {

inline constexpr unsigned EF_AARCH64_CHERI_PURECAP = 0x10000;
inline constexpr unsigned CapabilitySize = 16;

struct CapReloc {
  llvm::support::ulittle64_t Location, Base, Offset, Length, Kind;

  /// Kind, in an executable.
  enum Result { Done, Writable, ReadOnly, Sentry, Code };

  /// Kind, in an object: one of these, and any of the flags.
  enum Request {
    WantObject = 0x10,
    WantFunction,
    WantLabel,
    WantInteger,
    WantThreadLocal, ///< Its offset from the thread pointer, and its size.
    WantPage,        ///< Location is an ADRP that needs its C64 encoding.

    /// Only the linker knows the symbol's definition, so Length is the hash of
    /// its name. An address would not do: several symbols may share one.
    ByName = 0x100,
    /// Location is an offset into the thread-local image.
    InThreadLocal = 0x200,
  };

  static uint64_t hash(llvm::StringRef Name) { return llvm::xxh3_64bits(Name); }
};

} // namespace morello

#endif
