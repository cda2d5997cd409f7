// SPDX-License-Identifier: BSD-2-Clause
// The generic combines that are safe for capabilities. Left out are those that
// turn pointers into integers or back, those that reassociate an address, which
// can take it so far out of bounds that it loses its tag, and those that make
// an access narrower than its source's.

include "llvm/Target/GlobalISel/Combine.td"

def MorelloCombiner : GICombiner<"MorelloCombinerImpl", [
  copy_prop, mul_to_shl, ptr_add_immed_chain, extending_loads, not_cmp_fold,
  right_identity_zero, right_identity_one_int, binop_left_to_zero,
  binop_right_to_zero, constant_fold_binop, commute_int_constant_to_rhs,
  select_constant_cmp, select_same_val, redundant_and, redundant_sext_inreg,
  overlapping_and, zext_trunc_fold, anyext_trunc_fold,
  shl_ashr_to_sext_inreg, funnel_shift_to_rotate, unmerge_merge, merge_unmerge,
  load_or_combine
]>;
