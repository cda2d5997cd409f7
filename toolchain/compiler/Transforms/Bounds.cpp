// SPDX-License-Identifier: BSD-2-Clause
// Each use of a local or a global goes through a marker that LLVM cannot see
// through: bounds.set.stack, or a guard. Markers go on before any optimisation,
// and come off only where an access is proven to be allowed.

#include "Transforms/Accesses.h"
#include "Transforms/Capabilities.h"
#include "Transforms/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace morello;

/// Any object with room for a capability is aligned for one. A char array can
/// then hold a pointer at every level of optimisation, and copies are short.
void morello::alignForCapabilities(Module &M) {
  const DataLayout &DL = M.getDataLayout();
  for (GlobalVariable &Global : M.globals())
    if (!Global.isDeclaration() && !Global.isConstant() &&
        !Global.hasSection() && !Global.hasAppendingLinkage() &&
        DL.getTypeAllocSize(Global.getValueType()) >= SlotSize)
      Global.setAlignment(std::max(DL.getPreferredAlign(&Global), SlotAlign));
  for (Function &F : M)
    for (AllocaInst *Local : collect<AllocaInst>(F))
      if (auto Size = Local->getAllocationSize(DL); !Size || *Size >= SlotSize)
        Local->setAlignment(std::max(Local->getAlign(), SlotAlign));
}

static uint64_t getMarkedSize(const CallInst &Marker) {
  return cast<ConstantInt>(Marker.getArgOperand(1))->getZExtValue();
}

/// Marks \p Object, at the builder's position, with what LLVM may still know.
static CallInst *createMarker(CapBuilder &B, Value *Object, uint64_t Size) {
  Module &M = *B.GetInsertBlock()->getModule();
  Function *Bounds = getDeclaration(M, CapIntrinsic::BoundsSetStack);
  Function *Callee = Bounds;
  if (!isa<AllocaInst>(Object)) {
    Callee = cast<Function>(
        M.getOrInsertFunction(GuardName, Bounds->getFunctionType())
            .getCallee());
    Callee->setAttributes(Bounds->getAttributes());
  }
  CallInst *Marker = B.CreateCall(Callee, {Object, B.getInt64(Size)});
  Marker->setDebugLoc({});
  Marker->setCannotMerge();
  Marker->addRetAttr(Attribute::getWithAlignment(
      M.getContext(), Object->getPointerAlignment(M.getDataLayout())));
  if (auto *Global = dyn_cast<GlobalValue>(Object);
      !Global || !Global->hasExternalWeakLinkage()) {
    Marker->addRetAttr(Attribute::NonNull);
    Marker->addDereferenceableRetAttr(Size);
  }
  return Marker;
}

static Instruction *afterLocals(Instruction *I) {
  while (isa<AllocaInst>(I))
    I = I->getNextNode();
  return I;
}

static void boundStaticLocal(AllocaInst &Local) {
  if (exposeLocal(Local, Local))
    return;
  CapBuilder B(afterLocals(&Local));
  CallInst *Marker =
      createMarker(B, &Local, *Local.getAllocationSize(Local.getDataLayout()));
  Local.replaceUsesWithIf(Marker, [&](Use &U) {
    auto *I = cast<Instruction>(U.getUser());
    return I != Marker && !I->isLifetimeStartOrEnd();
  });
}

/// The variable that \p Object names, which for a thread-local takes a call.
static GlobalVariable *getVariable(Value *Object) {
  if (auto *Call = dyn_cast<IntrinsicInst>(Object))
    if (Call->getIntrinsicID() == Intrinsic::threadlocal_address)
      Object = Call->getArgOperand(0);
  return dyn_cast<GlobalVariable>(Object);
}

/// Whether \p U hands a pointer to code that is not optimised with ours.
static bool leavesModule(const Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  if (!Call || isa<MemIntrinsic>(Call) || isTaggedCopy(Call) ||
      getCapIntrinsic(Call))
    return false;
  Function *Callee = Call->getCalledFunction();
  return Call->isInlineAsm() || (Callee && Callee->isDeclaration());
}

static uint64_t getSize(const GlobalVariable &Variable) {
  Type *Ty = Variable.getValueType();
  return Ty->isSized() ? uint64_t(Variable.getDataLayout().getTypeAllocSize(Ty))
                       : 0;
}

/// Whether \p A may go around the marker of its object, which is \p Variable or
/// a local.
static bool isProven(const Access &A, uint64_t Size,
                     const GlobalVariable *Variable) {
  return A.isWithin(Size) && !isTaggedCopy(A.user()) &&
         !(A.IsWrite && Variable && Variable->isConstant());
}

