# SPDX-License-Identifier: BSD-2-Clause
#
# Not part of the image: host-harness/tests/slicer builds this and adds it at boot.

$(call program,bin/slicer-test,tests/check.c $(wildcard tests/slicer/*.c),$(LIBE1000E) $(LIBCAPIO))
