// SPDX-License-Identifier: BSD-2-Clause
// Integer instructions. Those without a pattern are selected in C++.

class Unary<Width w, string name, SDPatternOperator node>
    : Inst<(outs w.Reg:$d), (ins w.Reg:$n), name#"\t$d, $n",
           [(set w.Reg:$d, (node w.Reg:$n))]>;

class Binary<Width w, string name, SDPatternOperator node = null_frag>
    : Inst<(outs w.Reg:$d), (ins w.Reg:$n, w.Reg:$m), name#"\t$d, $n, $m",
           [(set w.Reg:$d, (node w.Reg:$n, w.Reg:$m))]>;

// The second operand may be shifted on its way in.
multiclass Shifted<Width w, string name, SDPatternOperator node> {
  def rr : Binary<w, name, node>;
  foreach shift = [["lsl", "shl"], ["lsr", "srl"], ["asr", "sra"]] in
    def shift[0]
        : Inst<(outs w.Reg:$d), (ins w.Reg:$n, w.Reg:$m, w.Shift:$amount),
               name#"\t$d, $n, $m, "#shift[0]#" #$amount",
               [(set w.Reg:$d,
                     (node w.Reg:$n, (!cast<SDNode>(shift[1]) w.Reg:$m,
                                                             w.Shift:$amount)))]>;
}

multiclass Logical<Width w, string name, SDNode node>
    : Shifted<w, name, node> {
  def ri : Inst<(outs w.Plain:$d), (ins w.Reg:$n, w.Logical:$mask),
                name#"\t$d, $n, $mask",
                [(set w.Plain:$d, (node w.Reg:$n, w.Logical:$mask))]>;
}

multiclass Shift<Width w, string name, SDNode node> {
  def rr : Binary<w, name, node>;
  def ri : Inst<(outs w.Reg:$d), (ins w.Reg:$n, w.Shift:$amount),
                name#"\t$d, $n, #$amount",
                [(set w.Reg:$d, (node w.Reg:$n, w.Shift:$amount))]>;
}

class MultiplyAdd<Width w, string name, SDNode node>
    : Inst<(outs w.Reg:$d), (ins w.Reg:$n, w.Reg:$m, w.Reg:$a),
           name#"\t$d, $n, $m, $a",
           [(set w.Reg:$d, (node w.Reg:$a, (mul w.Reg:$n, w.Reg:$m)))]>;

class BitField<Width w, string name>
    : Inst<(outs w.Reg:$d), (ins w.Reg:$n, number:$lsb, number:$width),
           name#"\t$d, $n, #$lsb, #$width">;

class Select<Width w, string name>
    : Inst<(outs w.Reg:$d), (ins w.Reg:$n, w.Reg:$m, condition:$cc),
           name#"\t$d, $n, $m, $cc">;

class WithInverted<SDNode op>
    : PatFrag<(ops node:$n, node:$m), (op node:$n, (not node:$m))>;
def andnot : WithInverted<and>;
def ornot : WithInverted<or>;

