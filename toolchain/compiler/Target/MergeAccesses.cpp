// SPDX-License-Identifier: BSD-2-Clause
// Merges neighbouring loads or stores into pairs, and an access with the
// addition that moves its base.
//
// A fault must name the line that made it, so accesses of different lines are
// paired only in the frame, where neither can fault.

#include "Target/Passes.h"
#include "Target/Subtarget.h"

#include "llvm/CodeGen/LiveRegUnits.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace llvm::Morello;

namespace {

/// A load or store of one register or two, at an offset from its base.
struct Access {
  MachineInstr *MI;
  unsigned Single; ///< Its opcode for one register.
  unsigned Count;

  static std::optional<Access> get(MachineInstr &MI) {
    if (!getAccessSize(MI.getDesc()) || getForm(MI.getOpcode(), Form::Post) < 0)
      return std::nullopt;
    return Access{&MI, MI.getOpcode(), 1};
  }

  int64_t getSize() const { return getAccessSize(MI->getDesc()); }
  Register getData(unsigned N = 0) const { return MI->getOperand(N).getReg(); }
  Register getBase() const { return MI->getOperand(Count).getReg(); }
  int64_t getOffset() const { return MI->getOperand(Count + 1).getImm(); }

  /// Whether a pair, or a form that writes its base, can hold \p Offset.
  bool reaches(int64_t Offset, bool AsPair) const {
    bool IsScaled = AsPair || Single == LDRC || Single == STRC;
    int64_t Scale = IsScaled ? getSize() : 1;
    return Offset % Scale == 0 && isIntN(AsPair ? 7 : 9, Offset / Scale);
  }
};

/// The instructions that follow an access, and what those passed so far do.
class Scan {
public:
  Scan(MachineInstr &From, const TargetRegisterInfo &TRI)
      : At(From), TRI(TRI), Written(TRI), Read(TRI) {}

  MachineInstr *next() {
    MachineBasicBlock &MBB = *At->getParent();
    if (Steps++) {
      LiveRegUnits::accumulateUsedDefed(*At, Written, Read, &TRI);
      if (At->mayLoadOrStore())
        Accesses.push_back(&*At);
    }
    At = next_nodbg(At, MBB.end());
    if (At == MBB.end() || Steps > 16 || At->isCall() || At->isTerminator() ||
        At->isPosition() || At->isInlineAsm() || At->hasUnmodeledSideEffects())
      return nullptr;
    return &*At;
  }

  bool writes(Register Reg) const { return !Written.available(Reg); }
  bool touches(Register Reg) const {
    return writes(Reg) || !Read.available(Reg);
  }

  /// Whether \p A can be moved to the other side of what has been passed.
  bool letsPass(const Access &A) const {
    return !(A.MI->mayLoad() ? touches(A.getData()) : writes(A.getData())) &&
           none_of(Accesses, [&](const MachineInstr *Other) {
             return Other->hasOrderedMemoryRef() ||
                    A.MI->mayAlias(nullptr, *Other, /*UseTBAA=*/false);
           });
  }

private:
  MachineBasicBlock::iterator At;
  const TargetRegisterInfo &TRI;
  LiveRegUnits Written, Read;
  SmallVector<const MachineInstr *, 4> Accesses;
  unsigned Steps = 0;
};

bool isSameLine(const DILocation *A, const DILocation *B) {
  return A == B || (A && B && A->getLine() == B->getLine() &&
                    A->getFile() == B->getFile() &&
                    A->getInlinedAt() == B->getInlinedAt());
}

class MergeAccesses final : public MachineFunctionPass {
public:
  static inline char ID;
  MergeAccesses() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Merge loads and stores"; }

  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (skipFunction(MF.getFunction()))
      return false;
    TII = getSubtarget(MF).getInstrInfo();
    TRI = getSubtarget(MF).getRegisterInfo();
    Frame = TRI->getFrameRegister(MF);
    for (MachineBasicBlock &MBB : MF) {
      Changed = false;
      for (Next = MBB.begin(); Next != MBB.end();)
        if (std::optional<Access> A = Access::get(*Next++))
          indexBase(pair(*A));
      if (Changed)
        for (MachineInstr &MI : MBB)
          MI.clearKillInfo();
    }
    return true;
  }

private:
  const MorelloInstrInfo *TII = nullptr;
  const TargetRegisterInfo *TRI = nullptr;
  Register Frame;
  MachineBasicBlock::iterator Next;
  bool Changed = false;

