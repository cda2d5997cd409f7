/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capability registers as generated code sees them: see CPUMorelloState. Each
 * field that is read comes in a new temporary, but for the value.
 */

typedef struct CapFields {
    TCGv_i64 value, status, meta, base, last;
} CapFields;

static TCGv_i64 load_morello_field(size_t offset)
{
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_ld_i64(t, tcg_env, offset);
    return t;
}

#define cap_field(reg, FIELD) load_morello_field(morello_offset(FIELD[reg]))
#define cap_base(reg)         cap_field(reg, base)
#define cap_last(reg)         cap_field(reg, last)

/* Bits 63:0 of C0 to C30, CSP or CZR. */
static TCGv_i64 cap_value(int reg)
{
    return reg == MORELLO_CZR ? tcg_constant_i64(0) : cpu_X[reg];
}

static TCGv_i64 cap_status(int reg)
{
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_ld8u_i64(t, tcg_env, morello_offset(status[reg]));
    return t;
}

/* @value if @status has this bit, or else zero. */
static TCGv_i64 if_status(TCGv_i64 status, int bit, TCGv_i64 value)
{
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_movcond_i64(TCG_COND_TSTNE, t, status, tcg_constant_i64(bit), value,
                        tcg_constant_i64(0));
    return t;
}

static TCGv_i64 either(TCGv_i64 condition, TCGv_i64 then, TCGv_i64 otherwise)
{
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_movcond_i64(TCG_COND_NE, t, condition, tcg_constant_i64(0), then,
                        otherwise);
    return t;
}

/* Bits 127:64, whatever the register holds. */
static TCGv_i64 cap_meta(int reg)
{
    return if_status(cap_status(reg), MORELLO_REG_WIDE, cap_field(reg, meta));
}

static TCGv_i64 cap_tag(int reg)
{
    TCGv_i64 t = cap_status(reg);

    tcg_gen_extract_i64(t, t, ctz32(MORELLO_REG_TAG), 1);
    return t;
}

/* A register's fields as they lie, with another value. */
static CapFields cap_fields(int reg, TCGv_i64 value)
{
    CapFields c = { .value = value };

    c.status = cap_status(reg);
    c.meta = cap_field(reg, meta);
    c.base = cap_base(reg);
    c.last = cap_last(reg);
    return c;
}

/* The status must be stored right after the value: see follow_writes(). */
static void set_cap_value(int reg, TCGv_i64 value, TCGv_i64 status)
{
    tcg_gen_mov_i64(cpu_X[reg], value);
    tcg_gen_st8_i64(status, tcg_env, morello_offset(status[reg]));
}

/* Write C0 to C30, CSP or CZR. */
static void set_cap(int reg, CapFields c)
{
    if (reg != MORELLO_CZR) {
        set_cap_value(reg, c.value, c.status);
        tcg_gen_st_i64(c.meta, tcg_env, morello_offset(meta[reg]));
        tcg_gen_st_i64(c.base, tcg_env, morello_offset(base[reg]));
        tcg_gen_st_i64(c.last, tcg_env, morello_offset(last[reg]));
    }
}
