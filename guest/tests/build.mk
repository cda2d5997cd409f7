# SPDX-License-Identifier: BSD-2-Clause
#
# Not part of the image: the tests in host-harness/tests build these and add them at boot.

$(call program,bin/slicer-test,tests/check.c $(wildcard tests/slicer/*.c),$(LIBE1000E) $(LIBCAPIO))
$(call program,bin/audit-hide,tests/audit/hide.c,$(LIBCAPIO))
$(call program,bin/compartment-test,tests/check.c $(wildcard tests/compartments/*.[cS]),$(LIBCAPIO))
$(call application,subject,tests/compartments/applications/subject.c)
$(call application,registers,tests/compartments/applications/registers.S)
