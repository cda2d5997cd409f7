# SPDX-License-Identifier: GPL-2.0-only
obj-y := exec.o futex.o memory.o saved.o siginfo.o signal.o structures.o
obj-y += syscall.o uaccess.o