/// Guards the uses of the globals that are named by an \p Operand.
template <typename Operand> static bool guard(Function &F) {
  DenseMap<Value *, CallInst *> Guards;
  for (Instruction *I : collect(F))
    for (Use &U : I->operands()) {
      if (!U->getType()->isPointerTy() || !isa<Operand>(U))
        continue;
      APInt Offset(64, 0);
      Value *Object = U;
      if (isa<Constant>(Object))
        Object = Object->stripAndAccumulateConstantOffsets(F.getDataLayout(),
                                                           Offset, true);
      GlobalVariable *Variable = getVariable(Object);
      if (!Variable || leavesModule(U))
        continue;
      if (auto A = getAccess(U, Offset.getSExtValue());
          A && isProven(*A, getSize(*Variable), Variable))
        continue;
      CallInst *&Guard = Guards[Object];
      if (!Guard) {
        auto *Call = dyn_cast<Instruction>(Object);
        CapBuilder B(Call ? Call->getNextNode()
                          : afterLocals(&F.getEntryBlock().front()));
        Guard = createMarker(B, Object, getSize(*Variable));
      }
      CapBuilder B(insertionPoint(U));
      setUse(U,
             Offset.isZero() ? Guard : B.CreatePtrAdd(Guard, B.getInt(Offset)));
    }
  return !Guards.empty();
}

/// This runs more than once, since LLVM finds more pointers in initializers.
bool morello::guardGlobals(Function &F) { return guard<Constant>(F); }

void morello::boundObjects(Function &F) {
  for (AllocaInst *Local : collect<AllocaInst>(F))
    if (Local->isStaticAlloca())
      boundStaticLocal(*Local);
    else
      boundDynamicLocal(*Local);
  if (F.hasOptNone())
    return;
  guardGlobals(F);
  guard<IntrinsicInst>(F); // Thread-locals.
}

/// Lets each access that cannot fault go around \p Marker.
static bool bypass(CallInst &Marker) {
  Value *Object = Marker.getArgOperand(0);
  GlobalVariable *Variable = getVariable(Object);
  SmallVector<Access> Accesses;
  findAccesses(Marker, Accesses);
  SmallVector<WeakTrackingVH> Unused;
  for (const Access &A : Accesses) {
    if (!isProven(A, getMarkedSize(Marker), Variable))
      continue;
    Unused.push_back(A.Pointer->get());
    A.Pointer->set(CapBuilder(A.user()).offset(Object, A.Offset));
  }
  bool Changed = !Unused.empty();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
  return Changed;
}

/// __builtin_object_size may look behind a marker.
static bool revealSize(CallInst &Query) {
  APInt Offset(64, 0);
  Value *Base = Query.getArgOperand(0)->stripAndAccumulateConstantOffsets(
      Query.getDataLayout(), Offset, true);
  if (!isObjectMarker(Base))
    return false;
  CapBuilder B(&Query);
  Query.setArgOperand(0, B.CreatePtrAdd(cast<CallInst>(Base)->getArgOperand(0),
                                        B.getInt(Offset)));
  return true;
}

bool morello::removeProvenBounds(Function &F) {
  bool Changed = false;
  SmallVector<CallInst *> Markers;
  for (IntrinsicInst *Call : collect<IntrinsicInst>(F))
    if (Call->getIntrinsicID() == Intrinsic::objectsize)
      Changed |= revealSize(*Call);
    else if (isObjectMarker(Call))
      Markers.push_back(Call);

  for (CallInst *Marker : Markers) {
    auto *Local = dyn_cast<AllocaInst>(Marker->getArgOperand(0));
    if (isCallOf(Marker, GuardName)) {
      Changed |= bypass(*Marker);
    } else if (Local &&
               all_of(Local->users(),
                      [&](User *U) {
                        return U == Marker ||
                               cast<Instruction>(U)->isLifetimeStartOrEnd();
                      }) &&
               exposeLocal(*Local, *Marker)) {
      replace(Marker, Local);
      Changed = true;
    }
  }
  return Changed;
}

void morello::removeGuards(Module &M) {
  if (Function *Guard = M.getFunction(GuardName))
    for (User *U : make_early_inc_range(Guard->users()))
      replace(cast<CallInst>(U), U->getOperand(0));
}

/// Now that nothing more is optimised, single accesses can use the frame.
void morello::lowerBounds(Function &F) {
  for (CallInst *Call : collect<CallInst>(F))
    if (asIntrinsic(Call, CapIntrinsic::BoundsSetStack))
      bypass(*Call);
}
