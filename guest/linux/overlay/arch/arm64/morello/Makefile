# SPDX-License-Identifier: GPL-2.0-only
obj-y := copy.o process.o roots.o signal.o window.o
obj-$(CONFIG_CAPIO) += capio.o