  void erase(MachineInstr &A, MachineInstr &B) {
    while (Next == A || Next == B)
      ++Next;
    A.eraseFromParent();
    B.eraseFromParent();
    Changed = true;
  }

  MachineInstrBuilder replace(MachineInstr &Where, unsigned Opcode,
                              const DebugLoc &DL) {
    return BuildMI(*Where.getParent(), Where, DL, TII->get(Opcode));
  }

  Access pair(const Access &First) {
    int Opcode = getForm(First.Single, Form::Pair);
    Register Base = First.getBase();
    if (Opcode < 0 || First.MI->hasOrderedMemoryRef() ||
        First.MI->modifiesRegister(Base, TRI))
      return First;

    Scan S(*First.MI, *TRI);
    while (MachineInstr *MI = S.next()) {
      if (S.writes(Base))
        break;
      if (MI->getOpcode() != First.Single)
        continue;
      Access Second{MI, First.Single, 1};
      auto [Low, High] = First.getOffset() < Second.getOffset()
                             ? std::pair(First, Second)
                             : std::pair(Second, First);
      if (Second.getBase() != Base || MI->hasOrderedMemoryRef() ||
          High.getOffset() - Low.getOffset() != First.getSize() ||
          !First.reaches(Low.getOffset(), /*AsPair=*/true) ||
          (MI->mayLoad() && First.getData() == Second.getData()))
        continue;
      if (Base != CSP && Base != Frame &&
          !isSameLine(First.MI->getDebugLoc(), MI->getDebugLoc()))
        continue;
      MachineInstr *Where = S.letsPass(Second)  ? First.MI
                            : S.letsPass(First) ? MI
                                                : nullptr;
      if (!Where)
        continue;

      MachineInstr *Pair = replace(*Where, Opcode, Where->getDebugLoc())
                               .add(Low.MI->getOperand(0))
                               .add(High.MI->getOperand(0))
                               .addReg(Base)
                               .addImm(Low.getOffset())
                               .copyImplicitOps(*Low.MI)
                               .copyImplicitOps(*High.MI)
                               .cloneMergedMemRefs({Low.MI, High.MI});
      erase(*First.MI, *MI);
      return {Pair, First.Single, 2};
    }
    return First;
  }

  // The access stays where it is, so it may be volatile.
  void indexBase(const Access &A) {
    Register Base = A.getBase();
    bool IsPair = A.Count == 2;
    if (Base == CSP || TRI->regsOverlap(Base, A.getData()) ||
        TRI->regsOverlap(Base, A.getData(IsPair)))
      return;
    auto GetStep = [&](MachineInstr &MI) -> int64_t {
      bool Moves = MI.getOpcode() == ADDCri &&
                   MI.getOperand(0).getReg() == Base &&
                   MI.getOperand(1).getReg() == Base;
      return Moves && A.reaches(MI.getOperand(2).getImm(), IsPair)
                 ? MI.getOperand(2).getImm()
                 : 0;
    };
    auto Merge = [&](MachineInstr &Add, bool Before) {
      Form F = Before ? (IsPair ? Form::PairPre : Form::Pre)
                      : (IsPair ? Form::PairPost : Form::Post);
      auto New = replace(*A.MI, getForm(A.Single, F), A.MI->getDebugLoc());
      New.addDef(Base);
      for (const MachineOperand &Op : drop_end(A.MI->explicit_operands()))
        New.add(Op);
      New.addImm(GetStep(Add)).copyImplicitOps(*A.MI).cloneMemRefs(*A.MI);
      erase(*A.MI, Add);
    };

    MachineBasicBlock::iterator I(A.MI), Begin = A.MI->getParent()->begin();
    if (I != Begin && !A.getOffset() && GetStep(*prev_nodbg(I, Begin)))
      return Merge(*prev_nodbg(I, Begin), /*Before=*/true);

    Scan S(*A.MI, *TRI);
    while (MachineInstr *MI = S.next()) {
      if (S.touches(Base))
        return;
      int64_t Step = GetStep(*MI);
      if (Step && (!A.getOffset() || A.getOffset() == Step))
        return Merge(*MI, /*Before=*/A.getOffset());
    }
  }
};

} // namespace

MachineFunctionPass *Morello::createMergeAccesses() {
  return new MergeAccesses;
}
