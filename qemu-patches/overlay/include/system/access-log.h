/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A log of what reached a device, what a device reached, and what a capability
 * fault or an IOMMU stopped: -object access-log,id=ID,file=PATH[,level=LEVEL].
 *
 * The log only observes. It knows no particular device or CPU.
 */
#ifndef SYSTEM_ACCESS_LOG_H
#define SYSTEM_ACCESS_LOG_H

#include "exec/hwaddr.h"
#include "exec/memattrs.h"
#include "exec/vaddr.h"
#include "qapi/qapi-types-access-log.h"

/* A bit for each AccessLogLevel that is being recorded. */
extern unsigned access_log_levels;

static inline bool access_log_enabled(AccessLogLevel level)
{
    return unlikely(qatomic_read(&access_log_levels) & (1u << level));
}

/* Leave out the accesses to and by devices for now. A watch still sees them. */
void access_log_mute(bool mute);

/* Gives a CPU's exception level. Set by a target that has such levels. */
extern unsigned (*access_log_el)(CPUState *cpu);

/* The capability that failed to authorise an access. */
typedef struct BlockedCapability {
    const char *reg;
    bool tag;
    uint64_t base;
    __uint128_t length;
    uint64_t address;
    uint32_t permissions;
    const char *const *permission_names; /* indexed by bit */
    unsigned otype;
} BlockedCapability;

typedef struct BlockedAccess {
    CPUState *cpu;
    const char *fault;
    unsigned el;
    vaddr pc;
    vaddr addr;
    unsigned size;
    bool is_write;
    BlockedCapability capability; /* .reg is null if it is not known */
} BlockedAccess;

/* Find what @access was aimed at, without side effects, and record it. */
void access_log_blocked(const BlockedAccess *access);

/* Record a completed access to @mr, if that is part of a BAR. */
void access_log_mmio(MemoryRegion *mr, hwaddr offset, unsigned size,
                     bool is_write, uint64_t value, MemTxAttrs attrs);

/* Record an access by @master, after any IOMMU has translated it into @mr. */
void access_log_dma(DeviceState *master, MemoryRegion *mr, hwaddr offset,
                    hwaddr size, bool is_write);

/* Record an access by @master that an IOMMU would not translate. */
void access_log_refused_dma(DeviceState *master, hwaddr iova, hwaddr size,
                            bool is_write);

#endif
