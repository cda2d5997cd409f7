# SPDX-License-Identifier: BSD-2-Clause

$(call program,init,$(addprefix init/,init.c backtrace.c environment.c record.c requests.c \
	stubs.c supervise.c threads.c unpacked.c),$(LIBCAPIO))
$(call copy,$(ROOTFS)/etc/hosts,init/hosts)