foreach w = [Word, Doubleword] in {
  defvar L = w.Letter;

  let isReMaterializable = true, isAsCheapAsAMove = true, isMoveImm = true in
  def MOV#L#imm : Pseudo<(outs w.Plain:$d), (ins number:$value)>;
  def MOV#L#i : Inst<(outs w.Plain:$d), (ins number:$value), "mov\t$d, #$value">;
  let Constraints = "$d = $old" in
  def MOVK#L : Inst<(outs w.Plain:$d),
                    (ins w.Plain:$old, number:$value, number:$shift),
                    "movk\t$d, #$value, lsl #$shift">;

  defm ADD#L : Shifted<w, "add", add>;
  defm SUB#L : Shifted<w, "sub", sub>;
  def ADD#L#ri : Inst<(outs w.Plain:$d), (ins w.Plain:$n, w.Arith:$i),
                      "${i:add}\t$d, $n, $i",
                      [(set w.Plain:$d, (add w.Plain:$n, w.Arith:$i))]>;

  defm AND#L : Logical<w, "and", and>;
  defm ORR#L : Logical<w, "orr", or>;
  defm EOR#L : Logical<w, "eor", xor>;
  def BIC#L : Binary<w, "bic", andnot>;
  def ORN#L : Binary<w, "orn", ornot>;
  def MVN#L : Unary<w, "mvn", not>;

  defm LSL#L : Shift<w, "lsl", shl>;
  defm LSR#L : Shift<w, "lsr", srl>;
  defm ASR#L : Shift<w, "asr", sra>;
  defm ROR#L : Shift<w, "ror", rotr>;

  def MUL#L : Binary<w, "mul", mul>;
  def MADD#L : MultiplyAdd<w, "madd", add>;
  def MSUB#L : MultiplyAdd<w, "msub", sub>;
  def SDIV#L : Binary<w, "sdiv", sdiv>;
  def UDIV#L : Binary<w, "udiv", udiv>;

  def CLZ#L : Unary<w, "clz", ctlz>;
  def RBIT#L : Unary<w, "rbit", bitreverse>;
  def REV#L : Unary<w, "rev", bswap>;
  def : Pat<(w.Type (cttz w.Reg:$n)),
            (!cast<Inst>("CLZ"#L) (!cast<Inst>("RBIT"#L) w.Reg:$n))>;

  foreach name = ["ubfx", "sbfx", "ubfiz", "sbfiz"] in
    def !toupper(name)#L : BitField<w, name>;

  let Defs = [NZCV], isCompare = true in {
    foreach name = ["cmp", "cmn", "tst"] in
      def !toupper(name)#L#rr
          : Inst<(outs), (ins w.Reg:$n, w.Reg:$m), name#"\t$n, $m">;
    def CMP#L#ri : Inst<(outs), (ins w.Plain:$n, w.Arith:$i), "${i:cmp}\t$n, $i">;
    def TST#L#ri : Inst<(outs), (ins w.Reg:$n, w.Logical:$mask), "tst\t$n, $mask">;
  }

  let Uses = [NZCV] in {
    foreach name = ["csel", "csinc", "csinv", "csneg"] in
      def !toupper(name)#L : Select<w, name>;
    def ADC#L : Binary<w, "adc">;
    def SBC#L : Binary<w, "sbc">;
    let Defs = [NZCV] in {
      def ADCS#L : Binary<w, "adcs">;
      def SBCS#L : Binary<w, "sbcs">;
    }
  }
}

def REV16 : Inst<(outs GPR32z:$d), (ins GPR32z:$n), "rev16\t$d, $n">;

let Uses = [NZCV] in
def CSET : Inst<(outs GPR32z:$d), (ins condition:$cc), "cset\t$d, $cc">;

// Clears the upper half of the X register, which a copy does not promise.
def UXTW : Inst<(outs GPR64z:$d), (ins GPR32z:$n), "mov\t${d:w}, $n">;

def SMULH : Binary<Doubleword, "smulh", mulhs>;
def UMULH : Binary<Doubleword, "umulh", mulhu>;

// Instructions that widen 32-bit operands.
foreach sign = [["s", "sext"], ["u", "zext"]] in {
  defvar s = sign[0];
  defvar ext = !cast<SDNode>(sign[1]);
  foreach node = [add, sub] in
    def !toupper(!cast<string>(node))#X#s#xtw
        : Inst<(outs GPR64:$d), (ins GPR64:$n, GPR32z:$m),
               node#"\t$d, $n, $m, "#s#"xtw",
               [(set GPR64:$d, (node GPR64:$n, (ext GPR32z:$m)))]>;
  def !toupper(s)#MULL
      : Inst<(outs GPR64z:$d), (ins GPR32z:$n, GPR32z:$m), s#"mull\t$d, $n, $m",
             [(set GPR64z:$d, (mul (ext GPR32z:$n), (ext GPR32z:$m)))]>;
}

let hasSideEffects = true in
def READCOUNTER : Inst<(outs GPR64:$d), (ins), "mrs\t$d, cntvct_el0">;

// A copy between registers of the same size, or of different kinds.
let isMoveReg = true in {
  def MOVW : Inst<(outs GPR32z:$d), (ins GPR32z:$n), "mov\t$d, $n">;
  def MOVX : Inst<(outs GPR64z:$d), (ins unknown:$n), "mov\t$d, $n">;
  def MOVC : Inst<(outs Capsp:$d), (ins unknown:$n), "mov\t$d, $n">;
  def MOVQ : Inst<(outs FPR128:$d), (ins FPR128:$n), "mov\t${d:v}.16b, ${n:v}.16b">;
}
def FMOV : Inst<(outs unknown:$d), (ins unknown:$n), "fmov\t$d, $n">;
