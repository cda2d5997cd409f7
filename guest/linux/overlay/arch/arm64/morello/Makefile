# SPDX-License-Identifier: GPL-2.0-only
obj-y := confine.o copy.o process.o roots.o signal.o window.o
obj-$(CONFIG_CAPIO) += capio.o
obj-y += purecap/
