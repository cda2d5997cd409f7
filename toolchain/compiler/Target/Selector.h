// SPDX-License-Identifier: BSD-2-Clause
// The instruction selector. Arithmetic goes by TableGen's patterns. All that
// involves a capability, an address or the flags is in C++.

#ifndef MORELLO_TARGET_SELECTOR_H
#define MORELLO_TARGET_SELECTOR_H

#include "Target/RegisterBankInfo.h"

#include "llvm/CodeGen/GlobalISel/GenericMachineInstrs.h"

namespace llvm {

#define GET_GLOBALISEL_PREDICATE_BITSET
#include "Target/GenGlobalISel.inc"
#undef GET_GLOBALISEL_PREDICATE_BITSET

class MorelloInstructionSelector final : public InstructionSelector {
public:
  explicit MorelloInstructionSelector(const MorelloSubtarget &STI);

  bool select(MachineInstr &MI) override;
  static const char *getName() { return "morello-isel"; }

private:
  const MorelloSubtarget &STI;
  const MorelloInstrInfo &TII;
  const MorelloRegisterInfo &TRI;
  const RegisterBankInfo &RBI;
  MachineRegisterInfo *MRI = nullptr;
  MachineInstr *Current = nullptr; ///< New instructions go before it.

  /// An operand of a new instruction.
  struct Operand : MachineOperand {
    Operand(const MachineOperand &Op) : MachineOperand(Op) {}
    Operand(Register Reg) : MachineOperand(CreateReg(Reg, /*isDef=*/false)) {}
    Operand(int64_t Value) : MachineOperand(CreateImm(Value)) {}
  };

  /// An integer that is added to a capability.
  struct Index {
    Register Reg;
    int64_t Extension;
    bool isWord() const { return Extension & ~Morello::ShiftMask; }
  };

  // Selector.cpp
  bool selectImpl(MachineInstr &MI, CodeGenCoverage &Coverage) const;
  bool replace(MachineInstr &MI);
  MachineInstrBuilder emit(unsigned Opcode, ArrayRef<Operand> Operands = {});
  Register make(unsigned Opcode, ArrayRef<Operand> Sources = {});
  void copy(Register Dst, Register Src, unsigned SubReg = 0);
  Register narrow(Register Reg, unsigned Bits);
  void constrain(Register Reg);
  const TargetRegisterClass &getClass(Register Reg) const;
  unsigned getBits(Register Reg) const;
  bool isFloat(Register Reg) const;
  unsigned pick(Register Reg, unsigned Word, unsigned Doubleword) const {
    return getBits(Reg) > 32 ? Doubleword : Word;
  }
  std::optional<int64_t> getConstant(Register Reg) const;
  MachineInstr *getDef(Register Reg, unsigned Opcode) const {
    return getOpcodeDef(Opcode, Reg, *MRI);
  }

  // SelectValues.cpp
  void selectConstant(Register Dst, int64_t Value);
  void selectFloatConstant(Register Dst, const APFloat &Value);
  void selectExtension(MachineInstr &MI);
  void extendWord(Register Dst, Register Src, bool UpperIsZero);
  bool selectBitField(MachineInstr &MI);

  // SelectCapabilities.cpp
  Index matchIndex(Register Reg, function_ref<bool(uint64_t)> AllowsShift);
  void selectUntagged(Register Dst, Register Address);
  void selectPointerAdd(Register Dst, Register Base, Register Offset);
  void selectCapabilityOp(MachineInstr &MI);
  void selectGlobal(Register Dst, const GlobalValue &GV);
  bool selectIntrinsic(GIntrinsic &MI);

  // SelectMemory.cpp
  void selectAccess(GLoadStore &MI);
  MachineInstrBuilder emitAccess(unsigned Opcode, Register Data,
                                 Register Pointer);
  void selectAtomic(MachineInstr &MI);

  // SelectConditions.cpp
  Morello::Condition emitTest(Register Boolean);
  std::optional<Morello::Condition> emitProducer(Register Boolean);
  Morello::Condition emitCompare(CmpInst::Predicate Pred, Register L,
                                 Register R);
  Morello::Condition emitFloatCompare(GFCmp &MI);
  Morello::Condition emitOverflowTest(GAddSubCarryOut &MI);
  void emitCarryIn(GAddSubCarryInOut &MI);
  void selectBoolean(Register Dst);
  void selectCarry(GAddSubCarryOut &MI);
  void selectSelect(GSelect &MI);
  void selectBranch(Register Boolean, const MachineOperand &Target);

#define GET_GLOBALISEL_PREDICATES_DECL
#include "Target/GenGlobalISel.inc"
#undef GET_GLOBALISEL_PREDICATES_DECL
#define GET_GLOBALISEL_TEMPORARIES_DECL
#include "Target/GenGlobalISel.inc"
#undef GET_GLOBALISEL_TEMPORARIES_DECL
};

} // namespace llvm

#endif
