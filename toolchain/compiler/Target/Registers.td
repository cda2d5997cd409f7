// SPDX-License-Identifier: BSD-2-Clause
// W is the low half of X, and X is the address of C. A write to either clears
// the rest of C and its tag.

let Namespace = "Morello" in {
  def sub_32 : SubRegIndex<32>;
  def sub_64 : SubRegIndex<64>;
  def ssub : SubRegIndex<32>;
  def dsub : SubRegIndex<64>;
}

class Reg<string name> : Register<name> { let Namespace = "Morello"; }

// Every size of a register has the DWARF number of the smallest.
class SuperReg<string name, Register sub, SubRegIndex index>
    : Reg<name>,
      DwarfRegAlias<!if(!empty(sub.SubRegs), sub, !head(sub.SubRegs))> {
  let SubRegs = [sub];
  let SubRegIndices = [index];
}

foreach n = 0...30 in {
  def W#n : Reg<"w"#n>, DwarfRegNum<[n]>;
  def X#n : SuperReg<"x"#n, !cast<Register>("W"#n), sub_32>;
  def C#n : SuperReg<"c"#n, !cast<Register>("X"#n), sub_64>;
}

def WSP : Reg<"wsp">, DwarfRegNum<[31]>;
def SP : SuperReg<"sp", WSP, sub_32>;
def CSP : SuperReg<"csp", SP, sub_64>;

let isConstant = true in {
  def WZR : Reg<"wzr">, DwarfRegNum<[-1]>;
  def XZR : SuperReg<"xzr", WZR, sub_32>;
  def CZR : SuperReg<"czr", XZR, sub_64>;
}

foreach n = 0...31 in {
  def S#n : Reg<"s"#n>, DwarfRegNum<[!add(n, 64)]>;
  def D#n : SuperReg<"d"#n, !cast<Register>("S"#n), ssub>;
  def Q#n : SuperReg<"q"#n, !cast<Register>("D"#n), dsub>;
}

def NZCV : Reg<"nzcv">;

class RegClass<ValueType type, dag members>
    : RegisterClass<"Morello", [type], type.Size, members>;

// Temporaries come first, so that arguments are left where they arrive.
class General<ValueType type, string name>
    : RegClass<type, (rotl (sequence name, 0, 30), 8)>;

// Number 31 is the zero register in some operands and the stack pointer in
// others. The plain classes have neither.
def GPR32 : General<i32, "W%u">;
def GPR64 : General<i64, "X%u">;
def Cap : General<i128, "C%u">;
def GPR32z : RegClass<i32, (add GPR32, WZR)>;
def GPR64z : RegClass<i64, (add GPR64, XZR)>;
def Capz : RegClass<i128, (add Cap, CZR)>;
def GPR32sp : RegClass<i32, (add GPR32, WSP)>;
def GPR64sp : RegClass<i64, (add GPR64, SP)>;
def Capsp : RegClass<i128, (add Cap, CSP)>;

// The epilogue before a tail call leaves these alone.
def CapTailCall : RegClass<i128, (sequence "C%u", 0, 18)>;
// A jump through a table writes C17 before it reads its index.
def GPR64Index : RegClass<i64, (sub GPR64, X17)>;

def FPR32 : RegClass<f32, (sequence "S%u", 0, 31)>;
def FPR64 : RegClass<f64, (sequence "D%u", 0, 31)>;
def FPR128 : RegClass<f128, (sequence "Q%u", 0, 31)>;

def Flags : RegClass<i32, (add NZCV)> {
  let CopyCost = -1;
  let isAllocatable = false;
}

def GPRBank : RegisterBank<"GPR", [Capz, Capsp, GPR64z, GPR64sp, GPR32z, GPR32sp]>;
def FPRBank : RegisterBank<"FPR", [FPR128, FPR64, FPR32]>;

// In the order in which they are stored, from the frame record upwards.
def CSR : CalleeSavedRegs<(add C29, C30, (sequence "C%u", 19, 28),
                               (sequence "D%u", 8, 15))>;
