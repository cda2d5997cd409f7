/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capabilities as the monitor and the gdb stub show them, and stopping at their
 * faults.
 */
#include "qemu/osdep.h"
#include "qemu/qemu-print.h"
#include "qapi/visitor.h"
#include "exec/cpu-common.h"
#include "exec/gdbstub.h"
#include "gdbstub/helpers.h"
#include "system/runstate.h"
#include "debug.h"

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

#define STOP_PROPERTY "stop-at-fault"

/* The debugger's state, not the guest's: reset and migration leave it alone. */
typedef struct FaultStop {
    bool enabled;
    const char *cause; /* NULL once the guest has been given the fault */
    uint64_t pc;
    MorelloAccess access;
} FaultStop;

static FaultStop *fault_stop(CPUState *cs)
{
    return object_property_find(OBJECT(cs), STOP_PROPERTY)->opaque;
}

static void visit_stop(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    FaultStop *stop = opaque;

    visit_type_bool(v, name, &stop->enabled, errp);
}

static void release_stop(Object *obj, const char *name, void *opaque)
{
    g_free(opaque);
}

static bool is_stopped_at(const FaultStop *stop, CPUARMState *env)
{
    return stop->cause && stop->pc == env->pc;
}

static char *get_cause(Object *obj, Error **errp)
{
    const FaultStop *stop = fault_stop(CPU(obj));

    return g_strdup(is_stopped_at(stop, cpu_env(CPU(obj))) ? stop->cause : "");
}

void morello_add_debug_properties(ARMCPU *cpu)
{
    FaultStop *stop = g_new0(FaultStop, 1);

    object_property_add(OBJECT(cpu), STOP_PROPERTY, "bool", visit_stop,
                        visit_stop, release_stop, stop);
    object_property_add_str(OBJECT(cpu), "fault-cause", get_cause, NULL);
    object_property_add_uint64_ptr(OBJECT(cpu), "fault-address",
                                   &stop->access.addr, OBJ_PROP_FLAG_READ);
}

bool morello_resumes_fault(CPUARMState *env, const MorelloAccess *access)
{
    FaultStop *stop = fault_stop(env_cpu(env));
    bool again = is_stopped_at(stop, env) && stop->access.addr == access->addr;

    stop->cause = NULL;
    return again;
}

void morello_stop_at_fault(CPUARMState *env, const MorelloAccess *access,
                           const char *cause)
{
    CPUState *cs = env_cpu(env);
    FaultStop *stop = fault_stop(cs);

    if (!stop->enabled) {
        return;
    }
    stop->cause = cause;
    stop->pc = env->pc;
    stop->access = *access;
    /* Unlike EXCP_DEBUG, this needs no gdb stub to be running yet. */
    vm_stop(RUN_STATE_DEBUG);
    cs->exception_index = EXCP_INTERRUPT;
    cpu_loop_exit(cs);
}

/* No capability is to blame, so the access has no authority and no size. */
void morello_stop_at_misalignment(CPUARMState *env, vaddr addr,
                                  MMUAccessType access_type)
{
    MorelloAccess access = {
        .kind = access_type == MMU_DATA_STORE ? CHECK_STORE : CHECK_LOAD,
        .addr = addr,
    };

    if (access_type == MMU_INST_FETCH) {
        morello_report_misaligned_pc(env);
    } else if (arm_current_el(env) == 0 &&
               !morello_resumes_fault(env, &access)) {
        morello_stop_at_fault(env, &access, "alignment");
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

/* $fault: why the CPU has stopped, or all zeros if it is not at a fault. */
static const char gdb_fault_type[] =
    "<vector id=\"name\" type=\"uint8\" count=\"16\"/>"
    "<struct id=\"fault\">"
    "<field name=\"cause\" type=\"name\"/>"
    "<field name=\"authority\" type=\"name\"/>"
    "<field name=\"address\" type=\"data_ptr\"/>"
    "<field name=\"size\" type=\"uint32\"/>"
    "<field name=\"is_write\" type=\"uint32\"/>"
    "</struct>";
#define GDB_NAME_SIZE  16
#define GDB_FAULT_BITS 384

static void gdb_get_name(GByteArray *buf, const char *name)
{
    char padded[GDB_NAME_SIZE] = {};

    g_strlcpy(padded, name, sizeof(padded));
    g_byte_array_append(buf, (uint8_t *)padded, sizeof(padded));
}

static int gdb_read_fault(CPUState *cs, GByteArray *buf)
{
    const FaultStop *stop = fault_stop(cs);
    const MorelloAccess *access = &stop->access;

    if (!is_stopped_at(stop, cpu_env(cs))) {
        return gdb_get_zeroes(buf, GDB_FAULT_BITS / 8);
    }
    gdb_get_name(buf, stop->cause);
    gdb_get_name(buf, access->size ? morello_reg_names[access->reg] : "");
    gdb_get_reg64(buf, access->addr);
    gdb_get_reg32(buf, access->size);
    gdb_get_reg32(buf, morello_check_perms(access->kind) == CAP_PERM_STORE);
    return GDB_FAULT_BITS / 8;
}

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

static int gdb_read(CPUState *cs, GByteArray *buf, int i)
{
    return i < NUM_SHOWN ? gdb_read_capability(cs, buf, i) :
                           gdb_read_fault(cs, buf);
}

/* Read-only: a debugger cannot make a capability. */
static int gdb_write(CPUState *cs, uint8_t *buf, int i)
{
    return (i < NUM_SHOWN ? GDB_TYPE_BITS : GDB_FAULT_BITS) / 8;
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
    gdb_feature_builder_append_tag(&builder, gdb_fault_type);
    for (int i = 0; i < NUM_SHOWN; i++) {
        gdb_feature_builder_append_reg(&builder, shown_name(i), GDB_TYPE_BITS,
                                       i, "capability", "capability");
    }
    gdb_feature_builder_append_reg(&builder, "fault", GDB_FAULT_BITS, NUM_SHOWN,
                                   "fault", "system");
    gdb_feature_builder_end(&builder);
    gdb_register_coprocessor(CPU(cpu), gdb_read, gdb_write, feature, 0);
}
