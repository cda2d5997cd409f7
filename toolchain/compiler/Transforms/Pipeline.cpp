// SPDX-License-Identifier: BSD-2-Clause
// The order of all passes. Only those of LLVM's that are listed here ever run:
// docs/internals/optimiser.md says why each is safe, and why others are not.

#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"
#include "Transforms/Transforms.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace morello;

namespace {

/// One of our steps, as a pass.
struct Step : PassInfoMixin<Step> {
  using Body = bool (*)(Function &, FunctionAnalysisManager &);
  explicit Step(Body Run) : Run(Run) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    if (!Run(F, FAM))
      return PreservedAnalyses::all();
    return Run == addPreheaders ? PreservedAnalyses::none()
                                : PreservedAnalyses::allInSet<CFGAnalyses>();
  }

  Body Run;
};

template <bool (*...Steps)(Function &)>
bool inOrder(Function &F, FunctionAnalysisManager &) {
  bool Changed = false;
  ((Changed |= Steps(F)), ...);
  return Changed;
}

template <bool (*Run)(Function &, LoopInfo &)>
bool withLoops(Function &F, FunctionAnalysisManager &FAM) {
  return Run(F, FAM.getResult<LoopAnalysis>(F));
}

bool addStep(StringRef Name, FunctionPassManager &FPM,
             ArrayRef<PassBuilder::PipelineElement>) {
  static constexpr std::pair<StringLiteral, Step::Body> Steps[] = {
      {"cap-combine", inOrder<guardGlobals, combineCapabilities>},
      {"cap-expose", inOrder<simplifyCopies, removeProvenBounds>},
      {"cap-offsets", inOrder<keepOffsetsWhole>},
      {"cap-rewrites", inOrder<keepRewrites>},
      {"cap-preheaders", addPreheaders},
      {"cap-reduce", reduceStrength},
      {"cap-split", withLoops<splitOffsets>},
      {"cap-sink", withLoops<sinkIntoUsers>}};
  for (auto [Known, Run] : Steps)
    if (Name == Known) {
      FPM.addPass(Step(Run));
      return true;
    }
  return false;
}

} // namespace

