// SPDX-License-Identifier: GPL-2.0-only
/*
 * capio.ko: the slicer's core bound to Linux. It has no exit function, and
 * neither has a stub, so a manifest cannot be dropped by unloading them.
 */
#include <linux/capio.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "binding.h"

DEFINE_MUTEX(capio_mutex);
struct capio_slicer capio_slicer;

const struct capio_service *const capio_services[] = {
	&capio_delegation_service,
	&capio_buffer_service,
	&capio_interrupt_service,
	&capio_compartment_service,
	NULL,
};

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

EXPORT_SYMBOL_GPL(capio_defends);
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

/* It counts only under capio.off=later, so that controls can share a boot. */
static char *off = "";
module_param(off, charp, 0);

static int __init read_switches(void)
{
	const char *names = capio_boot_switches();
	struct capio_error error;
	int err =
		capio_switch_off(strcmp(names, "later") ? names : off, &error);

	if (err) {
		/* Init passes the kernel's words on as the reason. */
		pr_err("capio.off: %s; choose from", error.text);
		for (int defence = 0; defence < CAPIO_DEFENCE_COUNT; defence++)
			pr_cont(" %s", capio_defence_name(defence));
		pr_cont("\n");
		return err;
	}
	for (int defence = 0; defence < CAPIO_DEFENCE_COUNT; defence++)
		if (!capio_defends(defence))
			pr_crit("capio: DEFENCE OFF: %s. This guest is unsafe.\n",
				capio_defence_name(defence));
	return 0;
}

static int __init capio_init(void)
{
	int err = read_switches() ?: capio_port_init();

	capio_for_each_service(service)
		if (!err && service->init)
			err = service->init();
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
