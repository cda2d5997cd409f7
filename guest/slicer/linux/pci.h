/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared by the pci-*.c files. */
#ifndef CAPIO_LINUX_PCI_H
#define CAPIO_LINUX_PCI_H

#include <linux/proc_fs.h>

#include <capio/stub.h>

static inline struct capio_pci_stub *capio_pci_stub_of(struct capio_pci *pci)
{
	return container_of(pci->dev->driver, struct capio_pci_stub, driver);
}

/* pci-stub.c: the number in "barN", or -1. */
int capio_pci_bar_of(const struct capio_region_spec *spec);

/* pci-handover.c: whether @owner can change anything of its device. */
bool capio_pci_is_writer(const struct capio_owner *owner);

/* pci-iommu.c */
int capio_pci_confine(struct capio_pci *pci);
void capio_pci_unconfine(struct capio_pci *pci);
dma_addr_t capio_pci_iova(struct capio_pci *pci, u32 region);

/* dma-pages.c: /proc/capio/dma */
int capio_dma_pages_init(void);
void capio_dma_pages_free(void);
void capio_dma_pages_add(phys_addr_t address);
int capio_dma_pages_show(struct seq_file *file, void *unused);

/* pci-generic.c: /proc/capio/bind */
extern const struct proc_ops capio_pci_bind_ops;

#endif
