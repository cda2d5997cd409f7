// SPDX-License-Identifier: BSD-2-Clause
// Loads, stores and atomic operations. Every base is a capability.

class Form<string access, string form> {
  string Access = access;
  string AddressForm = form;
}

// From the form with an offset to each of the others.
def getAddressForm : InstrMapping {
  let FilterClass = "Form";
  let RowFields = ["Access"];
  let ColFields = ["AddressForm"];
  let KeyCol = ["Offset"];
  let ValueCols = [["IndexX"], ["IndexW"], ["Pre"], ["Post"], ["Pair"],
                   ["PairPre"], ["PairPost"]];
}

foreach size = [1, 2, 4, 8, 16] in
  def offset#size : Printed<i64, "Offset<"#size#">">;

// An instruction that writes the registers `data` if it loads, and reads them
// if it stores.
class Transfer<bit load, int size, dag data, dag address, string syntax,
               dag results = (outs)>
    : Inst<!if(load, !con(results, !setdagop(data, outs)), results),
           !if(load, address, !con(data, address)), syntax> {
  let mayLoad = load;
  let mayStore = !not(load);
  let AccessSize = size;
}

class Writeback<bit load, int size, dag data, string syntax>
    : Transfer<load, size, data, (ins Capsp:$n, number:$i), syntax,
               (outs Capsp:$new)> {
  let Constraints = "$n = $new,@earlyclobber $new";
}

multiclass Access<bit load, RegisterClass r, int size, string suffix,
                  bit pairs = true> {
  defvar stem = !if(load, "ld", "st");
  defvar one = stem#"r"#suffix#"\t$t, ";
  defvar t = (ins r:$t);
  def "" : Transfer<load, size, t,
                    (ins Capsp:$n, !cast<Operand>("offset"#size):$i),
                    stem#"${i:unscaled}r"#suffix#"\t$t, [$n$i]">,
           Form<NAME, "Offset">;
  def rx : Transfer<load, size, t, (ins Capsp:$n, GPR64z:$m, extension:$e),
                    one#"[$n, $m$e]">, Form<NAME, "IndexX">;
  def rw : Transfer<load, size, t, (ins Capsp:$n, GPR32z:$m, extension:$e),
                    one#"[$n, $m$e]">, Form<NAME, "IndexW">;
  def pre : Writeback<load, size, t, one#"[$n, #$i]!">, Form<NAME, "Pre">;
  def post : Writeback<load, size, t, one#"[$n], #$i">, Form<NAME, "Post">;

  if pairs then {
    defvar two = stem#"p"#suffix#"\t$t, $u, ";
    defvar tu = (ins r:$t, r:$u);
    def pair : Transfer<load, size, tu, (ins Capsp:$n, offset1:$i), two#"[$n$i]">,
               Form<NAME, "Pair">;
    def pairpre : Writeback<load, size, tu, two#"[$n, #$i]!">,
                  Form<NAME, "PairPre">;
    def pairpost : Writeback<load, size, tu, two#"[$n], #$i">,
                   Form<NAME, "PairPost">;
  }
}

foreach load = [true, false] in {
  defvar op = !if(load, "LDR", "STR");
  defm op#B : Access<load, GPR32z, 1, "b", false>;
  defm op#H : Access<load, GPR32z, 2, "h", false>;
  defm op#W : Access<load, GPR32z, 4, "">;
  defm op#X : Access<load, GPR64z, 8, "">;
  defm op#C : Access<load, Capz, 16, "">;
  defm op#S : Access<load, FPR32, 4, "">;
  defm op#D : Access<load, FPR64, 8, "">;
  defm op#Q : Access<load, FPR128, 16, "">;
}

foreach w = [Word, Doubleword] in {
  defm LDRSB#w.Letter : Access<true, w.Reg, 1, "sb", false>;
  defm LDRSH#w.Letter : Access<true, w.Reg, 2, "sh", false>;
}
defm LDRSW : Access<true, GPR64z, 4, "sw">;

def operation : Printed<i32, "AtomicOperation">;

multiclass Atomic<RegisterClass r, string suffix> {
  let mayLoad = true in
  def LDAR#NAME : Inst<(outs r:$t), (ins Capsp:$n), "ldar"#suffix#"\t$t, [$n]">;
  let mayStore = true in
  def STLR#NAME : Inst<(outs), (ins r:$t, Capsp:$n), "stlr"#suffix#"\t$t, [$n]">;
  let mayLoad = true, mayStore = true in {
    def RMW#NAME
        : Inst<(outs r:$old), (ins r:$t, Capsp:$n, operation:$op, ordering:$o),
               "$op${o}"#suffix#"\t$t, $old, [$n]">;
    let Constraints = "$old = $expected" in
    def CAS#NAME
        : Inst<(outs r:$old), (ins r:$expected, r:$t, Capsp:$n, ordering:$o),
               "cas${o}"#suffix#"\t$old, $t, [$n]">;
  }
}

defm B : Atomic<GPR32, "b">;
defm H : Atomic<GPR32, "h">;
defm W : Atomic<GPR32, "">;
defm X : Atomic<GPR64, "">;
defm C : Atomic<Cap, "">;

let hasSideEffects = true, mayLoad = true, mayStore = true in {
  def FENCE : Inst<(outs), (ins), "dmb\tish">;
  def FENCELOADS : Inst<(outs), (ins), "dmb\tishld">;
}
