// SPDX-License-Identifier: BSD-2-Clause
// The procedure call standard, aapcs64-morello. Variadic arguments are in
// memory by now, and the capability for them is the argument marked `nest`.

#include "Support/Intrinsics.h"
#include "Target/Subtarget.h"

#include "llvm/CodeGen/Analysis.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"
#include "llvm/CodeGen/MachineFrameInfo.h"

using namespace llvm;
using namespace llvm::Morello;
using morello::CapIntrinsic;

namespace {

using ArgInfo = CallLowering::ArgInfo;

/// A register, or else an offset from CSP at the call.
struct Place {
  MCRegister Reg;
  int64_t Offset;
};

/// A scalar within an argument, and where each of its pieces goes.
struct Scalar {
  Register Value;
  LLT PieceTy;
  bool IsFloat;
  ISD::ArgFlagsTy Flags;
  SmallVector<Place, 2> Places;

  LLT getPaddedType() const {
    return Places.size() == 1 ? PieceTy : LLT::scalar(64 * Places.size());
  }
};

/// Where the arguments, or the result, of one call go.
class Layout {
public:
  SmallVector<Scalar, 8> Scalars;
  uint64_t StackSize = 0;

  Layout(const MachineFunction &MF, ArrayRef<ArgInfo> Args) : MF(MF) {
    for (const ArgInfo &Arg : Args)
      if (!Arg.Ty->isVoidTy())
        add(Arg);
  }

private:
  static constexpr unsigned NumRegisters = 8;
  const MachineFunction &MF;
  unsigned Used[2] = {}; ///< General registers, and floating-point ones.

  static unsigned getFirstRegister(const Scalar &S) {
    if (S.IsFloat)
      return S.PieceTy == s32 ? S0 : S.PieceTy == s64 ? D0 : Q0;
    return S.PieceTy == s32 ? W0 : S.PieceTy == s64 ? X0 : C0;
  }

