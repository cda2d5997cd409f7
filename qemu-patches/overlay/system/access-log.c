/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device access log: JSON Lines, a header and then one event a line.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/lockable.h"
#include "qemu/units.h"
#include "exec/memory.h"
#include "exec/target_page.h"
#include "explore/watch.h"
#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-access-log.h"
#include "qom/object_interfaces.h"
#include "system/access-log.h"
#include "system/system.h"
#include "json-line.h"

#define ACCESS_LOG_FORMAT 1
#define ACCESS_LOG_BUFFER (256 * KiB)

#define TYPE_ACCESS_LOG "access-log"
OBJECT_DECLARE_SIMPLE_TYPE(AccessLog, ACCESS_LOG)

struct AccessLog {
    Object parent_obj;

    char *path;
    AccessLogLevel level;
    Notifier exit;

    QemuMutex lock; /* guards the rest, and so orders the events */
    int fd;
    GString *buffer;
    uint64_t records;
    uint64_t bytes;

    /* A full buffer is written by a thread, while the other one fills. */
    QemuThread writer;
    QemuSemaphore has_work;
    QemuEvent is_idle; /* gives the next two to whoever holds the lock */
    GString *spare;
    int error; /* errno of the first failed write */
};

/* Where an access lands. Null names mean "no device" and "nothing mapped". */
typedef struct Place {
    const char *device;
    const char *region;
    hwaddr offset;
} Place;

unsigned access_log_levels;
unsigned (*access_log_el)(CPUState *cpu);
static AccessLog *the_log;
static bool muted;

void access_log_mute(bool mute)
{
    muted = mute;
}

static const char *device_name(DeviceState *dev)
{
    if (!dev) {
        return NULL;
    }
    return dev->id ?: object_get_typename(OBJECT(dev));
}

static bool place_in_bar(MemoryRegion *mr, hwaddr offset, Place *place)
{
    for (; mr; offset += mr->addr, mr = mr->container) {
        if (mr->bar_name) {
            *place =
                (Place){ device_name(mr->bar_device), mr->bar_name, offset };
            return true;
        }
    }
    return false;
}

static Place place_in_region(MemoryRegion *mr, hwaddr offset)
{
    Place place = { .offset = offset };
    const char *name = memory_region_name(mr);

    if (mr == current_machine->ram) {
        place.region = "ram";
    } else if (place_in_bar(mr, offset, &place)) {
        return place;
    } else if (!name || !*name || !QTAILQ_EMPTY(&mr->subregions)) {
        /* The second kind is a gap between the devices of a bus. */
        place.region = "unassigned";
    } else {
        place.device = device_name(mr->dev);
        place.region = name;
    }
    return place;
}

/* Translate as a debugger would: no fault, no TLB fill, no access flag. */
static Place place_virtual(CPUState *cpu, vaddr addr, hwaddr *paddr)
{
    vaddr in_page = addr % qemu_target_page_size();
    hwaddr offset, length = 1;
    MemTxAttrs attrs;
    MemoryRegion *mr;

    *paddr = cpu_get_phys_page_attrs_debug(cpu, addr - in_page, &attrs);
    if (*paddr == -1) {
        return (Place){ 0 };
    }
    *paddr += in_page;
    mr = address_space_translate(
        cpu_get_address_space(cpu, cpu_asidx_from_attrs(cpu, attrs)), *paddr,
        &offset, &length, false, attrs);
    return place_in_region(mr, offset);
}

static void write_out(AccessLog *log, GString *buffer)
{
    if (!log->error &&
        qemu_write_full(log->fd, buffer->str, buffer->len) != buffer->len) {
        log->error = errno;
        error_report("cannot write the access log '%s': %s", log->path,
                     strerror(log->error));
    }
    g_string_truncate(buffer, 0);
}

static void *run_writer(void *opaque)
{
    AccessLog *log = opaque;

    for (;;) {
        qemu_sem_wait(&log->has_work);
        write_out(log, log->spare);
        qemu_event_set(&log->is_idle);
    }
    return NULL;
}

static void flush_locked(AccessLog *log)
{
    qemu_event_wait(&log->is_idle);
    log->bytes += log->buffer->len;
    write_out(log, log->buffer);
}

static void start_flush_locked(AccessLog *log)
{
    GString *full = log->buffer;

    qemu_event_wait(&log->is_idle);
    qemu_event_reset(&log->is_idle);
    log->bytes += full->len;
    log->buffer = log->spare;
    log->spare = full;
    qemu_sem_post(&log->has_work);
}

/* Takes the lock, which end_event() drops. */
static GString *begin_event(const char *event, Place place, hwaddr size,
                            bool is_write)
{
    GString *json;

    qemu_mutex_lock(&the_log->lock);
    json = the_log->buffer;
    json_open(json, NULL, '{');
    json_number(json, "seq", ++the_log->records);
    json_string(json, "event", event);
    json_string(json, "device", place.device);
    json_string(json, "region", place.region);
    if (!place.region) {
        json_null(json, "offset");
    } else if (place.offset >> 53) {
        json_hex(json, "offset", place.offset);
    } else {
        json_number(json, "offset", place.offset);
    }
    json_number(json, "size", size);
    json_string(json, "access", is_write ? "write" : "read");
    return json;
}

