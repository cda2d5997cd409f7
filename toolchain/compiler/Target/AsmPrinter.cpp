// SPDX-License-Identifier: BSD-2-Clause
// Prints functions, and data with the capabilities in it.

#include "Target/Passes.h"
#include "Target/Subtarget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/IR/Operator.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetLoweringObjectFile.h"

using namespace llvm;
using namespace llvm::Morello;

namespace {

/// The pointer that \p C is, or is a whole copy of.
const Constant *getCapability(const Constant *C) {
  if (isa<PtrToIntOperator>(C) && C->getType()->isIntegerTy(128))
    return cast<Constant>(C->getOperand(0));
  return C->getType()->isPointerTy() ? C : nullptr;
}

bool hasCapability(const Constant *C) {
  if (isa<ConstantData>(C))
    return false;
  if (isa<ConstantAggregate>(C))
    return any_of(C->operands(), [](const Use &Element) {
      return hasCapability(cast<Constant>(Element));
    });
  return getCapability(C);
}

class MorelloAsmPrinter final : public AsmPrinter {
public:
  MorelloAsmPrinter(TargetMachine &TM, std::unique_ptr<MCStreamer> Streamer)
      : AsmPrinter(TM, std::move(Streamer)) {}

  StringRef getPassName() const override { return "Morello assembly printer"; }

  void emitInstruction(const MachineInstr *MI) override {
    MCInst Inst;
    Inst.setOpcode(MI->getOpcode());
    for (const MachineOperand &Op : MI->explicit_operands())
      if (Op.isReg())
        Inst.addOperand(MCOperand::createReg(Op.getReg()));
      else if (Op.isImm())
        Inst.addOperand(MCOperand::createImm(Op.getImm()));
      else if (!Op.isRegMask())
        Inst.addOperand(MCOperand::createExpr(refer(getOperandSymbol(Op))));
    EmitToStreamer(*OutStreamer, Inst);
    if (MI->getOpcode() == JUMPTABLE)
      emitTable(MI->getOperand(1).getIndex());
  }

  void emitGlobalVariable(const GlobalVariable *GV) override {
    if (!GV->hasInitializer() || GV->getName().starts_with("llvm.") ||
        GV->isDeclarationForLinker() || GV->getSection() == "llvm.metadata" ||
        !hasCapability(GV->getInitializer()))
      return AsmPrinter::emitGlobalVariable(GV);

    const DataLayout &DL = getDataLayout();
    MCSymbol *Symbol = getSymbol(GV);
    emitVisibility(Symbol, GV->getVisibility());
    OutStreamer->emitSymbolAttribute(Symbol, MCSA_ELF_TypeObject);
    OutStreamer->switchSection(getObjFileLowering().SectionForGlobal(GV, TM));
    emitLinkage(GV, Symbol);
    emitAlignment(getGVAlignment(GV, DL), GV);
    OutStreamer->emitLabel(Symbol);
    emitData(GV->getInitializer());
    OutStreamer->emitELFSize(Symbol,
                             number(DL.getTypeAllocSize(GV->getValueType())));
  }

  void emitXXStructor(const DataLayout &, const Constant *C) override {
    emitData(C);
  }

  // The address of code has bit 0 set, as its capability does.
  const MCExpr *lowerConstant(const Constant *C) override {
    if (!isa<PtrToIntOperator>(C))
      return AsmPrinter::lowerConstant(C);
    const auto *Pointer = cast<Constant>(C->getOperand(0));
    const MCExpr *Address = lowerConstant(Pointer);
    return isa<Function, BlockAddress>(Pointer->stripPointerCastsAndAliases())
               ? MCBinaryExpr::createAdd(Address, number(1), OutContext)
               : Address;
  }

  bool PrintAsmOperand(const MachineInstr *MI, unsigned N, const char *Modifier,
                       raw_ostream &OS) override {
    const MachineOperand &Op = MI->getOperand(N);
    StringRef Letter = Modifier;
    bool NamesSize =
        Letter.size() == 1 && StringRef("wxCbhsdq").contains(Letter);
    if (!Letter.empty() && !NamesSize)
      return AsmPrinter::PrintAsmOperand(MI, N, Modifier, OS);

    if (Op.isGlobal()) {
      PrintSymbolOperand(Op, OS);
    } else if (Op.isImm()) {
      if (NamesSize && Op.getImm() == 0)
        printRegisterAs(OS, XZR, toLower(Letter[0]));
      else
        OS << Op.getImm();
    } else {
      // As with GCC, a register is whole unless a modifier says otherwise.
      char Own = getRegisterName(Op.getReg())[0];
      bool IsFloat = Op.getReg() != SP && StringRef("sdq").contains(Own);
      if (NamesSize && IsFloat != StringRef("bhsdq").contains(Letter))
        return true;
      printRegisterAs(OS, Op.getReg(),
                      NamesSize    ? toLower(Letter[0])
                      : IsFloat    ? 'v'
                      : Own == 'c' ? 'c'
                                   : 'x');
    }
    return false;
  }

