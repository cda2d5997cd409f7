// SPDX-License-Identifier: BSD-2-Clause
// Branches, calls and traps. A conditional branch has its condition first and
// its target last.

let isBranch = true, isTerminator = true in {
  let Uses = [NZCV] in
  def Bcc : Inst<(outs), (ins condition:$cc, label:$to), "b.$cc\t$to">;
  foreach w = [Word, Doubleword] in {
    def CB#w.Letter : Inst<(outs), (ins condition:$cc, w.Reg:$n, label:$to),
                           "cb${cc:zero}\t$n, $to">;
    def TB#w.Letter
        : Inst<(outs), (ins condition:$cc, w.Reg:$n, number:$bit, label:$to),
               "tb${cc:zero}\t$n, #$bit, $to">;
  }

  let isBarrier = true in {
    def JUMP : Inst<(outs), (ins label:$to), "b\t$to">;
    let isIndirectBranch = true in {
      def BR : Inst<(outs), (ins Cap:$to), "br\t$to">;
      // The table follows, so that it is within the bounds of PCC.
      let Defs = [C16, C17], isNotDuplicable = true, Size = 16 in
      def JUMPTABLE
          : Inst<(outs), (ins GPR64Index:$index, label:$table),
                 "adr\tc17, $table\n\tldrsw\tx16, [c17, $index, lsl #2]\n\t"#
                 "add\tc17, c17, x16\n\tbr\tc17">;
    }
  }
}

let isCall = true, Defs = [C30], Uses = [CSP] in {
  def BL : Inst<(outs), (ins label:$to), "bl\t$to">;
  def BLR : Inst<(outs), (ins Cap:$to), "blr\t$to">;
}

let isReturn = true, isTerminator = true, isBarrier = true in {
  def RET : Inst<(outs), (ins), "ret">;
  let isCall = true, Uses = [CSP] in {
    def TAILB : Inst<(outs), (ins label:$to), "b\t$to">;
    def TAILBR : Inst<(outs), (ins CapTailCall:$to), "br\t$to">;
  }
}

let hasSideEffects = true in {
  let isTrap = true in
  def BRK : Inst<(outs), (ins number:$code), "brk\t#$code">;
  let Defs = [CSP], Uses = [CSP], Size = 0 in {
    def ADJCALLSTACKDOWN : Pseudo<(outs), (ins number:$size, number:$unused)>;
    def ADJCALLSTACKUP : Pseudo<(outs), (ins number:$size, number:$unused)>;
  }
}
