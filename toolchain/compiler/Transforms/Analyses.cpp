// SPDX-License-Identifier: BSD-2-Clause
// What LLVM's passes are told about the library, about costs and about
// aliasing.

#include "Target/Target.h"
#include "Transforms/Accesses.h"
#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfoImpl.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace morello;

/// LLVM takes size_t to be as wide as a pointer, and its rewrites of memcpy and
/// its kin know no tags. So it is told of few functions but those of <math.h>.
/// Without memcpy, it also leaves a loop that copies bytes alone.
static TargetLibraryInfoImpl getLibrary() {
  TargetLibraryInfoImpl Library{Triple(TargetTriple)};
  Library.disableAllFunctions();
  auto Add = [&](const Twine &Name) {
    if (LibFunc F; Library.getLibFunc(Name.str(), F))
      Library.setAvailable(F);
  };
  for (const char *Name : {"abs", "labs", "llabs", "isdigit", "memset",
                           "printf", "putchar", "puts", "strcmp"})
    Add(Name);
  for (const char *Name :
       {"acos",     "asin", "atan",      "atan2", "cbrt",  "ceil",
        "copysign", "cos",  "cosh",      "exp",   "exp2",  "fabs",
        "floor",    "fmax", "fmin",      "fmod",  "ldexp", "log",
        "log10",    "log2", "nearbyint", "pow",   "rint",  "round",
        "sin",      "sinh", "sqrt",      "tan",   "tanh",  "trunc"})
    for (const char *Suffix : {"", "f", "l"})
      Add(Twine(Name) + Suffix);
  return Library;
}

static void describeCall(CallBase &Call) {
  static constexpr StringLiteral Readers[] = {
      "memchr",  "memcmp",  "strchr",  "strcspn", "strlen", "strncmp",
      "strnlen", "strpbrk", "strrchr", "strspn",  "strstr"};
  Call.removeRetAttr(Attribute::NoAlias);
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Call.isNoBuiltin() || !Callee->isDeclaration() ||
      !is_contained(Readers, Callee->getName()))
    return;
  Call.setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref));
  Call.addFnAttr(Attribute::WillReturn);
}

/// Withdraws the promises by which LLVM deletes an access that would fault, or
/// writes back data that it has read, which would clear a tag.
void morello::describeMemory(Function &F) {
  F.removeRetAttr(Attribute::NoAlias);
  for (Argument &Arg : F.args())
    Arg.removeAttr(Attribute::Writable);
  if (!F.isDeclaration())
    F.addFnAttr(Attribute::NullPointerIsValid);
  for (CallBase *Call : collect<CallBase>(F))
    describeCall(*Call);
}

namespace {

class CostModel : public TargetTransformInfoImplCRTPBase<CostModel> {
public:
  explicit CostModel(const DataLayout &DL)
      : TargetTransformInfoImplCRTPBase(DL) {}

  bool haveFastSqrt(Type *Ty) const { return !Ty->isFP128Ty(); }
  bool isTypeLegal(Type *Ty) const {
    return Ty->isPointerTy() || Ty->isFloatTy() || Ty->isDoubleTy() ||
           Ty->isIntegerTy(32) || Ty->isIntegerTy(64);
  }

  bool isLegalAddressingMode(Type *Ty, GlobalValue *Global, int64_t Offset,
                             bool HasBase, int64_t Scale, unsigned AddressSpace,
                             Instruction *I = nullptr,
                             int64_t ScalableOffset = 0) const {
    if (Global || !Ty->isSized())
      return false;
    if (!Scale)
      return Offset >= -256 && Offset < 4096;
    return !Offset &&
           (Scale == 1 || uint64_t(Scale) == DL.getTypeStoreSize(Ty));
  }

  InstructionCost getInstructionCost(const User *U,
                                     ArrayRef<const Value *> Operands,
                                     TTI::TargetCostKind Kind) {
    if (isa<CallInst>(U) &&
        (isObjectMarker(U) || getCapIntrinsic(U) == CapIntrinsic::AddressGet))
      return TTI::TCC_Free;
    return TargetTransformInfoImplCRTPBase::getInstructionCost(U, Operands,
                                                               Kind);
  }
};

/// Tells objects apart although they are behind markers. The answer holds even
/// for an access out of bounds, since that faults.
struct MarkerAA : AnalysisInfoMixin<MarkerAA> {
  static inline AnalysisKey Key;

  struct Result : AAResultBase {
    Result() {}

    AliasResult alias(const MemoryLocation &A, const MemoryLocation &B,
                      AAQueryInfo &Query, const Instruction *) {
      const Value *X = getUnderlyingObject(A.Ptr);
      const Value *Y = getUnderlyingObject(B.Ptr);
      if (!isObjectMarker(X))
        std::swap(X, Y);
      if (!isObjectMarker(X))
        return AliasResult::MayAlias;
      X = getUnderlyingObject(cast<CallInst>(X)->getArgOperand(0));
      if (isObjectMarker(Y))
        Y = getUnderlyingObject(cast<CallInst>(Y)->getArgOperand(0));
      bool Distinct =
          X != Y && isIdentifiedObject(X) &&
          (isIdentifiedObject(Y) || (isa<AllocaInst>(X) && isa<Argument>(Y)));
      return Distinct ? AliasResult::NoAlias : AliasResult::MayAlias;
    }

    bool invalidate(Function &, const PreservedAnalyses &,
                    FunctionAnalysisManager::Invalidator &) {
      return false;
    }
  };

  Result run(Function &, FunctionAnalysisManager &) { return {}; }
};

} // namespace

void morello::registerAnalyses(FunctionAnalysisManager &FAM) {
  FAM.registerPass([] { return TargetLibraryAnalysis(getLibrary()); });
  FAM.registerPass([] {
    return TargetIRAnalysis([](const Function &F) {
      return TargetTransformInfo(CostModel(F.getDataLayout()));
    });
  });
  FAM.registerPass([] { return MarkerAA(); });
  FAM.registerPass([] {
    AAManager AA;
    AA.registerFunctionAnalysis<BasicAA>();
    AA.registerFunctionAnalysis<ScopedNoAliasAA>();
    AA.registerFunctionAnalysis<TypeBasedAA>();
    AA.registerFunctionAnalysis<MarkerAA>();
    AA.registerModuleAnalysis<GlobalsAA>();
    return AA;
  });
}