  bool PrintAsmMemoryOperand(const MachineInstr *MI, unsigned N,
                             const char *Modifier, raw_ostream &OS) override {
    OS << '[' << getRegisterName(MI->getOperand(N).getReg()) << ']';
    return Modifier && Modifier != StringRef("a");
  }

private:
  const MCExpr *refer(const MCSymbol *Symbol) {
    return MCSymbolRefExpr::create(Symbol, OutContext);
  }
  const MCExpr *number(int64_t Value) {
    return MCConstantExpr::create(Value, OutContext);
  }

  MCSymbol *getOperandSymbol(const MachineOperand &Op) {
    if (Op.isMBB())
      return Op.getMBB()->getSymbol();
    if (Op.isGlobal())
      return getSymbol(Op.getGlobal());
    if (Op.isJTI())
      return GetJTISymbol(Op.getIndex());
    if (Op.isBlockAddress())
      return GetBlockAddressSymbol(Op.getBlockAddress());
    return GetExternalSymbolSymbol(Op.getSymbolName());
  }

  // Each entry is a block's offset from the table, with bit 0 set.
  void emitTable(unsigned Index) {
    MCSymbol *Table = GetJTISymbol(Index);
    OutStreamer->emitLabel(Table);
    for (const MachineBasicBlock *Block :
         MF->getJumpTableInfo()->getJumpTables()[Index].MBBs) {
      const MCExpr *Offset = MCBinaryExpr::createSub(refer(Block->getSymbol()),
                                                     refer(Table), OutContext);
      OutStreamer->emitValue(
          MCBinaryExpr::createAdd(Offset, number(1), OutContext), 4);
    }
  }

  void emitData(const Constant *C) {
    const DataLayout &DL = getDataLayout();
    if (!hasCapability(C))
      return emitGlobalConstant(DL, C);

    if (const Constant *Pointer = getCapability(C)) {
      SmallString<64> Text("\t.chericap\t");
      raw_svector_ostream OS(Text);
      lowerAddress(Pointer)->print(OS, MAI);
      return OutStreamer->emitRawText(Text);
    }

    auto *Struct = dyn_cast<StructType>(C->getType());
    uint64_t End = 0;
    for (auto [Index, Element] : enumerate(C->operand_values())) {
      uint64_t Start =
          Struct ? DL.getStructLayout(Struct)->getElementOffset(Index) : End;
      OutStreamer->emitZeros(Start - End);
      emitData(cast<Constant>(Element));
      End = Start + DL.getTypeAllocSize(Element->getType());
    }
    OutStreamer->emitZeros(DL.getTypeAllocSize(C->getType()) - End);
  }

  /// A symbol and an offset, or an integer.
  const MCExpr *lowerAddress(const Constant *Pointer) {
    APInt Offset(64, 0);
    const Value *Base = Pointer;
    while (const auto *GEP = dyn_cast<GEPOperator>(Base)) {
      if (!GEP->accumulateConstantOffset(getDataLayout(), Offset))
        break;
      Base = GEP->getPointerOperand();
    }
    if (isa<GlobalValue, BlockAddress>(Base)) {
      const MCExpr *Symbol = lowerConstant(cast<Constant>(Base));
      return Offset.isZero()
                 ? Symbol
                 : MCBinaryExpr::createAdd(
                       Symbol, number(Offset.getSExtValue()), OutContext);
    }
    if (Operator::getOpcode(Base) == Instruction::IntToPtr)
      Base = cast<User>(Base)->getOperand(0);
    if (const auto *Integer = dyn_cast<ConstantInt>(Base))
      Offset += Integer->getValue().zextOrTrunc(64);
    else if (!isa<ConstantData>(Base))
      OutContext.reportError(
          SMLoc(), "a pointer in static data must be an object's address plus "
                   "a constant, or a constant integer");
    return number(Offset.getSExtValue());
  }
};

} // namespace

void Morello::registerAsmPrinter(Target &T) {
  RegisterAsmPrinter<MorelloAsmPrinter> Registration(T);
}