static void end_event(GString *json, bool flush)
{
    json_end_line(json);
    if (flush) {
        flush_locked(the_log);
    } else if (the_log->buffer->len >= ACCESS_LOG_BUFFER) {
        start_flush_locked(the_log);
    }
    qemu_mutex_unlock(&the_log->lock);
}

/* The DMA that a doorbell starts runs in the CPU's thread, but is not its. */
static bool is_by_cpu(MemTxAttrs attrs)
{
    return current_cpu && !attrs.unspecified && !attrs.requester_id &&
           !attrs.debug;
}

static hwaddr physical_address(MemoryRegion *mr, hwaddr offset)
{
    for (; mr; mr = mr->container) {
        offset += mr->addr;
    }
    return offset;
}

static void show_store(MemoryRegion *mr, hwaddr offset, unsigned size,
                       uint64_t value)
{
    bool by_kernel = access_log_el(current_cpu);

    if (recording_driver && by_kernel) {
        record_kernel_store();
    } else if (recording_driver) {
        record_store(physical_address(mr, offset), size, value);
    }
    for (; watched_device && by_kernel && mr; mr = mr->container) {
        watch_kernel_store(mr->bar_device);
    }
}

void access_log_mmio(MemoryRegion *mr, hwaddr offset, unsigned size,
                     bool is_write, uint64_t value, MemTxAttrs attrs)
{
    Place place;

    if (unlikely(watched_device || recording_driver) && is_write &&
        is_by_cpu(attrs) && place_in_bar(mr, offset, &place)) {
        show_store(mr, offset, size, value);
    }
    if (!muted && place_in_bar(mr, offset, &place)) {
        GString *json = begin_event("mmio", place, size, is_write);

        json_hex(json, "value", extract64(value, 0, size * 8));
        if (access_log_el && is_by_cpu(attrs)) {
            json_number(json, "cpu", current_cpu->cpu_index);
            json_number(json, "el", access_log_el(current_cpu));
        }
        end_event(json, false);
    }
}

void access_log_dma(DeviceState *master, MemoryRegion *mr, hwaddr offset,
                    hwaddr size, bool is_write)
{
    hwaddr paddr = physical_address(mr, offset);
    const char *target;
    GString *json;
    Place place;

    if (watched_device) {
        watch_dma(master, paddr, size, is_write, mr == current_machine->ram);
    }
    if (muted) {
        return;
    }
    place = place_in_region(mr, offset);
    target = place.device;
    place.device = device_name(master);
    json = begin_event("dma", place, size, is_write);
    json_string(json, "target", target);
    json_hex(json, "paddr", paddr);
    end_event(json, false);
}

void access_log_refused_dma(DeviceState *master, hwaddr iova, hwaddr size,
                            bool is_write)
{
    Place nowhere = { .device = device_name(master) };
    GString *json;

    if (watched_device) {
        watch_refused_dma(master);
    }
    if (muted) {
        return;
    }
    json = begin_event("blocked", nowhere, size, is_write);
    json_string(json, "fault", "iommu");
    json_hex(json, "iova", iova);
    end_event(json, true);
}

static void put_capability(GString *json, const BlockedCapability *cap)
{
    json_open(json, "capability", '{');
    json_string(json, "register", cap->reg);
    json_bool(json, "tag", cap->tag);
    json_hex(json, "base", cap->base);
    json_hex(json, "length", cap->length);
    json_hex(json, "address", cap->address);
    json_open(json, "permissions", '[');
    for (uint32_t bits = cap->permissions; bits; bits &= bits - 1) {
        json_string(json, NULL, cap->permission_names[ctz32(bits)]);
    }
    g_string_append_c(json, ']');
    json_number(json, "otype", cap->otype);
    g_string_append_c(json, '}');
}

void access_log_blocked(const BlockedAccess *access)
{
    size_t page_size = qemu_target_page_size();
    unsigned in_first_page = page_size - access->addr % page_size;
    unsigned size = access->size;
    vaddr addr = access->addr;
    GString *json;
    hwaddr paddr;
    Place place;

    RCU_READ_LOCK_GUARD();
    place = place_virtual(access->cpu, addr, &paddr);

    /* An access that only runs into a device is recorded by that part. */
    if (!place.device && size > in_first_page) {
        hwaddr next_paddr;
        Place next =
            place_virtual(access->cpu, addr + in_first_page, &next_paddr);

        if (next.device) {
            place = next;
            paddr = next_paddr;
            addr += in_first_page;
            size -= in_first_page;
        }
    }

    json = begin_event("blocked", place, size, access->is_write);
    json_string(json, "fault", access->fault);
    json_number(json, "cpu", access->cpu->cpu_index);
    json_number(json, "el", access->el);
    json_hex(json, "pc", access->pc);
    json_hex(json, "vaddr", addr);
    if (place.region) {
        json_hex(json, "paddr", paddr);
    } else {
        json_null(json, "paddr");
    }
    if (access->capability.reg) {
        put_capability(json, &access->capability);
    } else {
        json_null(json, "capability");
    }
    /* These are rare, and someone may be watching. */
    end_event(json, true);
}

