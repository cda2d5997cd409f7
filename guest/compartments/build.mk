# SPDX-License-Identifier: BSD-2-Clause
# What an application in a compartment is linked with, and the applications in the image.

LIBAPPLICATION := $(O)/lib/libapplication.a
APPLICATION_SCRIPT := compartments/application.ld
APPLICATION_FLAGS := -nostdlib -static-pie -L$(O)/lib -T$(APPLICATION_SCRIPT) -zmax-page-size=4096

$(call library,$(LIBAPPLICATION),$(wildcard compartments/*.[cS]))
# Or the compiler would turn memset()'s loop into a call of memset().
$(O)/obj/compartments/string.o: CFLAGS += -ffreestanding -fno-tree-loop-distribute-patterns
sdk: $(LIBAPPLICATION) $(APPLICATION_SCRIPT)

# $(call application,NAME,SOURCES) links /lib/compartments/NAME.
application = $(call program,lib/compartments/$(1),$(2),$(APPLICATION_FLAGS)) \
	$(eval $(ROOTFS)/lib/compartments/$(1): $(LIBAPPLICATION) $(LIBCAPIO) $(APPLICATION_SCRIPT))

$(call program,bin/echo-compartment,apps/echo-compartment/driver.c apps/common/options.c,\
	$(LIBE1000E) $(LIBCAPIO))
$(call application,echo,apps/echo-compartment/echo.c apps/echo-raw/answer.c)
$(call application,hold,apps/echo-compartment/hold.c)
$(call application,hostile,attacks/application/hostile.c)
$(call application,round-trips,bench/application/round-trips.c)
