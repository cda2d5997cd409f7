/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * QMP commands that show a machine's capabilities to a program on the host.
 */
#include "qemu/osdep.h"
#include "qemu/rcu.h"
#include "exec/address-spaces.h"
#include "exec/memory.h"
#include "hw/boards.h"
#include "qapi/qapi-commands-morello.h"
#include "system/ram-tags.h"
#include "registers.h"

static MorelloRegister *new_register(const char *name, Capability c)
{
    MorelloRegister *reg = g_new(MorelloRegister, 1);

    *reg = (MorelloRegister){
        .name = g_strdup(name),
        .low = c.value,
        .high = c.meta,
        .tag = c.tag,
    };
    return reg;
}

static MorelloRegisterList *list_registers(CPUARMState *env)
{
    const struct {
        const char *name;
        uint64_t value;
    } regime[] = {
        { "sctlr_el1", env->cp15.sctlr_el[1] },
        { "tcr_el1", env->cp15.tcr_el[1] },
        { "ttbr0_el1", env->cp15.ttbr0_el[1] },
        { "ttbr1_el1", env->cp15.ttbr1_el[1] },
        { "contextidr_el1", env->cp15.contextidr_el[1] },
    };
    MorelloRegisterList *head = NULL, **tail = &head;

    for (int i = 0; i <= MORELLO_PCC; i++) {
        QAPI_LIST_APPEND(
            tail, new_register(morello_reg_names[i], morello_get(env, i)));
    }
    for (int i = 0; i < MORELLO_NUM_SYSREGS; i++) {
        QAPI_LIST_APPEND(tail, new_register(morello_sysreg_names[i],
                                            morello_get_sysreg(env, i)));
    }
    for (int i = 0; i < ARRAY_SIZE(regime); i++) {
        QAPI_LIST_APPEND(tail, new_register(regime[i].name,
                                            cap_from_integer(regime[i].value)));
    }
    return head;
}

MorelloCpuList *qmp_query_morello_cpus(Error **errp)
{
    MorelloCpuList *head = NULL, **tail = &head;
    CPUState *cs;

    CPU_FOREACH(cs) {
        CPUARMState *env = cpu_env(cs);
        MorelloCpu *cpu;

        if (!arm_is_morello(env)) {
            continue;
        }
        cpu = g_new(MorelloCpu, 1);
        *cpu = (MorelloCpu){
            .cpu_index = cs->cpu_index,
            .el = arm_current_el(env),
            .registers = list_registers(env),
        };
        QAPI_LIST_APPEND(tail, cpu);
    }
    return head;
}

static void for_each_range(flatview_cb visit, void *opaque)
{
    RCU_READ_LOCK_GUARD();
    flatview_for_each_range(address_space_to_flatview(&address_space_memory),
                            visit, opaque);
}

static bool list_granules(Int128 start, Int128 length,
                          const MemoryRegion *range, hwaddr offset,
                          void *opaque)
{
    MemoryRegion *mr = (MemoryRegion *)range;
    MorelloGranuleList ***tail = opaque;
    uint64_t size;
    TaggedAddr first;

    if (!memory_region_is_ram(mr)) {
        return false;
    }
    size = int128_get64(length);
    first.host = memory_region_get_ram_ptr(mr) + offset;
    first.ram = memory_region_get_ram_addr(mr) + offset;

    for (uint64_t at = -first.ram % CAP_SIZE; at + CAP_SIZE <= size;
         at += CAP_SIZE) {
        TaggedAddr here = { first.host + at, first.ram + at };
        MorelloGranule *granule;
        TaggedWord word;

        if (!ram_tags_watched(here.ram)) {
            /* Go on from the last granule of this page. */
            at += TARGET_PAGE_SIZE - CAP_SIZE - here.ram % TARGET_PAGE_SIZE;
            continue;
        }
        word = ram_tags_load(here);
        if (!word.tag) {
            continue;
        }
        granule = g_new(MorelloGranule, 1);
        *granule = (MorelloGranule){
            .paddr = int128_get64(start) + at,
            .low = word.lo,
            .high = word.hi,
            .tag = true,
        };
        QAPI_LIST_APPEND(*tail, granule);
    }
    return false;
}

MorelloGranuleList *qmp_query_tagged_memory(Error **errp)
{
    MorelloGranuleList *head = NULL, **tail = &head;

    for_each_range(list_granules, &tail);
    return head;
}

static bool list_range(Int128 start, Int128 length, const MemoryRegion *mr,
                       hwaddr offset, void *opaque)
{
    MemoryMapRangeList ***tail = opaque;
    MemoryMapRange *range = g_new(MemoryMapRange, 1);

    *range = (MemoryMapRange){
        .paddr = int128_get64(start),
        .size = int128_gethi(length) ? UINT64_MAX : int128_getlo(length),
        .name = g_strdup(memory_region_name(mr)),
        .main_memory = mr == current_machine->ram,
    };
    QAPI_LIST_APPEND(*tail, range);
    return false;
}

MemoryMapRangeList *qmp_query_memory_map(Error **errp)
{
    MemoryMapRangeList *head = NULL, **tail = &head;

    for_each_range(list_range, &tail);
    return head;
}
