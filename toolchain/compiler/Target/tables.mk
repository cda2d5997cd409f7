# SPDX-License-Identifier: BSD-2-Clause
# What TableGen makes of the target's description.

TABLES := RegisterInfo InstrInfo AsmWriter RegisterBank GlobalISel Combiner
RegisterInfo_BACKEND := -gen-register-info
InstrInfo_BACKEND := -gen-instr-info
AsmWriter_BACKEND := -gen-asm-writer
RegisterBank_BACKEND := -gen-register-bank
GlobalISel_BACKEND := -gen-global-isel
Combiner_BACKEND := -gen-global-isel-combiner -combiners=MorelloCombiner

$(O)/Target/Gen%.inc: $(wildcard Target/*.td)
	@mkdir -p $(@D)
	$(LLVM)/bin/llvm-tblgen $($*_BACKEND) -ITarget -I$(LLVM)/include Target/Morello.td -o $@

$(filter $(O)/Target/% $(O)/Transforms/AddressModes.o,$(OBJECTS)): \
	$(TABLES:%=$(O)/Target/Gen%.inc)
