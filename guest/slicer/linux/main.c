// SPDX-License-Identifier: GPL-2.0-only
/*
 * capio.ko: the slicer's core bound to Linux. It has no exit function, and
 * neither has a stub, so a manifest cannot be dropped by unloading them.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "binding.h"

DEFINE_MUTEX(capio_mutex);
struct capio_slicer capio_slicer;

int capio_register(struct capio_device *device)
{
	guard(mutex)(&capio_mutex);
	return capio_device_add(&capio_slicer, device);
}
EXPORT_SYMBOL_GPL(capio_register);

void capio_unregister(struct capio_device *device)
{
	guard(mutex)(&capio_mutex);
	capio_device_remove(device);
}
EXPORT_SYMBOL_GPL(capio_unregister);

EXPORT_SYMBOL_GPL(capio_may_write);
EXPORT_SYMBOL_GPL(capio_locate_buffer);

static const struct file_operations capio_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = capio_ioctl,
};

static struct miscdevice capio_node = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "capio",
	.fops = &capio_fops,
	.mode = 0666,
};

static int __init capio_init(void)
{
	int err = capio_port_init();

	if (err)
		return err;
	err = misc_register(&capio_node);
	if (err)
		return err;
	err = capio_proc_init();
	if (err)
		misc_deregister(&capio_node);
	return err;
}
module_init(capio_init);

MODULE_DESCRIPTION("Grants user space byte-exact capabilities for devices");
MODULE_LICENSE("GPL");
