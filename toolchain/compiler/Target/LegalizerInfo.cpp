// SPDX-License-Identifier: BSD-2-Clause
// Which generic instructions the selector takes, and what becomes of the rest.
// An integer is first widened to a power of two, then split into doublewords.
// A long double is such an integer, but in calls of the library.

#include "Target/LegalizerInfo.h"

#include "llvm/CodeGen/GlobalISel/GenericMachineInstrs.h"
#include "llvm/CodeGen/GlobalISel/LegalizerHelper.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"

using namespace llvm;
using namespace llvm::Morello;
using namespace LegalityPredicates;

/// Makes an integer type fit a register.
static LegalizeRuleSet &fit(LegalizeRuleSet &Rules, unsigned Type) {
  return Rules.widenScalarToNextPow2(Type, 32).clampScalar(Type, s32, s64);
}

static LegalityPredicate has(LLT Ty) {
  return any(typeIs(0, Ty), typeIs(1, Ty));
}

MorelloLegalizerInfo::MorelloLegalizerInfo() {
  defineIntegers();
  defineFloats();
  defineMemory();

  fit(getActionDefinitionsBuilder({G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT, G_PHI,
                                   G_CONSTANT_FOLD_BARRIER})
          .legalFor({s32, s64, p0}),
      0);
  fit(getActionDefinitionsBuilder(G_SELECT).legalForCartesianProduct(
          {s32, s64, p0}, {s32}),
      0)
      .minScalar(1, s32);
  getActionDefinitionsBuilder(G_BRCOND).legalFor({s32}).minScalar(0, s32);
  getActionDefinitionsBuilder(G_BRJT).legalFor({{p0, s64}}).custom();
  getActionDefinitionsBuilder({G_BR, G_BRINDIRECT, G_JUMP_TABLE, G_BLOCK_ADDR,
                               G_FRAME_INDEX, G_GLOBAL_VALUE, G_FENCE, G_TRAP,
                               G_DEBUGTRAP, G_UBSANTRAP, G_PREFETCH,
                               G_READCYCLECOUNTER, G_READSTEADYCOUNTER})
      .alwaysLegal();

  getActionDefinitionsBuilder({G_PTR_ADD, G_PTRMASK, G_INTTOPTR})
      .legalFor({{p0, s64}})
      .clampScalar(1, s64, s64);
  getActionDefinitionsBuilder(G_PTRTOINT)
      .legalFor({{s64, p0}})
      .clampScalar(0, s64, s64);
  getActionDefinitionsBuilder({G_STACKSAVE, G_STACKRESTORE}).lower();
  getActionDefinitionsBuilder(G_DYN_STACKALLOC).custom();

  getLegacyLegalizerInfo().computeTables();
}

