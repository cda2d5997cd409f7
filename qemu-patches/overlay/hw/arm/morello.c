/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A bare board for architecture tests: Morello CPUs that start at EL3, RAM from
 * address 0, and a port that prints each byte written to it, except that
 * end-of-transmission ends the run.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/units.h"
#include "cpu.h"
#include "elf.h"
#include "exec/address-spaces.h"
#include "hw/boards.h"
#include "hw/loader.h"
#include "qapi/error.h"
#include "system/reset.h"
#include "system/runstate.h"

#define PORT_BASE           0x13000000
#define PORT_SIZE           (4 * KiB)
#define END_OF_TRANSMISSION 4

static uint64_t port_read(void *opaque, hwaddr offset, unsigned size)
{
    return 0;
}

static void port_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    static bool ended; /* the CPUs run on for a moment */
    uint8_t byte = value;

    if (offset != 0 || ended) {
        return;
    }
    if (byte == END_OF_TRANSMISSION) {
        ended = true;
        fflush(stdout);
        qemu_system_shutdown_request(SHUTDOWN_CAUSE_GUEST_SHUTDOWN);
    } else {
        putchar(byte);
    }
}

static const MemoryRegionOps port_ops = {
    .read = port_read,
    .write = port_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 1, .max_access_size = 8 },
    .impl = { .min_access_size = 1, .max_access_size = 8 },
};

static uint64_t load_program(const char *path)
{
    uint64_t entry = 0;
    ssize_t result;

    if (path) {
        result = load_elf(path, NULL, NULL, NULL, &entry, NULL, NULL, NULL,
                          ELFDATA2LSB, EM_AARCH64, 0, 0);
        if (result < 0) {
            error_report("cannot load '%s': %s", path,
                         load_elf_strerror(result));
            exit(EXIT_FAILURE);
        }
    }
    return entry;
}

static void reset_cpu(void *cpu)
{
    cpu_reset(cpu);
}

static void morello_board_init(MachineState *machine)
{
    MemoryRegion *port = g_new(MemoryRegion, 1);
    uint64_t entry;

    memory_region_add_subregion(get_system_memory(), 0, machine->ram);
    memory_region_init_io(port, OBJECT(machine), &port_ops, NULL, "port",
                          PORT_SIZE);
    memory_region_add_subregion_overlap(get_system_memory(), PORT_BASE, port,
                                        1);
    /* A program that hangs should still have shown its last line. */
    setvbuf(stdout, NULL, _IOLBF, 0);

    entry = load_program(machine->kernel_filename);
    for (unsigned i = 0; i < machine->smp.cpus; i++) {
        Object *cpu = object_new(machine->cpu_type);

        object_property_set_uint(cpu, "rvbar", entry, &error_fatal);
        qdev_realize_and_unref(DEVICE(cpu), NULL, &error_fatal);
        qemu_register_reset(reset_cpu, cpu);
    }
}

static void morello_board_class_init(MachineClass *mc)
{
    static const char *const cpu_types[] = { ARM_CPU_TYPE_NAME("morello"),
                                             NULL };

    mc->desc = "Bare Morello board for architecture tests";
    mc->init = morello_board_init;
    mc->default_cpu_type = cpu_types[0];
    mc->valid_cpu_types = cpu_types;
    mc->max_cpus = 4;
    mc->default_ram_size = 2 * GiB;
    mc->default_ram_id = "morello.ram";
    mc->minimum_page_bits = 12;
    mc->no_parallel = true;
    mc->no_serial = true;
}

DEFINE_MACHINE("morello", morello_board_class_init)
