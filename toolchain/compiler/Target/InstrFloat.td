// SPDX-License-Identifier: BSD-2-Clause
// Floating point. A half is only converted, and lives in an S register.

class Precision<string letter, RegisterClass reg, string zero> {
  string Letter = letter;
  RegisterClass Reg = reg;
  string Zero = zero;
}

def Single : Precision<"S", FPR32, "wzr">;
def Double : Precision<"D", FPR64, "xzr">;

class Convert<RegisterClass to, RegisterClass from, string name, SDNode node>
    : Inst<(outs to:$d), (ins from:$n), name#"\t$d, $n",
           [(set to:$d, (node from:$n))]>;

class Fused<RegisterClass r, string name, dag value>
    : Inst<(outs r:$d), (ins r:$n, r:$m, r:$a), name#"\t$d, $n, $m, $a",
           [(set r:$d, value)]>;

foreach p = [Single, Double] in {
  defvar L = p.Letter;
  defvar r = p.Reg;

  foreach op = [["fneg", "fneg"], ["fabs", "fabs"], ["fsqrt", "fsqrt"],
                ["frintp", "fceil"], ["frintm", "ffloor"], ["frintz", "ftrunc"],
                ["frinta", "fround"], ["frintn", "froundeven"],
                ["frintx", "frint"], ["frinti", "fnearbyint"]] in
    def !toupper(op[0])#L : Convert<r, r, op[0], !cast<SDNode>(op[1])>;

  foreach op = [["fadd", "fadd"], ["fsub", "fsub"], ["fmul", "fmul"],
                ["fdiv", "fdiv"], ["fminnm", "fminnum"], ["fmaxnm", "fmaxnum"],
                ["fmin", "fminimum"], ["fmax", "fmaximum"]] in
    def !toupper(op[0])#L
        : Inst<(outs r:$d), (ins r:$n, r:$m), op[0]#"\t$d, $n, $m",
               [(set r:$d, (!cast<SDNode>(op[1]) r:$n, r:$m))]>;

  def FMADD#L : Fused<r, "fmadd", (fma r:$n, r:$m, r:$a)>;
  def FMSUB#L : Fused<r, "fmsub", (fma (fneg r:$n), r:$m, r:$a)>;
  def FNMSUB#L : Fused<r, "fnmsub", (fma r:$n, r:$m, (fneg r:$a))>;

  foreach w = [Word, Doubleword] in {
    def FCVTZS#w.Letter#L : Convert<w.Reg, r, "fcvtzs", fp_to_sint>;
    def FCVTZU#w.Letter#L : Convert<w.Reg, r, "fcvtzu", fp_to_uint>;
    def SCVTF#L#w.Letter : Convert<r, w.Reg, "scvtf", sint_to_fp>;
    def UCVTF#L#w.Letter : Convert<r, w.Reg, "ucvtf", uint_to_fp>;
  }

  def FCVT#L#H : Inst<(outs r:$d), (ins FPR32:$n), "fcvt\t$d, ${n:h}">;
  def FCVTH#L : Inst<(outs FPR32:$d), (ins r:$n), "fcvt\t${d:h}, $n">;

  let isReMaterializable = true, isAsCheapAsAMove = true in {
    def FMOV#L#i : Inst<(outs r:$d), (ins fpimm8:$bits), "fmov\t$d, $bits">;
    def FMOV#L#zero : Inst<(outs r:$d), (ins), "fmov\t$d, "#p.Zero>;
  }

  let Defs = [NZCV] in {
    def FCMP#L : Inst<(outs), (ins r:$n, r:$m), "fcmp\t$n, $m">;
    def FCMP#L#zero : Inst<(outs), (ins r:$n), "fcmp\t$n, #0.0">;
  }
  let Uses = [NZCV] in
  def FCSEL#L : Inst<(outs r:$d), (ins r:$n, r:$m, condition:$cc),
                     "fcsel\t$d, $n, $m, $cc">;
}

def FCVTDS : Convert<FPR64, FPR32, "fcvt", fpextend>;
def FCVTSD : Convert<FPR32, FPR64, "fcvt", fpround>;

// A long double is a pair of X registers, and is in a Q register for a call.
let Size = 8 in
def JOINQ : Inst<(outs FPR128:$d), (ins GPR64z:$low, GPR64z:$high),
                 "fmov\t${d:d}, $low\n\tfmov\t${d:v}.d[1], $high">;
def LOWQ : Inst<(outs GPR64z:$d), (ins FPR128:$n), "fmov\t$d, ${n:d}">;
def HIGHQ : Inst<(outs GPR64z:$d), (ins FPR128:$n), "fmov\t$d, ${n:v}.d[1]">;
