// SPDX-License-Identifier: BSD-2-Clause

#include "Assembler/Capabilities.h"
#include "Support/CapRelocs.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCValue.h"
#include "llvm/Support/Casting.h"

using namespace llvm;
using namespace morello;

namespace {

/// A record of __cap_relocs, less its location.
struct Request {
  unsigned Kind;
  const MCExpr *Base = nullptr;
  int64_t Offset = 0;
  const MCExpr *Length = nullptr;
};

/// Whether the linker decides what the symbol means.
bool isGlobal(const MCSymbolELF &Symbol) {
  return Symbol.getBinding() != ELF::STB_LOCAL || Symbol.isCommon() ||
         Symbol.isUndefined(/*SetUsed=*/false);
}

/// The symbol that .weakref has made \p Symbol stand for, or else itself.
const MCSymbolELF &followWeakRef(const MCSymbolELF &Symbol) {
  if (Symbol.isVariable())
    if (auto *Ref = dyn_cast<MCSymbolRefExpr>(Symbol.getVariableValue()))
      if (Ref->getKind() == MCSymbolRefExpr::VK_WEAKREF)
        return cast<MCSymbolELF>(Ref->getSymbol());
  return Symbol;
}

Expected<Request> describe(MCContext &Ctx, const MCExpr *Target,
                           bool IsThreadLocal) {
  MCValue Value;
  if (!Target->evaluateAsRelocatable(Value, nullptr, nullptr))
    return createStringError("expected a symbol and an offset, or an integer");
  if (!Value.getSymA() || Value.getSymB())
    return Request{CapReloc::WantInteger, Target};

  const auto &Written = cast<MCSymbolELF>(Value.getSymA()->getSymbol());
  const MCSymbolELF &Symbol = followWeakRef(Written);
  Request R{IsThreadLocal ? CapReloc::WantThreadLocal : CapReloc::WantObject,
            MCSymbolRefExpr::create(&Written, Ctx), Value.getConstant()};
  if (isGlobal(Symbol)) {
    R.Kind |= CapReloc::ByName;
    R.Length = MCConstantExpr::create(CapReloc::hash(Symbol.getName()), Ctx);
    return R;
  }
  if (Symbol.isVariable() && !Symbol.getSize()) {
    auto *Offset = MCConstantExpr::create(R.Offset, Ctx);
    auto *Sum = MCBinaryExpr::createAdd(Symbol.getVariableValue(), Offset, Ctx);
    return describe(Ctx, Sum, IsThreadLocal);
  }

  unsigned Flags = cast<MCSectionELF>(Symbol.getSection()).getFlags();
  if (bool(Flags & ELF::SHF_TLS) != IsThreadLocal)
    return createStringError("'" + Symbol.getName() + "' is " +
                             (IsThreadLocal ? "not " : "") + "thread-local");
  if (Flags & ELF::SHF_EXECINSTR && Symbol.getType() != ELF::STT_OBJECT)
    R.Kind = Symbol.getType() == ELF::STT_FUNC ? CapReloc::WantFunction
                                               : CapReloc::WantLabel;
  else if (!(R.Length = Symbol.getSize()))
    return createStringError("'" + Symbol.getName() +
                             "' has no bounds: give it a .size");
  return R;
}

} // namespace

Capabilities::Section &Capabilities::getCurrentSection() {
  MCSection *Current = Parser.getStreamer().getCurrentSectionOnly();
  return Sections[cast<MCSectionELF>(Current)];
}

void Capabilities::addSlot(const MCExpr *Target, SMLoc Loc) {
  MCSymbol *Label = Parser.getContext().createTempSymbol();
  Parser.getStreamer().emitLabel(Label);
  getCurrentSection().Slots.push_back({Label, Target, Loc});
}

void Capabilities::notePage(SMLoc Loc) { addSlot(nullptr, Loc); }

bool Capabilities::parseCapability() {
  MCStreamer &Out = Parser.getStreamer();
  SMLoc Loc = Parser.getTok().getLoc();
  const MCExpr *Target;
  if (Parser.parseExpression(Target))
    return true;
  int64_t Integer = 0;
  if (!Target->evaluateAsAbsolute(Integer)) {
    auto &Holder = cast<MCSectionELF>(*Out.getCurrentSectionOnly());
    if (!(Holder.getFlags() & ELF::SHF_WRITE) || Holder.isVirtualSection())
      return Parser.Error(Loc, "'" + Holder.getName() +
                                   "' cannot hold a capability, which is made "
                                   "at start-up: use .data or .data.rel.ro");
    Holder.ensureMinAlignment(Align(CapabilitySize));
    addSlot(Target, Loc);
    Integer = 0;
  }
  Out.emitInt64(Integer);
  Out.emitInt64(0);
  return false;
}

const MCExpr *Capabilities::getTableEntry(const Operand &Op, bool IsPage) {
  MCValue Value;
  if (!Op.Expr->evaluateAsRelocatable(Value, nullptr, nullptr) ||
      Value.getSymB()) {
    Parser.Error(Op.Loc, "expected a symbol and an offset");
    return nullptr;
  }
  bool IsThreadLocal = Op.Modifier.starts_with_insensitive("gottprel");
  if (IsThreadLocal && (!Value.getSymA() || Value.getConstant())) {
    Parser.Error(Op.Loc, "expected a thread-local symbol, without an offset");
    return nullptr;
  }
  const MCSymbol *Symbol =
      Value.getSymA() ? &Value.getSymA()->getSymbol() : nullptr;
  Slot &Entry =
      getCurrentSection().Table[{Symbol, Value.getConstant(), IsThreadLocal}];
  if (!Entry.Label)
    Entry = {Parser.getContext().createTempSymbol(), Op.Expr, Op.Loc,
             IsThreadLocal};
  Entry.HasPage |= IsPage;
  return MCSymbolRefExpr::create(Entry.Label, Parser.getContext());
}

