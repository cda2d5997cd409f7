// SPDX-License-Identifier: BSD-2-Clause
// What all instructions share, and their operands. In a syntax, ${operand:name}
// is printed as InstPrinter.cpp has it under that name.

class Inst<dag outs, dag ins, string syntax, list<dag> pattern = []>
    : Instruction {
  let Namespace = "Morello";
  let OutOperandList = outs;
  let InOperandList = ins;
  let AsmString = syntax;
  let Pattern = pattern;
  let Size = 4;
  let hasSideEffects = false;
  let mayLoad = false;
  let mayStore = false;

  // The bytes that a load or store moves for each register.
  bits<5> AccessSize = 0;
  let TSFlags{4...0} = AccessSize;
}

// Is replaced before it would be printed.
class Pseudo<dag outs, dag ins, list<dag> pattern = []>
    : Inst<outs, ins, "", pattern> {
  let isPseudo = true;
}

class Printed<ValueType type, string method> : Operand<type> {
  let PrintMethod = "print"#method;
}

def label : Operand<OtherVT>;
def number : Operand<i64>;
def condition : Printed<i32, "Condition">;
def extension : Printed<i32, "Extension">;
def ordering : Printed<i32, "Ordering">;
def fpimm8 : Printed<i64, "FPImmediate">;

// Twelve bits, perhaps shifted by twelve. The sign chooses the mnemonic.
class ArithImm<ValueType type>
    : Printed<type, "ArithImmediate">,
      ImmLeaf<type, [{ return Morello::isArithImmediate(Imm); }]>;

class LogicalImm<ValueType type>
    : Printed<type, "Mask<"#type.Size#">">,
      ImmLeaf<type, "return Morello::isLogicalImmediate(Imm, "#type.Size#");">;

class ShiftImm<ValueType type>
    : Operand<type>, ImmLeaf<type, "return uint64_t(Imm) < "#type.Size#";">;

foreach type = [i32, i64] in {
  def arith#type.Size : ArithImm<type>;
  def logical#type.Size : LogicalImm<type>;
  def shift#type.Size : ShiftImm<type>;
}

// One of the two sizes of integer.
class Width<string letter, ValueType type> {
  string Letter = letter;
  ValueType Type = type;
  RegisterClass Plain = !cast<RegisterClass>("GPR"#type.Size);
  RegisterClass Reg = !cast<RegisterClass>("GPR"#type.Size#"z");
  Operand Arith = !cast<Operand>("arith"#type.Size);
  Operand Logical = !cast<Operand>("logical"#type.Size);
  Operand Shift = !cast<Operand>("shift"#type.Size);
}

def Word : Width<"W", i32>;
def Doubleword : Width<"X", i64>;