void MorelloLegalizerInfo::defineIntegers() {
  fit(getActionDefinitionsBuilder(
          {G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_BSWAP, G_BITREVERSE})
          .legalFor({s32, s64}),
      0);
  getActionDefinitionsBuilder({G_SDIV, G_UDIV})
      .legalFor({s32, s64})
      .libcallFor({s128})
      .widenScalarToNextPow2(0, 32)
      .minScalar(0, s32);
  getActionDefinitionsBuilder({G_SREM, G_UREM})
      .lowerFor({s32, s64})
      .libcallFor({s128})
      .widenScalarToNextPow2(0, 32)
      .minScalar(0, s32);
  getActionDefinitionsBuilder({G_SMULH, G_UMULH}).legalFor({s64}).lower();
  getActionDefinitionsBuilder({G_SMULO, G_UMULO})
      .widenScalarToNextPow2(0, 32)
      .minScalar(0, s32)
      .lower();

  auto &Shifts = getActionDefinitionsBuilder({G_SHL, G_LSHR, G_ASHR})
                     .legalFor({{s32, s32}, {s64, s64}})
                     .maxScalar(1, s64);
  fit(fit(Shifts, 1), 0).scalarSameSizeAs(1, 0);
  getActionDefinitionsBuilder(G_ROTR)
      .legalFor({{s32, s32}, {s64, s64}})
      .lower();
  getActionDefinitionsBuilder({G_ROTL,
                               G_FSHL,
                               G_FSHR,
                               G_SMIN,
                               G_SMAX,
                               G_UMIN,
                               G_UMAX,
                               G_ABS,
                               G_SCMP,
                               G_UCMP,
                               G_SADDSAT,
                               G_SSUBSAT,
                               G_UADDSAT,
                               G_USUBSAT,
                               G_SSHLSAT,
                               G_USHLSAT,
                               G_CTLZ_ZERO_UNDEF,
                               G_CTTZ_ZERO_UNDEF,
                               G_EXTRACT,
                               G_INSERT})
      .lower();

  auto Count = [](LegalizeRuleSet &Rules) {
    Rules.widenScalarToNextPow2(1, 32)
        .minScalar(1, s32)
        .narrowScalarIf(scalarWiderThan(1, 64),
                        [](const LegalityQuery &Query) {
                          return std::pair(1, Query.Types[1].divide(2));
                        })
        .scalarSameSizeAs(0, 1);
  };
  Count(getActionDefinitionsBuilder({G_CTLZ, G_CTTZ})
            .legalFor({{s32, s32}, {s64, s64}}));
  Count(
      getActionDefinitionsBuilder(G_CTPOP).lowerFor({{s32, s32}, {s64, s64}}));

  fit(getActionDefinitionsBuilder({G_UADDO, G_USUBO, G_SADDO, G_SSUBO, G_UADDE,
                                   G_USUBE, G_SADDE, G_SSUBE})
          .legalFor({{s32, s32}, {s64, s32}}),
      0)
      .minScalar(1, s32);
  getActionDefinitionsBuilder(G_ICMP)
      .legalForCartesianProduct({s32}, {s32, s64, p0})
      .widenScalarToNextPow2(1, 32)
      .minScalar(1, s32)
      .customIf(scalarWiderThan(1, 64))
      .minScalar(0, s32);

  // These mostly cancel each other. A wide integer of an odd size is always a
  // truncation of the next power of two, which waits to cancel with its users.
  auto IsOdd = [](unsigned Type) -> LegalityPredicate {
    return all(scalarWiderThan(Type, 64), sizeNotPow2(Type));
  };
  auto DropsPadding = [](const LegalityQuery &Query) {
    return PowerOf2Ceil(Query.Types[0].getSizeInBits()) ==
           Query.Types[1].getSizeInBits();
  };
  getActionDefinitionsBuilder({G_TRUNC, G_ANYEXT, G_ZEXT, G_SEXT})
      .legalIf(all(scalarNarrowerThan(0, 65), scalarNarrowerThan(1, 65)))
      .legalIf(IsOdd(1))
      .legalIf(DropsPadding)
      .custom();
  getActionDefinitionsBuilder({G_MERGE_VALUES, G_UNMERGE_VALUES})
      .unsupportedIf(LegalityPredicates::any(IsOdd(0), IsOdd(1)))
      .alwaysLegal();
  fit(getActionDefinitionsBuilder(G_SEXT_INREG).legalFor({s32, s64}), 0);
}

void MorelloLegalizerInfo::defineFloats() {
  getActionDefinitionsBuilder({G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT,
                               G_FMINNUM, G_FMAXNUM, G_FCEIL, G_FFLOOR, G_FRINT,
                               G_FNEARBYINT, G_INTRINSIC_ROUNDEVEN})
      .legalFor({s32, s64})
      .libcallFor({s128})
      .minScalar(0, s32);
  getActionDefinitionsBuilder({G_FREM, G_FPOW, G_FPOWI, G_FLDEXP, G_FEXP,
                               G_FEXP2, G_FEXP10, G_FLOG, G_FLOG2, G_FLOG10,
                               G_FSIN, G_FCOS, G_FTAN, G_FASIN, G_FACOS,
                               G_FATAN, G_FSINH, G_FCOSH, G_FTANH})
      .minScalar(0, s32)
      .libcall();
  getActionDefinitionsBuilder({G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND})
      .legalFor({s32, s64})
      .minScalar(0, s32)
      .custom();
  getActionDefinitionsBuilder({G_FMINIMUM, G_FMAXIMUM})
      .legalFor({s32, s64})
      .minScalar(0, s32);
  getActionDefinitionsBuilder({G_FCONSTANT, G_FNEG, G_FABS})
      .legalFor({s32, s64})
      .custom();
  getActionDefinitionsBuilder({G_FCMP, G_FFREXP, G_FCANONICALIZE, G_LROUND,
                               G_LLROUND, G_INTRINSIC_LRINT,
                               G_INTRINSIC_LLRINT})
      .custom();
  getActionDefinitionsBuilder({G_FCOPYSIGN, G_IS_FPCLASS}).lower();

  getActionDefinitionsBuilder({G_FPEXT, G_FPTRUNC})
      .libcallIf(has(s128))
      .legalForCartesianProduct({s16, s32, s64}, {s16, s32, s64});
  getActionDefinitionsBuilder({G_FPTOSI, G_FPTOUI, G_SITOFP, G_UITOFP})
      .legalForCartesianProduct({s32, s64}, {s32, s64})
      .widenScalarToNextPow2(0, 32)
      .minScalar(0, s32)
      .widenScalarToNextPow2(1, 32)
      .minScalar(1, s32)
      .libcallIf(has(s128));
}

