// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_TARGET_LEGALIZERINFO_H
#define MORELLO_TARGET_LEGALIZERINFO_H

#include "Target/Subtarget.h"

namespace llvm {

class GICmp;
class GLoadStore;

class MorelloLegalizerInfo final : public LegalizerInfo {
public:
  MorelloLegalizerInfo();

  bool legalizeCustom(LegalizerHelper &Helper, MachineInstr &MI,
                      LostDebugLocObserver &Locations) const override;

private:
  void defineIntegers();
  void defineFloats();
  void defineMemory();
};

namespace Morello {

// LegalizeWide.cpp: integers that are no register's size.
void legalizeResize(MachineIRBuilder &B, MachineInstr &MI);
void legalizeAccess(MachineIRBuilder &B, GLoadStore &MI);
void legalizeOrdering(MachineIRBuilder &B, GICmp &MI);

// LegalizeFloat.cpp: what has no instruction, and no lowering in LLVM.
bool legalizeFloat(LegalizerHelper &Helper, MachineInstr &MI,
                   LostDebugLocObserver &Locations);

} // namespace Morello
} // namespace llvm

#endif
