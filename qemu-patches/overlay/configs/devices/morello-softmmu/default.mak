# SPDX-License-Identifier: GPL-2.0-or-later
# The boards and devices of qemu-system-morello. Nothing else is built.

CONFIG_ARM_VIRT=y
CONFIG_ARM_GICV3=y
CONFIG_MORELLO_BOARD=y

CONFIG_E1000E_PCI_EXPRESS=y
CONFIG_EDU=y
CONFIG_NVME_PCI=y
CONFIG_VIRTIO_SERIAL=y
