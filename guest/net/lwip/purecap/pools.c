// SPDX-License-Identifier: BSD-2-Clause
/*
 * Gives each element of lwIP's pools its own bounds. lwIP cuts a pool into a
 * free list once, and from then on only passes those pointers around.
 */
#include <cheriintrin.h>
#include <lwip/memp.h>

/* lwip_init() calls this in place of memp_init(). */
void port_init_pools(void)
{
	memp_init();
	for (int i = 0; i < MEMP_MAX; i++) {
		const struct memp_desc *pool = memp_pools[i];

		for (struct memp **link = pool->tab; *link;
		     link = &(*link)->next)
			*link = cheri_bounds_set_exact(*link, pool->size);
	}
}
