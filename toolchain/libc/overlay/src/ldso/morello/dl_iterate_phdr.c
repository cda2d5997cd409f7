// SPDX-License-Identifier: BSD-2-Clause
#include <link.h>
#include "pthread_impl.h"
#include "startup.h"

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *),
		    void *data)
{
	struct dl_phdr_info info = {
		.dlpi_name = "/proc/self/exe",
		.dlpi_phdr = (void *)auxv_get(libc.auxv, AT_PHDR),
		.dlpi_phnum = auxv_get(libc.auxv, AT_PHNUM),
	};

	if (find_segment(libc.auxv, PT_TLS)) {
		info.dlpi_tls_modid = 1;
		info.dlpi_tls_data = bound_data(
			(void *)__pthread_self()->dtv[1], libc.tls_head->size);
	}
	return visit(&info, sizeof(info), data);
}
