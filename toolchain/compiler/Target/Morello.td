// SPDX-License-Identifier: BSD-2-Clause
// Morello in the C64 state. The target prints assembly, so an instruction has
// a syntax here and no encoding.

include "llvm/Target/Target.td"

include "Registers.td"
include "Formats.td"
include "InstrInteger.td"
include "InstrFloat.td"
include "InstrCapability.td"
include "InstrMemory.td"
include "InstrControl.td"
include "Combiner.td"

def MorelloInstrInfo : InstrInfo;
def Morello : Target { let InstructionSet = MorelloInstrInfo; }
