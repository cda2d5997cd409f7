# SPDX-License-Identifier: BSD-2-Clause

$(call program,init,init/init.c init/record.c,$(LIBCAPIO))
$(call program,bin/supervise,init/supervise.c init/record.c init/threads.c)
