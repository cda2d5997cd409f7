# SPDX-License-Identifier: BSD-2-Clause
# Stands in for Linux's. As in kbuild, an object's .cmd file is written after the object.

tinyconfig:
	echo CONFIG_TINY=y >$(O)/.config

olddefconfig:
	sed -i /CONFIG_UNKNOWN/d $(O)/.config

Image: $(O)/fault.o $(O)/sched.o
	mkdir -p $(O)/arch/arm64/boot $(O)/arch/arm64/include $(O)/include $(O)/scripts
	cat $^ include/capio/morello.h | tee $(O)/vmlinux >$(O)/arch/arm64/boot/Image

modules: $(O)/fault.o
	cp $< $(O)/Module.symvers
	install -D $< $(O)/drivers/net/ethernet/intel/e1000e/e1000e.ko

$(O)/%.o: %.txt
	@echo "  CC      $*.o"
	@compile $< $@
	@echo "savedcmd_$*.o := compile" >$(O)/.$*.o.cmd
