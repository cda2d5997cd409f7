// SPDX-License-Identifier: GPL-2.0-only
/* What attack/root-module loads: it writes one physical address. */
#include <linux/io.h>
#include <linux/module.h>

static unsigned long address;
module_param(address, ulong, 0);
static unsigned int value;
module_param(value, uint, 0);

static int __init poke_init(void)
{
	void __iomem *target = ioremap(address, sizeof(value));

	if (!target)
		return -ENOMEM;
	writel(value, target);
	iounmap(target);
	return 0;
}
module_init(poke_init);

MODULE_DESCRIPTION("Writes one physical address");
MODULE_LICENSE("GPL");