  void add(const ArgInfo &Arg) {
    const DataLayout &DL = MF.getDataLayout();
    SmallVector<EVT, 4> Types;
    ComputeValueVTs(*MF.getSubtarget().getTargetLowering(), DL, Arg.Ty, Types);
    size_t First = Scalars.size();
    unsigned Needed[2] = {};
    for (auto [Value, VT] : zip(Arg.Regs, Types)) {
      LLT Ty = MF.getRegInfo().getType(Value);
      unsigned Bits = std::max<uint64_t>(32, PowerOf2Ceil(Ty.getSizeInBits()));
      bool IsFloat = VT.isFloatingPoint();
      unsigned Count = IsFloat || Ty.isPointer() ? 1 : divideCeil(Bits, 64);
      LLT PieceTy = Ty.isPointer() ? Ty : LLT::scalar(Bits / Count);
      Scalars.push_back({Value, PieceTy, IsFloat, Arg.Flags[0], {}});
      Scalars.back().Places.resize(Count);
      Needed[IsFloat] += Count;
    }
    MutableArrayRef New = MutableArrayRef(Scalars).drop_front(First);

    if (Arg.Flags[0].isSRet() || Arg.Flags[0].isNest()) {
      New[0].Places[0].Reg = Arg.Flags[0].isSRet() ? C8 : C9;
      return;
    }
    if (Arg.Ty->isIntegerTy() && Needed[0] > 1)
      Used[0] = alignTo(Used[0], 2);

    // An argument is whole in registers or whole on the stack, and none that
    // follows it there goes in the registers that it left.
    bool Fits = all_of(ArrayRef{0, 1}, [&](int Kind) {
      return !Needed[Kind] || Used[Kind] + Needed[Kind] <= NumRegisters;
    });
    if (!Fits)
      StackSize =
          alignTo(StackSize, std::min(DL.getABITypeAlign(Arg.Ty), Align(16)));
    for (Scalar &S : New)
      for (Place &P : S.Places) {
        unsigned Number = Used[S.IsFloat]++;
        if (Fits) {
          P.Reg = getFirstRegister(S) + Number;
          continue;
        }
        P.Offset = alignTo(StackSize, S.PieceTy.getSizeInBytes());
        StackSize = P.Offset + S.PieceTy.getSizeInBytes();
      }
    StackSize = alignTo(StackSize, 8);
  }
};

/// Puts values in their places, for the call or return \p User.
void send(MachineIRBuilder &B, const Layout &L, MachineInstrBuilder User) {
  MachineFunction &MF = B.getMF();
  SmallVector<std::pair<MCRegister, Register>, 8> Copies;
  for (const Scalar &S : L.Scalars) {
    Register Value = S.Value;
    LLT Ty = B.getMRI()->getType(Value);
    if (Ty != S.getPaddedType()) {
      unsigned Extend = S.Flags.isSExt()               ? G_SEXT
                        : S.Flags.isZExt() || Ty == s1 ? G_ZEXT
                                                       : G_ANYEXT;
      Value = B.buildInstr(Extend, {S.getPaddedType()}, {Value}).getReg(0);
    }
    MachineInstrBuilder Split;
    if (S.Places.size() > 1)
      Split = B.buildUnmerge(S.PieceTy, Value);

    for (auto [Index, P] : enumerate(S.Places)) {
      Register Piece = Split ? Split.getReg(Index) : Value;
      if (P.Reg) {
        Copies.emplace_back(P.Reg, Piece);
        continue;
      }
      auto Address = B.buildPtrAdd(p0, B.buildCopy(p0, Register(CSP)),
                                   B.buildConstant(s64, P.Offset));
      B.buildStore(Piece, Address, MachinePointerInfo::getStack(MF, P.Offset),
                   commonAlignment(Align(16), P.Offset));
    }
  }
  for (auto [Reg, Piece] : Copies) {
    B.buildCopy(Register(Reg), Piece);
    User.addUse(Reg, RegState::Implicit);
  }
}

/// Takes values from their places, and tells \p NoteRegister which it read.
void receive(MachineIRBuilder &B, const Layout &L,
             function_ref<void(MCRegister)> NoteRegister) {
  MachineFunction &MF = B.getMF();
  for (const Scalar &S : L.Scalars) {
    bool IsPlain =
        S.Places.size() == 1 && B.getMRI()->getType(S.Value) == S.PieceTy;
    DstOp Dst = IsPlain ? DstOp(S.Value) : DstOp(S.PieceTy);
    SmallVector<Register, 2> Pieces;
    for (const Place &P : S.Places) {
      if (P.Reg) {
        NoteRegister(P.Reg);
        Pieces.push_back(B.buildCopy(Dst, Register(P.Reg)).getReg(0));
        continue;
      }
      int Slot = MF.getFrameInfo().CreateFixedObject(
          S.PieceTy.getSizeInBytes(), P.Offset, /*IsImmutable=*/true);
      Pieces.push_back(B.buildLoad(Dst, B.buildFrameIndex(p0, Slot),
                                   MachinePointerInfo::getFixedStack(MF, Slot),
                                   commonAlignment(Align(16), P.Offset),
                                   MachineMemOperand::MOInvariant)
                           .getReg(0));
    }
    if (IsPlain)
      continue;
    if (Pieces.size() > 1 &&
        B.getMRI()->getType(S.Value) == S.getPaddedType()) {
      B.buildMergeValues(S.Value, Pieces);
      continue;
    }
    Register Whole =
        Pieces.size() == 1
            ? Pieces[0]
            : B.buildMergeValues(S.getPaddedType(), Pieces).getReg(0);
    B.buildTrunc(S.Value, Whole);
  }
}

void lowerIntrinsic(MachineIRBuilder &B, CapIntrinsic ID,
                    const CallLowering::CallLoweringInfo &Info) {
  static constexpr unsigned Opcodes[] = {
#define INTRINSIC(ID, NAME, SIGNATURE, EFFECTS, OPCODE) Morello::OPCODE,
#include "Support/Intrinsics.def"
  };
  Register Result = Info.OrigRet.Regs[0];
  switch (ID) {
  case CapIntrinsic::AddressGet:
    B.buildPtrToInt(Result, Info.OrigArgs[0].Regs[0]);
    return;
  case CapIntrinsic::StackGet:
    B.buildCopy(Result, Register(CSP));
    return;
  case CapIntrinsic::VarArgsGet:
    B.buildCopy(Result, getFunctionLiveInPhysReg(B.getMF(), B.getTII(), C9,
                                                 CapRegClass, DebugLoc(), p0));
    return;
  default:
    break;
  }
  bool IsTest = Info.OrigRet.Ty->isIntegerTy(1);
  auto Op = B.buildInstr(G_CAPABILITY_OP, {IsTest ? DstOp(s32) : DstOp(Result)},
                         {int64_t(Opcodes[unsigned(ID)])});
  for (const ArgInfo &Arg : Info.OrigArgs)
    Op.addUse(Arg.Regs[0]);
  if (IsTest)
    B.buildTrunc(Result, B.buildAssertZExt(s32, Op, 1));
}

class MorelloCallLowering final : public CallLowering {
public:
  using CallLowering::CallLowering;
  using CallLowering::lowerCall;
  using CallLowering::lowerReturn;

