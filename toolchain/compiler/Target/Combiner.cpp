// SPDX-License-Identifier: BSD-2-Clause
// Runs the rules of Combiner.td, before the legalizer and after it.

#include "Target/Passes.h"
#include "Target/Subtarget.h"

#include "llvm/CodeGen/GlobalISel/CSEInfo.h"
#include "llvm/CodeGen/GlobalISel/Combiner.h"
#include "llvm/CodeGen/GlobalISel/CombinerHelper.h"
#include "llvm/CodeGen/GlobalISel/CombinerInfo.h"
#include "llvm/CodeGen/GlobalISel/GIMatchTableExecutorImpl.h"
#include "llvm/CodeGen/GlobalISel/GISelKnownBits.h"
#include "llvm/CodeGen/TargetPassConfig.h"

#define GET_GICOMBINER_DEPS
#include "Target/GenCombiner.inc"
#undef GET_GICOMBINER_DEPS

#define DEBUG_TYPE "morello-combiner"

using namespace llvm;

namespace {

#define GET_GICOMBINER_TYPES
#include "Target/GenCombiner.inc"
#undef GET_GICOMBINER_TYPES

class MorelloCombinerImpl final : public Combiner {
  mutable CombinerHelper Helper;
  const MorelloCombinerImplRuleConfig RuleConfig{};
  const MorelloSubtarget &STI;

public:
  MorelloCombinerImpl(MachineFunction &MF, CombinerInfo &Info,
                      const TargetPassConfig &Config, GISelKnownBits &KB);
  static const char *getName() { return "MorelloCombiner"; }
  bool tryCombineAll(MachineInstr &MI) const override;

private:
#define GET_GICOMBINER_CLASS_MEMBERS
#include "Target/GenCombiner.inc"
#undef GET_GICOMBINER_CLASS_MEMBERS
};

#define GET_GICOMBINER_IMPL
#include "Target/GenCombiner.inc"
#undef GET_GICOMBINER_IMPL

bool has(const MachineFunction &MF, MachineFunctionProperties::Property P) {
  return MF.getProperties().hasProperty(P);
}

MorelloCombinerImpl::MorelloCombinerImpl(MachineFunction &MF,
                                         CombinerInfo &Info,
                                         const TargetPassConfig &Config,
                                         GISelKnownBits &KB)
    : Combiner(MF, Info, &Config, &KB),
      Helper(Observer, B,
             !has(MF, MachineFunctionProperties::Property::Legalized), &KB,
             /*MDT=*/nullptr, Info.LInfo),
      STI(getSubtarget(MF)),
#define GET_GICOMBINER_CONSTRUCTOR_INITS
#include "Target/GenCombiner.inc"
#undef GET_GICOMBINER_CONSTRUCTOR_INITS
{
}

struct CombinerPass final : MachineFunctionPass {
  static inline char ID;
  CombinerPass() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Morello combiner"; }

  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<TargetPassConfig>();
    AU.addRequired<GISelKnownBitsAnalysis>();
    AU.addPreserved<GISelKnownBitsAnalysis>();
    AU.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (has(MF, MachineFunctionProperties::Property::FailedISel))
      return false;
    CombinerInfo Info(/*AllowIllegalOps=*/true, /*ShouldLegalizeIllegal=*/false,
                      getSubtarget(MF).getLegalizerInfo(), /*OptEnabled=*/true,
                      /*OptSize=*/false, /*MinSize=*/false);
    Info.MaxIterations = 1;
    return MorelloCombinerImpl(MF, Info, getAnalysis<TargetPassConfig>(),
                               getAnalysis<GISelKnownBitsAnalysis>().get(MF))
        .combineMachineInstrs();
  }
};

} // namespace

MachineFunctionPass *Morello::createCombiner() { return new CombinerPass; }
