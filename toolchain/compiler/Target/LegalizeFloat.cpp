// SPDX-License-Identifier: BSD-2-Clause
// Floating-point operations that have no instruction, and no lowering in LLVM.

#include "Target/LegalizerInfo.h"

#include "llvm/CodeGen/GlobalISel/GenericMachineInstrs.h"
#include "llvm/CodeGen/GlobalISel/LegalizerHelper.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"

using namespace llvm;
using namespace llvm::Morello;

namespace {

using ArgInfo = CallLowering::ArgInfo;

class FloatLegalizer {
public:
  FloatLegalizer(LegalizerHelper &Helper, MachineInstr &MI,
                 LostDebugLocObserver &Locations)
      : Helper(Helper), MI(MI), Locations(Locations) {}

  bool run() {
    LLT Ty = MRI.getType(Dst);
    APInt Sign = APInt::getSignMask(Ty.getSizeInBits());
    switch (MI.getOpcode()) {
    case G_FCONSTANT:
      B.buildConstant(
          Dst, MI.getOperand(1).getFPImm()->getValueAPF().bitcastToAPInt());
      break;
    case G_FNEG:
      B.buildXor(Dst, MI.getOperand(1), B.buildConstant(Ty, Sign));
      break;
    case G_FABS:
      B.buildAnd(Dst, MI.getOperand(1), B.buildConstant(Ty, ~Sign));
      break;
    case G_FCANONICALIZE:
      B.buildFMinNum(Dst, MI.getOperand(1), MI.getOperand(1));
      break;
    case G_FCMP:
      if (!compare(cast<GFCmp>(MI)))
        return true;
      break;
    case G_INTRINSIC_TRUNC:
      callMath("trunc", asFloat(Dst));
      break;
    case G_INTRINSIC_ROUND:
      callMath("round", asFloat(Dst));
      break;
    case G_LROUND:
    case G_LLROUND:
      B.buildFPTOSI(Dst, roundSource(G_INTRINSIC_ROUND));
      break;
    case G_INTRINSIC_LRINT:
    case G_INTRINSIC_LLRINT:
      B.buildFPTOSI(Dst, roundSource(G_FRINT));
      break;
    case G_FFREXP:
      if (Ty == s16)
        return Helper.widenScalar(MI, 0, s32) == LegalizerHelper::Legalized;
      frexp();
      break;
    default:
      return false;
    }
    MI.eraseFromParent();
    return true;
  }

private:
  LegalizerHelper &Helper;
  MachineInstr &MI;
  LostDebugLocObserver &Locations;
  MachineIRBuilder &B = Helper.MIRBuilder;
  MachineRegisterInfo &MRI = *B.getMRI();
  LLVMContext &Context = B.getContext();
  Register Dst = MI.getOperand(0).getReg();

  ArgInfo asFloat(Register Reg) {
    LLT Ty = MRI.getType(Reg);
    return {Reg, Type::getFloatingPointTy(Context, getFltSemanticForLLT(Ty)),
            0};
  }

  void call(const Twine &Name, const ArgInfo &Result, ArrayRef<ArgInfo> Args) {
    createLibcall(B, B.getMF().createExternalSymbolName(Name.str()), Result,
                  Args, CallingConv::C, Locations);
  }

  /// Calls the function of <math.h> that suits the type of the source.
  void callMath(StringRef Name, const ArgInfo &Result,
                ArrayRef<ArgInfo> Rest = {}) {
    Register Src = MI.uses().begin()->getReg();
    LLT Ty = MRI.getType(Src);
    SmallVector<ArgInfo, 2> Args{asFloat(Src)};
    append_range(Args, Rest);
    call(Name + (Ty == s32 ? "f" : Ty == s128 ? "l" : ""), Result, Args);
  }

  MachineInstrBuilder roundSource(unsigned Opcode) {
    Register Src = MI.getOperand(1).getReg();
    return B.buildInstr(Opcode, {MRI.getType(Src)}, {Src});
  }

  void frexp() {
    MachinePointerInfo Where;
    auto Slot =
        Helper.createStackTemporary(TypeSize::getFixed(4), Align(4), Where);
    auto Bounded =
        B.buildInstr(G_CAPABILITY_OP, {p0},
                     {int64_t(SCBNDS), Slot, B.buildConstant(s64, 4)});
    callMath("frexp", asFloat(Dst),
             ArgInfo(Bounded.getReg(0), PointerType::getUnqual(Context), 1));
    B.buildSExtOrTrunc(MI.getOperand(1),
                       B.buildLoad(s32, Slot, Where, Align(4)));
  }

  /// Whether \p Compare has been replaced.
  bool compare(GFCmp &Compare) {
    CmpInst::Predicate Pred = Compare.getCond();
    Register L = Compare.getLHSReg(), R = Compare.getRHSReg();
    LLT Ty = MRI.getType(L);
    auto Either = [&](CmpInst::Predicate A, CmpInst::Predicate C) {
      B.buildAnyExtOrTrunc(Dst, B.buildOr(s32, B.buildFCmp(A, s32, L, R),
                                          B.buildFCmp(C, s32, L, R)));
    };
    if (Pred == CmpInst::FCMP_ONE)
      Either(CmpInst::FCMP_OLT, CmpInst::FCMP_OGT);
    else if (Pred == CmpInst::FCMP_UEQ)
      Either(CmpInst::FCMP_OEQ, CmpInst::FCMP_UNO);
    else if (Ty == s128)
      compareQuad(Pred, L, R);
    else if (Ty == s16)
      B.buildFCmp(Pred, Dst, B.buildFPExt(s32, L), B.buildFPExt(s32, R));
    else if (MRI.getType(Dst) != s32)
      B.buildTrunc(Dst, B.buildFCmp(Pred, s32, L, R));
    else
      return false;
    return true;
  }

  // __letf2 and __getf2 give the sign of the difference. For a NaN, the first
  // gives "greater" and the second "less".
  void compareQuad(CmpInst::Predicate Pred, Register L, Register R) {
    bool Inverse = CmpInst::isUnordered(Pred);
    if (Inverse)
      Pred = CmpInst::getInversePredicate(Pred);
    auto [Name, Test] = [&]() -> std::pair<StringRef, CmpInst::Predicate> {
      switch (Pred) {
      case CmpInst::FCMP_OEQ:
        return {"__eqtf2", CmpInst::ICMP_EQ};
      case CmpInst::FCMP_OLT:
        return {"__lttf2", CmpInst::ICMP_SLT};
      case CmpInst::FCMP_OLE:
        return {"__letf2", CmpInst::ICMP_SLE};
      case CmpInst::FCMP_OGT:
        return {"__gttf2", CmpInst::ICMP_SGT};
      case CmpInst::FCMP_OGE:
        return {"__getf2", CmpInst::ICMP_SGE};
      default:
        return {"__unordtf2", CmpInst::ICMP_EQ};
      }
    }();
    Register Sign = MRI.createGenericVirtualRegister(s32);
    call(Name, {Sign, Type::getInt32Ty(Context), 0}, {asFloat(L), asFloat(R)});
    B.buildICmp(Inverse ? CmpInst::getInversePredicate(Test) : Test, Dst, Sign,
                B.buildConstant(s32, 0));
  }
};

} // namespace

bool Morello::legalizeFloat(LegalizerHelper &Helper, MachineInstr &MI,
                            LostDebugLocObserver &Locations) {
  return FloatLegalizer(Helper, MI, Locations).run();
}
