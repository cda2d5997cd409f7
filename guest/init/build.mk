# SPDX-License-Identifier: BSD-2-Clause

$(call program,init,$(addprefix init/,init.c clock.c environment.c record.c stubs.c unpacked.c),\
	$(LIBCAPIO))
$(call program,bin/supervise,$(addprefix init/,supervise.c backtrace.c record.c threads.c))
$(call copy,$(ROOTFS)/etc/hosts,init/hosts)
