// SPDX-License-Identifier: BSD-2-Clause
// Instructions that make and inspect capabilities.

// One of the instructions below, before its operands have register classes.
def G_CAPABILITY_OP : GenericInstruction {
  let Namespace = "Morello";
  let OutOperandList = (outs type0:$d);
  let InOperandList = (ins untyped_imm_0:$opcode, variable_ops);
  let hasSideEffects = false;
}

foreach name = ["gcbase", "gcflgs", "gclen", "gcoff", "gcperm", "gcseal",
                "gctag", "gctype", "cfhi"] in
  def !toupper(name) : Inst<(outs GPR64:$d), (ins Cap:$n), name#"\t$d, $n">;

foreach name = ["scvalue", "scbnds", "scbndse", "scflgs", "scoff", "clrperm",
                "cthi"] in
  def !toupper(name)
      : Inst<(outs Cap:$d), (ins Cap:$n, GPR64:$m), name#"\t$d, $n, $m">;

foreach name = ["build", "cpytype", "seal", "unseal"] in
  def !toupper(name)
      : Inst<(outs Cap:$d), (ins Cap:$n, Cap:$m), name#"\t$d, $n, $m">;

foreach name = ["rrlen", "rrmask"] in
  def !toupper(name) : Inst<(outs GPR64:$d), (ins GPR64:$n), name#"\t$d, $n">;

let Defs = [NZCV] in {
  def CSEAL : Inst<(outs Cap:$d), (ins Cap:$n, Cap:$m), "cseal\t$d, $n, $m">;
  def CHKEQ : Inst<(outs), (ins Cap:$n, Cap:$m), "chkeq\t$n, $m">;
  def CHKSS : Inst<(outs), (ins Cap:$n, Cap:$m), "chkss\t$n, $m">;
}

def length : Printed<i64, "Length">;
def SCBNDSi : Inst<(outs Cap:$d), (ins Cap:$n, length:$i), "scbnds\t$d, $n, $i">;
def CLRTAG : Inst<(outs Cap:$d), (ins Cap:$n), "clrtag\t$d, $n">;
def SEALRB : Inst<(outs Cap:$d), (ins Cap:$n), "seal\t$d, $n, rb">;

let Uses = [NZCV] in
def CSELC : Inst<(outs Cap:$d), (ins Capz:$n, Capz:$m, condition:$cc),
                 "csel\t$d, $n, $m, $cc">;

let isReMaterializable = true, isAsCheapAsAMove = true in
def ADDCri : Inst<(outs Capsp:$d), (ins Capsp:$n, arith64:$i),
                  "${i:add}\t$d, $n, $i">;
def ADDCrx : Inst<(outs Capsp:$d), (ins Capsp:$n, GPR64z:$m, extension:$e),
                  "add\t$d, $n, $m${e:add}">;
def ADDCrw : Inst<(outs Capsp:$d), (ins Capsp:$n, GPR32z:$m, extension:$e),
                  "add\t$d, $n, $m${e:add}">;

// Never a copy: that could be merged with the capability that the integer came
// from, which would give the integer its tag back.
def INTTOCAP : Inst<(outs Cap:$d), (ins GPR64z:$n), "mov\t${d:x}, $n">;
let isReMaterializable = true, isAsCheapAsAMove = true in
def MOVCi : Inst<(outs Cap:$d), (ins number:$value), "mov\t${d:x}, #$value">;

let hasSideEffects = true in {
  def GETDDC : Inst<(outs Cap:$d), (ins), "mrs\t$d, ddc">;
  def GETPCC : Inst<(outs Cap:$d), (ins), "adr\t$d, #0">;
}
def GETTP : Inst<(outs Cap:$d), (ins), "mrs\t$d, ctpidr_el0">;

// Capabilities that can be made again instead of being spilled.
let isReMaterializable = true in {
  // Bit 0 keeps the processor in C64 after a branch.
  def LABEL : Inst<(outs Cap:$d), (ins label:$block), "adr\t$d, $block+1">;
  def LOCAL : Pseudo<(outs Cap:$d), (ins Capsp:$slot, number:$offset, length:$i)>;
  let Size = 8 in {
    def GLOBAL : Inst<(outs Cap:$d), (ins label:$s),
                      "adrp\t$d, :got:$s\n\tldr\t$d, [$d, :got_lo12:$s]">;
    def TLSENTRY
        : Inst<(outs Cap:$d), (ins label:$s),
               "adrp\t$d, :gottprel:$s\n\tadd\t$d, $d, :gottprel_lo12:$s">;
  }
}
