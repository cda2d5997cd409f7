/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Morello's TCG helpers. Those without flags may write any register.
 */

/* fault.c */
DEF_HELPER_3(morello_check_failed, noreturn, env, i64, i32)
DEF_HELPER_2(morello_check_again, noreturn, env, i32)
DEF_HELPER_2(morello_system_trap, noreturn, env, i32)

/* register_helper.c */
DEF_HELPER_FLAGS_2(morello_gcbase, TCG_CALL_NO_WG, i64, env, i32)
DEF_HELPER_FLAGS_2(morello_gclen, TCG_CALL_NO_WG, i64, env, i32)
DEF_HELPER_FLAGS_2(morello_gclim, TCG_CALL_NO_WG, i64, env, i32)
DEF_HELPER_FLAGS_2(morello_gcoff, TCG_CALL_NO_WG, i64, env, i32)
DEF_HELPER_FLAGS_1(morello_rrlen, TCG_CALL_NO_RWG_SE, i64, i64)
DEF_HELPER_FLAGS_1(morello_rrmask, TCG_CALL_NO_RWG_SE, i64, i64)
DEF_HELPER_4(morello_add, void, env, i32, i32, i64)
DEF_HELPER_3(morello_adrdp, void, env, i32, i64)
DEF_HELPER_4(morello_scvalue, void, env, i32, i32, i64)
DEF_HELPER_4(morello_scoff, void, env, i32, i32, i64)
DEF_HELPER_4(morello_scbnds, void, env, i32, i32, i64)
DEF_HELPER_4(morello_scbndse, void, env, i32, i32, i64)
DEF_HELPER_4(morello_scflgs, void, env, i32, i32, i64)
DEF_HELPER_4(morello_sctag, void, env, i32, i32, i64)
DEF_HELPER_4(morello_clrperm, void, env, i32, i32, i64)
DEF_HELPER_4(morello_cthi, void, env, i32, i32, i64)
DEF_HELPER_4(morello_seal_form, void, env, i32, i32, i64)
DEF_HELPER_4(morello_cvt, void, env, i32, i32, i64)
DEF_HELPER_4(morello_cvtz, void, env, i32, i32, i64)
DEF_HELPER_4(morello_cpytype, void, env, i32, i32, i32)
DEF_HELPER_4(morello_seal, void, env, i32, i32, i32)
DEF_HELPER_4(morello_cseal, void, env, i32, i32, i32)
DEF_HELPER_4(morello_unseal, void, env, i32, i32, i32)
DEF_HELPER_4(morello_build, void, env, i32, i32, i32)
DEF_HELPER_4(morello_chkssu, void, env, i32, i32, i32)
DEF_HELPER_3(morello_chkeq, void, env, i32, i32)
DEF_HELPER_3(morello_mrs, void, env, i32, i32)
DEF_HELPER_3(morello_msr, void, env, i32, i32)
DEF_HELPER_2(morello_chksld, void, env, i32)
DEF_HELPER_2(morello_chktgd, void, env, i32)
DEF_HELPER_3(morello_to_pointer, i64, env, i32, i32)
DEF_HELPER_1(morello_sysreg_changed, void, env)

/* ldst_fastpath.c */
DEF_HELPER_3(morello_load, void, env, i64, i32)
DEF_HELPER_3(morello_load_pair, void, env, i64, i32)
DEF_HELPER_FLAGS_3(morello_store, TCG_CALL_NO_WG, void, env, i64, i32)
DEF_HELPER_FLAGS_3(morello_store_pair, TCG_CALL_NO_WG, void, env, i64, i32)

/* memory_helper.c */
DEF_HELPER_3(morello_load_exclusive, void, env, i64, i32)
DEF_HELPER_3(morello_cas, void, env, i64, i32)
DEF_HELPER_3(morello_swp, void, env, i64, i32)
DEF_HELPER_FLAGS_3(morello_probe_store, TCG_CALL_NO_WG, void, env, i64, i32)
DEF_HELPER_FLAGS_3(morello_probe_atomic, TCG_CALL_NO_WG, void, env, i64, i32)
DEF_HELPER_3(morello_store_exclusive, i64, env, i64, i32)
DEF_HELPER_FLAGS_3(morello_ldct, TCG_CALL_NO_WG, i64, env, i64, i32)
DEF_HELPER_FLAGS_4(morello_stct, TCG_CALL_NO_WG, void, env, i64, i32, i64)

/* branch_helper.c */
DEF_HELPER_3(morello_branch, void, env, i32, i32)
DEF_HELPER_4(morello_branch_sealed_pair, void, env, i32, i32, i32)
DEF_HELPER_4(morello_load_pair_branch, void, env, i32, i32, i32)
DEF_HELPER_4(morello_load_branch, void, env, i32, i64, i32)
DEF_HELPER_1(morello_switch_isa, void, env)
DEF_HELPER_1(morello_link, void, env)
DEF_HELPER_2(morello_branch_offset, void, env, i64)
DEF_HELPER_2(morello_branch_relative, void, env, i64)