MCSectionELF *Capabilities::createCompanion(const MCSectionELF &Owner,
                                            StringRef Name, unsigned Flags,
                                            const MCSymbol *LinkedTo) {
  Flags |= ELF::SHF_ALLOC | (Owner.getFlags() & ELF::SHF_GROUP);
  return Parser.getContext().getELFSection(
      Name, ELF::SHT_PROGBITS, Flags, 0, Owner.getGroup(), Owner.isComdat(),
      NumCompanions++, cast_or_null<MCSymbolELF>(LinkedTo));
}

MCSectionELF *Capabilities::emitTable(const MCSectionELF &User, Section &S) {
  MCStreamer &Out = Parser.getStreamer();
  MCSectionELF *Table = createCompanion(User, ".captable", ELF::SHF_WRITE);
  Out.switchSection(Table);
  Table->setAlignment(Align(CapabilitySize));
  for (const Slot &Entry : make_second_range(S.Table)) {
    if (!Entry.HasPage)
      Parser.Error(Entry.Loc, "no adrp in this section names the same entry");
    Out.emitLabel(Entry.Label);
    Out.emitZeros(CapabilitySize);
  }
  return Table;
}

void Capabilities::startRequests(MCSectionELF &Holder) {
  MCSectionELF *Requests = createCompanion(
      Holder, "__cap_relocs", ELF::SHF_LINK_ORDER, Holder.getBeginSymbol());
  Parser.getStreamer().switchSection(Requests);
  Requests->setAlignment(Align(8));
}

void Capabilities::emitRequest(const Slot &S, const MCSectionELF &Holder) {
  MCStreamer &Out = Parser.getStreamer();
  Expected<Request> R = Request{CapReloc::WantPage};
  if (S.Target)
    R = describe(Out.getContext(), S.Target, S.IsThreadLocal);
  if (!R) {
    Parser.Error(S.Loc, toString(R.takeError()));
    return;
  }
  auto emitWord = [&](const MCExpr *Value) {
    Value ? Out.emitValue(Value, 8, S.Loc) : Out.emitInt64(0);
  };
  Out.emitSymbolValue(S.Label, 8);
  emitWord(R->Base);
  Out.emitInt64(R->Offset);
  emitWord(R->Length);
  bool InImage = Holder.getFlags() & ELF::SHF_TLS;
  Out.emitInt64(R->Kind | (InImage ? CapReloc::InThreadLocal : 0));
}

/// LLVM would give "alias = object + 4" the size of the whole object, and so
/// bounds that reach past its end.
static void sizeAliases(MCContext &Ctx) {
  for (const auto &Entry : Ctx.getSymbols()) {
    auto *Alias = cast_or_null<MCSymbolELF>(Entry.second.Symbol);
    if (!Alias || !Alias->isVariable() || Alias->getSize() || !isGlobal(*Alias))
      continue;
    const MCSymbolELF *Object = Alias;
    int64_t Offset = 0;
    while (Object->isVariable() && !Object->getSize()) {
      MCValue Value;
      if (!Object->getVariableValue()->evaluateAsRelocatable(Value, nullptr,
                                                             nullptr) ||
          !Value.getSymA() || Value.getSymB())
        break;
      Object = cast<MCSymbolELF>(&Value.getSymA()->getSymbol());
      Offset += Value.getConstant();
    }
    if (!Offset || !Object->getSize())
      continue;
    // What is left of the object, if the alias is inside it. True is -1 here.
    const MCExpr *Zero = MCConstantExpr::create(0, Ctx);
    auto *Left = MCBinaryExpr::createSub(
        Object->getSize(), MCConstantExpr::create(Offset, Ctx), Ctx);
    auto *Inside = Offset < 0 ? Zero : MCBinaryExpr::createGT(Left, Zero, Ctx);
    Alias->setSize(MCBinaryExpr::createAnd(Left, Inside, Ctx));
  }
}

/// A stock linker ignores e_flags, and would mix this object with hybrid code.
/// It fails on this symbol, in a section that ours discards.
static void refuseOtherLinkers(MCStreamer &Out) {
  MCContext &Ctx = Out.getContext();
  Out.switchSection(
      Ctx.getELFSection(".purecap", ELF::SHT_PROGBITS, ELF::SHF_GNU_RETAIN));
  Out.emitSymbolValue(
      Ctx.getOrCreateSymbol("__link_this_object_with_mabi_purecap"), 8);
}

void Capabilities::finish() {
  sizeAliases(Parser.getContext());
  Parser.getStreamer().pushSection();
  for (auto &[Holder, S] : Sections) {
    if (!S.Slots.empty()) {
      startRequests(*Holder);
      for (const Slot &Each : S.Slots)
        emitRequest(Each, *Holder);
    }
    if (!S.Table.empty()) {
      MCSectionELF *Table = emitTable(*Holder, S);
      startRequests(*Table);
      for (const Slot &Entry : make_second_range(S.Table))
        emitRequest(Entry, *Table);
    }
  }
  refuseOtherLinkers(Parser.getStreamer());
  Parser.getStreamer().popSection();
}
