// SPDX-License-Identifier: BSD-2-Clause
/*
 * Reading and narrowing capabilities. `c` is a pointer, an intptr_t or a
 * uintptr_t, and a macro that changes it gives back the same type.
 */
#ifndef __CHERIINTRIN_H
#define __CHERIINTRIN_H

#define cheri_address_get(c) __builtin_cheri_address_get(c)
#define cheri_base_get(c) __builtin_cheri_base_get(c)
#define cheri_flags_get(c) __builtin_cheri_flags_get(c)
#define cheri_high_get(c) __builtin_cheri_copy_from_high(c)
#define cheri_length_get(c) __builtin_cheri_length_get(c)
#define cheri_offset_get(c) __builtin_cheri_offset_get(c)
#define cheri_perms_get(c) __builtin_cheri_perms_get(c)
#define cheri_tag_get(c) __builtin_cheri_tag_get(c)
#define cheri_type_get(c) __builtin_cheri_type_get(c)

#define cheri_address_set(c, address) __builtin_cheri_address_set(c, address)
#define cheri_bounds_set(c, length) __builtin_cheri_bounds_set(c, length)
#define cheri_bounds_set_exact(c, length)                                      \
  __builtin_cheri_bounds_set_exact(c, length)
#define cheri_flags_set(c, flags) __builtin_cheri_flags_set(c, flags)
#define cheri_high_set(c, bits) __builtin_cheri_copy_to_high(c, bits)
#define cheri_offset_set(c, offset) __builtin_cheri_offset_set(c, offset)
#define cheri_perms_and(c, perms) __builtin_cheri_perms_and(c, perms)
#define cheri_perms_clear(c, perms)                                            \
  __builtin_cheri_perms_and(c, ~(__SIZE_TYPE__)(perms))
#define cheri_tag_clear(c) __builtin_cheri_tag_clear(c)

#define cheri_is_valid(c) __builtin_cheri_tag_get(c)
#define cheri_is_invalid(c) (!__builtin_cheri_tag_get(c))
#define cheri_is_sealed(c) __builtin_cheri_sealed_get(c)
#define cheri_is_unsealed(c) (!__builtin_cheri_sealed_get(c))
#define cheri_is_sentry(c) (__builtin_cheri_type_get(c) == CHERI_OTYPE_SENTRY)
#define cheri_is_equal_exact(c, d) __builtin_cheri_equal_exact(c, d)
#define cheri_is_subset(c, part) __builtin_cheri_subset_test(c, part)

#define cheri_seal(c, key) __builtin_cheri_seal(c, key)
#define cheri_seal_conditionally(c, key)                                       \
  __builtin_cheri_conditional_seal(c, key)
#define cheri_unseal(c, key) __builtin_cheri_unseal(c, key)
#define cheri_sentry_create(c) __builtin_cheri_seal_entry(c)
#define cheri_type_copy(c, sealed) __builtin_cheri_cap_type_copy(c, sealed)
#define cheri_cap_build(c, bits) __builtin_cheri_cap_build(c, bits)

#define cheri_ddc_get() __builtin_cheri_global_data_get()
#define cheri_pcc_get() __builtin_cheri_program_counter_get()

#define cheri_representable_length(length)                                     \
  __builtin_cheri_round_representable_length(length)
#define cheri_representable_alignment_mask(length)                             \
  __builtin_cheri_representable_alignment_mask(length)

typedef long cheri_otype_t;
#define CHERI_OTYPE_UNSEALED 0L
#define CHERI_OTYPE_SENTRY 1L

typedef enum __attribute__((__flag_enum__)) {
  CHERI_PERM_GLOBAL = __CHERI_CAP_PERMISSION_GLOBAL__,
  CHERI_PERM_EXECUTE = __CHERI_CAP_PERMISSION_PERMIT_EXECUTE__,
  CHERI_PERM_LOAD = __CHERI_CAP_PERMISSION_PERMIT_LOAD__,
  CHERI_PERM_LOAD_CAP = __CHERI_CAP_PERMISSION_PERMIT_LOAD_CAPABILITY__,
  CHERI_PERM_STORE = __CHERI_CAP_PERMISSION_PERMIT_STORE__,
  CHERI_PERM_STORE_CAP = __CHERI_CAP_PERMISSION_PERMIT_STORE_CAPABILITY__,
  CHERI_PERM_STORE_LOCAL_CAP = __CHERI_CAP_PERMISSION_PERMIT_STORE_LOCAL__,
  CHERI_PERM_SEAL = __CHERI_CAP_PERMISSION_PERMIT_SEAL__,
  CHERI_PERM_UNSEAL = __CHERI_CAP_PERMISSION_PERMIT_UNSEAL__,
  CHERI_PERM_SYSTEM_REGS = __CHERI_CAP_PERMISSION_ACCESS_SYSTEM_REGISTERS__,
  ARM_CAP_PERMISSION_EXECUTIVE = __ARM_CAP_PERMISSION_EXECUTIVE__,
  ARM_CAP_PERMISSION_MUTABLE_LOAD = __ARM_CAP_PERMISSION_MUTABLE_LOAD__,
  ARM_CAP_PERMISSION_COMPARTMENT_ID = __ARM_CAP_PERMISSION_COMPARTMENT_ID__,
  ARM_CAP_PERMISSION_BRANCH_SEALED_PAIR =
      __ARM_CAP_PERMISSION_BRANCH_SEALED_PAIR__
} cheri_perms_t;

#endif
