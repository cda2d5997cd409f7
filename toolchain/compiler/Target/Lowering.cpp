// SPDX-License-Identifier: BSD-2-Clause
// What the generic parts of GlobalISel ask of the target.

#include "Target/InlineAsm.h"
#include "Target/Subtarget.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"

using namespace llvm;
using namespace llvm::Morello;

namespace {

class MorelloLowering final : public TargetLowering {
public:
  MorelloLowering(const TargetMachine &TM, const TargetRegisterInfo &TRI)
      : TargetLowering(TM) {
    addRegisterClass(MVT::i32, &GPR32zRegClass);
    addRegisterClass(MVT::i64, &GPR64zRegClass);
    addRegisterClass(MVT::f16, &FPR32RegClass);
    addRegisterClass(MVT::f32, &FPR32RegClass);
    addRegisterClass(MVT::f64, &FPR64RegClass);
    addRegisterClass(MVT::f128, &FPR128RegClass);
    computeRegisterProperties(&TRI);

    setBooleanContents(ZeroOrOneBooleanContent);
    setStackPointerRegisterToSaveRestore(CSP);
    setMinFunctionAlignment(Align(4));
    setMaxAtomicSizeInBitsSupported(128);
    setMaxDivRemBitWidthSupported(128);
    setMaxLargeFPConvertBitWidthSupported(128);
  }

  // LLVM asks this to learn the size of a machine word.
  MVT getPointerTy(const DataLayout &, uint32_t) const override {
    return MVT::i64;
  }

  unsigned getJumpTableEncoding() const override {
    return MachineJumpTableInfo::EK_Inline;
  }

  bool isLegalAddressingMode(const DataLayout &DL, const AddrMode &AM, Type *Ty,
                             unsigned, Instruction *) const override {
    uint64_t Size = Ty->isSized() ? DL.getTypeStoreSize(Ty).getFixedValue() : 1;
    if (AM.BaseGV || !isPowerOf2_64(Size))
      return false;
    if (!AM.Scale)
      return isAccessOffset(AM.BaseOffs, Size);
    return !AM.BaseOffs && (AM.Scale == 1 || uint64_t(AM.Scale) == Size);
  }

  bool allowsMisalignedMemoryAccesses(EVT, unsigned, Align,
                                      MachineMemOperand::Flags,
                                      unsigned *Fast) const override {
    if (Fast)
      *Fast = 1;
    return true;
  }

  bool isFMAFasterThanFMulAndFAdd(const MachineFunction &,
                                  EVT VT) const override {
    return VT == MVT::f32 || VT == MVT::f64;
  }

  // The bounds of a local are cheaper to set again than to keep.
  bool shouldLocalize(const MachineInstr &MI,
                      const TargetTransformInfo *TTI) const override {
    if (MI.getOpcode() == G_CAPABILITY_OP)
      return MI.getOperand(1).getImm() == SCBNDS &&
             getOpcodeDef(G_FRAME_INDEX, MI.getOperand(2).getReg(),
                          MI.getMF()->getRegInfo());
    return MI.getOpcode() == G_GLOBAL_VALUE ||
           TargetLowering::shouldLocalize(MI, TTI);
  }

  void finalizeLowering(MachineFunction &MF) const override {
    MF.getFrameInfo().computeMaxCallFrameSize(MF);
    TargetLowering::finalizeLowering(MF);
  }

  ConstraintType getConstraintType(StringRef Code) const override {
    return Code == "C" || Code == "w" ? C_RegisterClass
                                      : TargetLowering::getConstraintType(Code);
  }
  std::pair<unsigned, const TargetRegisterClass *>
  getRegForInlineAsmConstraint(const TargetRegisterInfo *, StringRef Code,
                               MVT VT) const override {
    return getConstraintRegister(Code, VT);
  }
};

} // namespace

std::unique_ptr<TargetLowering>
Morello::createLowering(const TargetMachine &TM,
                        const TargetRegisterInfo &TRI) {
  return std::make_unique<MorelloLowering>(TM, TRI);
}