AccessLogPosition *qmp_access_log_sync(Error **errp)
{
    AccessLogPosition *end;

    if (!the_log) {
        error_setg(errp, "there is no access log: add -object access-log");
        return NULL;
    }
    QEMU_LOCK_GUARD(&the_log->lock);
    flush_locked(the_log);
    if (the_log->error) {
        error_setg_errno(errp, the_log->error,
                         "cannot write the access log '%s'", the_log->path);
        return NULL;
    }
    end = g_new0(AccessLogPosition, 1);
    end->records = the_log->records;
    end->bytes = the_log->bytes;
    return end;
}

/* Go on in an empty file, from the header. */
static bool open_file(AccessLog *log, const char *path, Error **errp)
{
    int fd = qemu_create(path, O_WRONLY | O_TRUNC, 0666, errp);

    if (fd < 0) {
        return false;
    }
    QEMU_LOCK_GUARD(&log->lock);
    if (log->fd >= 0) {
        flush_locked(log);
        close(log->fd);
    }
    log->fd = fd;
    log->records = log->bytes = log->error = 0;

    json_open(log->buffer, NULL, '{');
    json_number(log->buffer, "format", ACCESS_LOG_FORMAT);
    json_string(log->buffer, "emulator", "qemu-system-morello " QEMU_VERSION);
    json_end_line(log->buffer);
    flush_locked(log);
    return true;
}

static void flush_at_exit(Notifier *notifier, void *data)
{
    AccessLog *log = container_of(notifier, AccessLog, exit);

    QEMU_LOCK_GUARD(&log->lock);
    flush_locked(log);
}

static int get_level(Object *obj, Error **errp)
{
    return ACCESS_LOG(obj)->level;
}

static void set_level(Object *obj, int level, Error **errp)
{
    ACCESS_LOG(obj)->level = level;
    if (ACCESS_LOG(obj) == the_log) {
        qatomic_store_release(&access_log_levels,
                              MAKE_64BIT_MASK(0, level + 1));
    }
}

static char *get_file(Object *obj, Error **errp)
{
    return g_strdup(ACCESS_LOG(obj)->path);
}

static void set_file(Object *obj, const char *path, Error **errp)
{
    AccessLog *log = ACCESS_LOG(obj);

    if (log == the_log && !open_file(log, path, errp)) {
        return;
    }
    g_free(log->path);
    log->path = g_strdup(path);
}

static void access_log_complete(UserCreatable *uc, Error **errp)
{
    AccessLog *log = ACCESS_LOG(uc);

    if (the_log) {
        error_setg(errp, "there can be only one access log");
        return;
    }
    if (!open_file(log, log->path, errp)) {
        return;
    }

    /* CPUs may write to the log until the process ends. */
    the_log = ACCESS_LOG(object_ref(log));
    qemu_thread_create(&log->writer, "access-log", run_writer, log,
                       QEMU_THREAD_DETACHED);
    log->exit.notify = flush_at_exit;
    qemu_add_exit_notifier(&log->exit);
    set_level(OBJECT(log), log->level, errp);
}

static bool access_log_can_be_deleted(UserCreatable *uc)
{
    return ACCESS_LOG(uc) != the_log;
}

static void access_log_init(Object *obj)
{
    AccessLog *log = ACCESS_LOG(obj);

    log->level = ACCESS_LOG_LEVEL_ALL;
    log->fd = -1;
    log->buffer = g_string_new(NULL);
    log->spare = g_string_new(NULL);
    qemu_mutex_init(&log->lock);
    qemu_sem_init(&log->has_work, 0);
    qemu_event_init(&log->is_idle, true);
}

static void access_log_finalize(Object *obj)
{
    AccessLog *log = ACCESS_LOG(obj);

    g_free(log->path);
    g_string_free(log->buffer, true);
    g_string_free(log->spare, true);
    qemu_mutex_destroy(&log->lock);
    qemu_sem_destroy(&log->has_work);
    qemu_event_destroy(&log->is_idle);
}

static void access_log_class_init(ObjectClass *oc, void *data)
{
    UserCreatableClass *ucc = USER_CREATABLE_CLASS(oc);

    ucc->complete = access_log_complete;
    ucc->can_be_deleted = access_log_can_be_deleted;
    object_class_property_add_str(oc, "file", get_file, set_file);
    object_class_property_add_enum(oc, "level", "AccessLogLevel",
                                   &AccessLogLevel_lookup, get_level,
                                   set_level);
}

static const TypeInfo access_log_types[] = {
    {
        .name = TYPE_ACCESS_LOG,
        .parent = TYPE_OBJECT,
        .instance_size = sizeof(AccessLog),
        .instance_init = access_log_init,
        .instance_finalize = access_log_finalize,
        .class_init = access_log_class_init,
        .interfaces = (InterfaceInfo[]){ { TYPE_USER_CREATABLE }, {} },
    },
};

DEFINE_TYPES(access_log_types)
