// SPDX-License-Identifier: BSD-2-Clause
// The C64 assembler, as the rest of the compiler sees it.

#ifndef MORELLO_ASSEMBLER_ASSEMBLER_H
#define MORELLO_ASSEMBLER_ASSEMBLER_H

#include "llvm/Support/MemoryBuffer.h"
#include <string>
#include <vector>

namespace llvm {
class raw_pwrite_stream;
} // namespace llvm

namespace morello {

struct AssemblerOptions {
  std::vector<std::string> IncludeDirs;
  std::vector<std::string> Symbols;   ///< Each is NAME=INTEGER.
  std::vector<std::string> PrefixMap; ///< Each is OLD=NEW, for debug paths.
  std::string MainFile, CompilationDir;
  unsigned DwarfVersion = 5;
  bool DescribeSource = false; ///< Debug information for the assembly itself.
  bool FatalWarnings = false;
  bool NoWarnings = false;
};

/// Writes \p Source to \p Object as an ELF object. Prints any errors, and then
/// returns false. The buffer must end in a null character.
bool assemble(std::unique_ptr<llvm::MemoryBuffer> Source,
              const AssemblerOptions &Opts, llvm::raw_pwrite_stream &Object);

} // namespace morello

#endif