void MorelloLegalizerInfo::defineMemory() {
  LegalityPredicate IsOneAccess = [](const LegalityQuery &Query) {
    uint64_t Bits = Query.MMODescrs[0].MemoryTy.getSizeInBits();
    return Bits >= 8 && isPowerOf2_64(Bits) &&
           (Query.Types[0] == p0 || Query.Types[0].getSizeInBits() <= 64);
  };
  getActionDefinitionsBuilder({G_LOAD, G_ZEXTLOAD, G_SEXTLOAD, G_STORE})
      .legalIf(all(IsOneAccess, typeInSet(0, {s32, s64, p0})))
      .customIf([=](const LegalityQuery &Query) {
        return Query.Opcode == G_LOAD && IsOneAccess(Query);
      })
      .widenScalarIf(IsOneAccess,
                     LegalizeMutations::widenScalarOrEltToNextPow2(0, 32))
      .customIf(isScalar(0));

  getActionDefinitionsBuilder({G_ATOMICRMW_XCHG, G_ATOMIC_CMPXCHG})
      .legalFor({s32, s64, p0})
      .minScalar(0, s32);
  getActionDefinitionsBuilder({G_ATOMICRMW_ADD, G_ATOMICRMW_SUB,
                               G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR,
                               G_ATOMICRMW_MIN, G_ATOMICRMW_MAX,
                               G_ATOMICRMW_UMIN, G_ATOMICRMW_UMAX})
      .legalFor({s32, s64})
      .minScalar(0, s32);
  getActionDefinitionsBuilder(G_ATOMIC_CMPXCHG_WITH_SUCCESS)
      .customFor({p0})
      .lower();
}

// CAS compares whole capabilities, so the test of its success must.
static void legalizeCompareExchange(MachineIRBuilder &B, MachineInstr &MI) {
  auto [Old, Success, Address, Expected, New] = MI.getFirst5Regs();
  B.buildAtomicCmpXchg(Old, Address, Expected, New, **MI.memoperands_begin());
  B.buildTrunc(Success, B.buildInstr(G_CAPABILITY_OP, {s32},
                                     {int64_t(CHKEQ), Old, Expected}));
}

// A size that wrapped would move CSP up, over live frames. The limit is beyond
// any stack, so that CSP goes out of bounds instead.
static void legalizeAlloca(MachineIRBuilder &B, MachineInstr &MI) {
  auto [Result, Size] = MI.getFirst2Regs();
  LLT Ty = B.getMRI()->getType(Size);
  auto Limited = B.buildUMin(Ty, Size, B.buildConstant(Ty, int64_t(1) << 48));
  B.buildPtrAdd(Result, B.buildCopy(p0, Register(CSP)),
                B.buildNeg(s64, B.buildZExtOrTrunc(s64, Limited)));
  B.buildCopy(Register(CSP), Result);
}

bool MorelloLegalizerInfo::legalizeCustom(
    LegalizerHelper &Helper, MachineInstr &MI,
    LostDebugLocObserver &Locations) const {
  MachineIRBuilder &B = Helper.MIRBuilder;
  switch (MI.getOpcode()) {
  case G_ICMP:
    if (CmpInst::isEquality(cast<GICmp>(MI).getCond()))
      return Helper.narrowScalar(MI, 1, s64) == LegalizerHelper::Legalized;
    legalizeOrdering(B, cast<GICmp>(MI));
    break;
  case G_BRJT:
    B.buildBrJT(MI.getOperand(0).getReg(), MI.getOperand(1).getIndex(),
                B.buildTrunc(s64, MI.getOperand(2)).getReg(0));
    break;
  case G_TRUNC:
  case G_ANYEXT:
  case G_ZEXT:
  case G_SEXT:
    legalizeResize(B, MI);
    break;
  case G_LOAD:
    // The instruction clears the rest of the register, so say that it does.
    if (LLT Ty = cast<GLoad>(MI).getMMO().getMemoryType();
        Ty == LLT::scalar(8) || Ty == s16) {
      B.buildAnyExtOrTrunc(MI.getOperand(0),
                           B.buildLoadInstr(G_ZEXTLOAD, s32, MI.getOperand(1),
                                            cast<GLoad>(MI).getMMO()));
      break;
    }
    [[fallthrough]];
  case G_ZEXTLOAD:
  case G_SEXTLOAD:
  case G_STORE:
    if (cast<GLoadStore>(MI).isAtomic())
      return false;
    legalizeAccess(B, cast<GLoadStore>(MI));
    break;
  case G_ATOMIC_CMPXCHG_WITH_SUCCESS:
    legalizeCompareExchange(B, MI);
    break;
  case G_DYN_STACKALLOC:
    legalizeAlloca(B, MI);
    break;
  default:
    return legalizeFloat(Helper, MI, Locations);
  }
  MI.eraseFromParent();
  return true;
}

std::unique_ptr<LegalizerInfo> Morello::createLegalizerInfo() {
  return std::make_unique<MorelloLegalizerInfo>();
}
