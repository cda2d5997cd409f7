// SPDX-License-Identifier: BSD-2-Clause

#ifndef MORELLO_TARGET_REGISTERBANKINFO_H
#define MORELLO_TARGET_REGISTERBANKINFO_H

#include "Target/Subtarget.h"

#define GET_REGBANK_DECLARATIONS
#include "Target/GenRegisterBank.inc"

namespace llvm {

class MorelloGenRegisterBankInfo : public RegisterBankInfo {
#define GET_TARGET_REGBANK_CLASS
#include "Target/GenRegisterBank.inc"
};

} // namespace llvm

#endif
