/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Holds one PCI device to rules that the host gives, and records its driver.
 * These hooks run with the BQL, and know no particular device.
 */
#ifndef EXPLORE_WATCH_H
#define EXPLORE_WATCH_H

#include "exec/hwaddr.h"
#include "qemu/iov.h"

/* Null until watch-start. */
extern PCIDevice *watched_device;
extern uint64_t watch_interrupts_taken;

void watch_dma(DeviceState *master, hwaddr paddr, hwaddr size, bool is_write,
               bool is_ram);
void watch_refused_dma(DeviceState *master);
/* The kernel may set the device up as it likes, so its registers now prove nothing. */
void watch_kernel_store(DeviceState *device);
void watch_pin_raised(PCIDevice *device);
/* @data is null for a read, or a write of zeros. */
void watch_disk(BlockDriverState *node, QEMUIOVector *data);
void watch_frame_received(void);
/* Returns whether the frame is to go no further. */
bool watch_frame_sent(const struct iovec *iov, int count);

/* record.c */
extern bool recording_driver;

void record_store(hwaddr paddr, unsigned size, uint64_t value);
/* What has changed in memory by now is the stub's doing, and no driver's. */
void record_kernel_store(void);
void record_frame(const struct iovec *iov, int count);

#endif