/// Runs \p Pipeline, which is in the syntax of opt's -passes. Unless it is
/// \p Required, it skips the functions that are not to be optimised.
static void run(Module &M, const Twine &Pipeline, bool Required = false) {
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  // These honour optnone, and options such as -mllvm -print-after-all.
  PassInstrumentationCallbacks Callbacks;
  StandardInstrumentations Instrumentation(M.getContext(), false);
  if (!Required)
    Instrumentation.registerCallbacks(Callbacks, &MAM);

  PassBuilder PB(nullptr, PipelineTuningOptions(), std::nullopt, &Callbacks);
  PB.registerPipelineParsingCallback(addStep);
  registerAnalyses(FAM);
  PB.registerModuleAnalyses(MAM);
  PB.registerCGSCCAnalyses(CGAM);
  PB.registerFunctionAnalyses(FAM);
  PB.registerLoopAnalyses(LAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  ModulePassManager MPM;
  std::string Text = Pipeline.str();
  erase(Text, ' ');
  cantFail(PB.parsePassPipeline(MPM, Text));
  MPM.run(M, MAM);
}

/// LLVM's -O2, with our steps. It has a place for the options of loop-rotate,
/// and one for loop-unroll-full.
static std::string getOptimizations(const Options &Opts) {
#define COMBINE "cap-combine, instcombine<no-verify-fixpoint>, cap-offsets,"
#define PROMOTE "cap-expose, sroa<modify-cfg>,"
#define CLEAN_CFG "simplifycfg<switch-range-to-icmp>,"
  // Promoting a pointer to a local can expose that local in turn, so it is
  // sometimes done twice.
  // clang-format off
  static constexpr char Pipeline[] =
    "inferattrs,"
    "function<eager-inv>("
      "lower-expect, cap-offsets, simplifycfg," PROMOTE PROMOTE
      "cap-rewrites, cap-combine, early-cse, cap-combine),"
    "ipsccp<no-func-spec>, function(cap-combine),"
    "called-value-propagation, globalopt,"
    "function<eager-inv>(mem2reg," COMBINE CLEAN_CFG "cap-expose),"

    // Each function is simplified once its callees are inlined.
    "always-inline, require<globals-aa>, function(invalidate<aa>),"
    "require<profile-summary>,"
    "cgscc(devirt<4>("
      "inline, function-attrs<skip-non-recursive-function-attrs>,"
      "function<eager-inv;no-rerun>("
        PROMOTE PROMOTE "cap-combine, early-cse<memssa>,"
        "jump-threading, correlated-propagation," CLEAN_CFG COMBINE
        "aggressive-instcombine, tailcallelim," CLEAN_CFG
        "reassociate, constraint-elimination,"
        "loop-mssa("
          "loop-instsimplify, loop-simplifycfg, licm<no-allowspeculation>),"
        "cap-offsets,"
        "loop-mssa("
          "loop-rotate<{0}>, licm<allowspeculation>,"
          "simple-loop-unswitch<no-nontrivial;trivial>),"
        "cap-offsets," CLEAN_CFG COMBINE
        "loop(loop-idiom, indvars, loop-deletion {1}), cap-offsets,"
        PROMOTE "mldst-motion, gvn, sccp, bdce," COMBINE
        "cap-expose, jump-threading, correlated-propagation, adce, dse,"
        "loop-mssa(licm<allowspeculation>), cap-offsets,"
        "simplifycfg<switch-range-to-icmp;"
                    "hoist-common-insts; sink-common-insts>,"
        PROMOTE COMBINE "cap-combine),"
      "function-attrs, function(require<should-not-run-function-passes>))),"
    "function(invalidate<should-not-run-function-passes>),"

    "deadargelim, globalopt, elim-avail-extern, globaldce,"
    "rpo-function-attrs, recompute-globalsaa,"
    "function<eager-inv>("
      "float2int, lower-constant-intrinsics, loop(loop-deletion),"
      "infer-alignment," PROMOTE COMBINE
      "loop-mssa(licm<allowspeculation>), cap-offsets,"
      "simplifycfg<forward-switch-cond; switch-range-to-icmp; switch-to-lookup;"
                  "no-keep-loops; hoist-common-insts; sink-common-insts>,"
      "loop-sink, instsimplify, div-rem-pairs, tailcallelim," CLEAN_CFG
      "partially-inline-libcalls),"
    "globaldce, constmerge";
  // clang-format on
  return formatv(Pipeline,
                 Opts.SizeLevel == 2 ? "no-header-duplication"
                                     : "header-duplication",
                 Opts.UnrollLoops ? ", loop-unroll-full" : "");
}

/// After this, no pass of the pipeline can harm a capability.
static void makeSafe(Module &M) {
  for (Function &F : M) {
    describeMemory(F);
    expandConstantCasts(F);
    expandAtomics(F);
    hideAddresses(F);
    simplifyVarArgs(F);
  }
  retypeCapabilities(M);
  alignForCapabilities(M);
  for (Function &F : M) {
    hideCopies(F);
    boundObjects(F);
  }
}

void morello::optimize(Module &M, const Options &Opts) {
  makeSafe(M);
  run(M, "function(ee-instrument)," +
             (Opts.SpeedLevel ? getOptimizations(Opts)
                              : "always-inline,elim-avail-extern") +
             ",function(ee-instrument<post-inline>)");
  for (Function &F : M)
    lowerCopies(F);
}

/// Drops what only the optimiser had a use for.
static void dropHints(Function &F) {
  SmallVector<WeakTrackingVH> Unused;
  for (Instruction *I : collect(F))
    if (isa<AssumeInst, NoAliasScopeDeclInst>(I)) {
      append_range(Unused, I->operand_values());
      I->eraseFromParent();
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

void morello::lowerForTarget(Module &M) {
  run(M, "function(lower-expect,lower-constant-intrinsics)", true);
  lowerVectors(M);
  padGlobals(M);
  for (Function &F : M) {
    dropHints(F);
    lowerVarArgs(F);
    lowerBounds(F);
    padLocals(F);
    lowerAddresses(F);
  }
  run(M, "function(mem2reg,cap-preheaders,cap-split,early-cse,"
         "cap-reduce,cap-sink)");
  // These would let LLVM delete accesses, so they come after its last pass.
  removeGuards(M);
  for (Function &F : M)
    thawLoads(F);
}
