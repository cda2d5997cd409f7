/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capabilities as the monitor and the gdb stub show them.
 */
#include "qemu/osdep.h"
#include "qemu/qemu-print.h"
#include "exec/gdbstub.h"
#include "gdbstub/helpers.h"
#include "registers.h"

/* Both views list the registers in use, then the capability system registers. */
#define NUM_IN_USE (MORELLO_PCC + 1)
#define NUM_SHOWN  (NUM_IN_USE + MORELLO_CCTLR_EL0)

static const char *shown_name(int i)
{
    return i < NUM_IN_USE ? morello_reg_names[i] :
                            morello_sysreg_names[i - NUM_IN_USE];
}

static Capability shown_value(CPUARMState *env, int i)
{
    return i < NUM_IN_USE ? morello_get(env, i) :
                            morello_get_sysreg(env, i - NUM_IN_USE);
}

static void dump_capability(FILE *f, const char *name, Capability c)
{
    CapBounds bounds = cap_bounds(c);
    const char *separator = " ";

    qemu_fprintf(f, "\n%12s=%d:%016" PRIx64 ":%016" PRIx64, name, c.tag, c.meta,
                 c.value);
    if (bounds.limit >> 64) {
        qemu_fprintf(f, " [0x%" PRIx64 ",0x1%016" PRIx64 ")", bounds.base,
                     (uint64_t)bounds.limit);
    } else {
        qemu_fprintf(f, " [0x%" PRIx64 ",0x%" PRIx64 ")", bounds.base,
                     (uint64_t)bounds.limit);
    }
    if (cap_is_sealed(c)) {
        qemu_fprintf(f, " otype=%u", cap_otype(c));
    }
    for (uint32_t perms = cap_perms(c); perms; perms &= perms - 1) {
        qemu_fprintf(f, "%s%s", separator, cap_perm_names[ctz32(perms)]);
        separator = ",";
    }
}

/* Registers that hold plain integers are left to the usual dump. */
void morello_dump_state(CPUARMState *env, FILE *f)
{
    qemu_fprintf(f, " %s %s CCTLR=%02x", morello_in_c64(env) ? "C64" : "A64",
                 morello_is_restricted(env) ? "Restricted" : "Executive",
                 morello_cctlr(env));
    for (int i = 0; i < NUM_SHOWN; i++) {
        Capability c = shown_value(env, i);

        if (c.tag || c.meta || i == MORELLO_DDC || i == MORELLO_PCC) {
            g_autofree char *name = g_ascii_strup(shown_name(i), -1);

            dump_capability(f, name, c);
        }
    }
}

/* A stock gdb knows no capability type, so each is a structure, decoded here. */
static const char gdb_type[] = "<struct id=\"capability\">"
                               "<field name=\"address\" type=\"data_ptr\"/>"
                               "<field name=\"base\" type=\"data_ptr\"/>"
                               "<field name=\"limit\" type=\"data_ptr\"/>"
                               "<field name=\"perms\" type=\"perms\"/>"
                               "<field name=\"otype\" type=\"uint16\"/>"
                               "<field name=\"tag\" type=\"uint16\"/>"
                               "<field name=\"high_bits\" type=\"uint64\"/>"
                               "</struct>";
#define GDB_TYPE_BITS 320

static int gdb_read_capability(CPUState *cs, GByteArray *buf, int i)
{
    Capability c = shown_value(cpu_env(cs), i);
    CapBounds bounds = cap_bounds(c);

    gdb_get_reg64(buf, c.value);
    gdb_get_reg64(buf, bounds.base);
    gdb_get_reg64(buf, MIN(bounds.limit, UINT64_MAX));
    gdb_get_reg32(buf, cap_perms(c));
    gdb_get_reg16(buf, cap_otype(c));
    gdb_get_reg16(buf, c.tag);
    gdb_get_reg64(buf, c.meta);
    return GDB_TYPE_BITS / 8;
}

/* Read-only: a debugger cannot make a capability. */
static int gdb_write_capability(CPUState *cs, uint8_t *buf, int i)
{
    return GDB_TYPE_BITS / 8;
}

void morello_register_gdb_regs(ARMCPU *cpu)
{
    GDBFeature *feature = g_new0(GDBFeature, 1);
    GDBFeatureBuilder builder;

    gdb_feature_builder_init(&builder, feature, "org.qemu.gdb.arm.morello",
                             "morello.xml", CPU(cpu)->gdb_num_regs);
    gdb_feature_builder_append_tag(&builder, "<flags id=\"perms\" size=\"4\">");
    for (int bit = 0; bit < ARRAY_SIZE(cap_perm_names); bit++) {
        gdb_feature_builder_append_tag(
            &builder, "<field name=\"%s\" start=\"%d\" end=\"%d\"/>",
            cap_perm_names[bit], bit, bit);
    }
    gdb_feature_builder_append_tag(&builder, "</flags>");
    gdb_feature_builder_append_tag(&builder, gdb_type);
    for (int i = 0; i < NUM_SHOWN; i++) {
        gdb_feature_builder_append_reg(&builder, shown_name(i), GDB_TYPE_BITS,
                                       i, "capability", "capability");
    }
    gdb_feature_builder_end(&builder);
    gdb_register_coprocessor(CPU(cpu), gdb_read_capability,
                             gdb_write_capability, feature, 0);
}