  bool lowerFormalArguments(MachineIRBuilder &B, const Function &F,
                            ArrayRef<ArrayRef<Register>> VRegs,
                            FunctionLoweringInfo &) const override {
    const DataLayout &DL = F.getDataLayout();
    SmallVector<ArgInfo, 8> Args;
    for (const Argument &Arg : F.args()) {
      if (Arg.hasPassPointeeByValueCopyAttr())
        return false;
      if (DL.getTypeStoreSize(Arg.getType()).isZero())
        continue;
      Args.emplace_back(VRegs[Args.size()], Arg, Arg.getArgNo());
      setArgFlags(Args.back(), Arg.getArgNo() + AttributeList::FirstArgIndex,
                  DL, F);
    }
    receive(B, Layout(B.getMF(), Args), [&](MCRegister Reg) {
      B.getMRI()->addLiveIn(Reg);
      B.getMBB().addLiveIn(Reg);
    });
    return true;
  }

  bool lowerReturn(MachineIRBuilder &B, const Value *V,
                   ArrayRef<Register> VRegs,
                   FunctionLoweringInfo &) const override {
    auto Return = B.buildInstrNoInsert(RET);
    if (V) {
      const Function &F = B.getMF().getFunction();
      ArgInfo Result(VRegs, V->getType(), 0);
      setArgFlags(Result, AttributeList::ReturnIndex, F.getDataLayout(), F);
      Layout L(B.getMF(), Result);
      if (L.StackSize)
        return false;
      send(B, L, Return);
    }
    B.insertInstr(Return);
    return true;
  }

  bool lowerCall(MachineIRBuilder &B, CallLoweringInfo &Info) const override {
    if (auto ID = Info.CB ? morello::getCapIntrinsic(Info.CB) : std::nullopt) {
      lowerIntrinsic(B, *ID, Info);
      return true;
    }
    MachineFunction &MF = B.getMF();
    erase_if(Info.OrigArgs, [](const ArgInfo &A) { return A.Regs.empty(); });
    if (Info.OrigRet.Regs.empty())
      Info.OrigRet.Ty = Type::getVoidTy(MF.getFunction().getContext());
    Layout Args(MF, Info.OrigArgs), Result(MF, Info.OrigRet);
    bool IsTail = Info.IsTailCall && !Args.StackSize;
    if (Result.StackSize || (Info.IsMustTailCall && !IsTail) ||
        any_of(Args.Scalars, [](auto &S) { return S.Flags.isByVal(); }))
      return false;
    if (Info.CB && Info.CB->hasFnAttr(Attribute::ReturnsTwice))
      MF.setExposesReturnsTwice(true);

    MachineOperand Callee = Info.Callee;
    if (Callee.isReg()) {
      Register Copy = B.buildCopy(p0, Callee.getReg()).getReg(0);
      B.getMRI()->setRegClass(Copy,
                              IsTail ? &CapTailCallRegClass : &CapRegClass);
      Callee = MachineOperand::CreateReg(Copy, /*isDef=*/false);
    }
    auto Call = B.buildInstrNoInsert(Callee.isReg() ? (IsTail ? TAILBR : BLR)
                                                    : (IsTail ? TAILB : BL))
                    .add(Callee);
    if (IsTail) {
      send(B, Args, Call);
      B.insertInstr(Call);
      MF.getFrameInfo().setHasTailCall();
      Info.LoweredTailCall = true;
      return true;
    }

    int64_t StackSize = alignTo(Args.StackSize, 16);
    Call.addRegMask(getSubtarget(MF).getRegisterInfo()->getCallPreservedMask(
        MF, Info.CallConv));
    B.buildInstr(ADJCALLSTACKDOWN).addImm(StackSize).addImm(0);
    send(B, Args, Call);
    B.insertInstr(Call);
    B.buildInstr(ADJCALLSTACKUP).addImm(StackSize).addImm(0);
    receive(B, Result,
            [&](MCRegister Reg) { Call.addDef(Reg, RegState::Implicit); });
    return true;
  }
};

} // namespace

std::unique_ptr<CallLowering>
Morello::createCallLowering(const TargetLowering &TLI) {
  return std::make_unique<MorelloCallLowering>(&TLI);
}
