// SPDX-License-Identifier: GPL-2.0-only
/* Lets the selftests call <asm/morello.h>, with no device involved. */
#include <linux/fs.h>
#include <linux/jiffies.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include <asm/morello-confine.h>
#include <asm/morello.h>

#include "morello-probe.h"

struct probe {
	struct morello_window window;
	struct morello_cap kept;
	struct page *page;
	struct mutex lock;
};

static int create_window(struct probe *probe, struct morello_cap __user *slot)
{
	struct morello_window *window = &probe->window;
	phys_addr_t phys = page_to_phys(probe->page);
	int err;

	if (window->mm)
		return -EBUSY;

	err = morello_window_create(window, PROBE_WINDOW_SIZE);
	if (err)
		return err;

	err = morello_window_map(window, 0, phys, PAGE_SIZE, MORELLO_MAP_WRITE);
	if (!err)
		err = morello_window_map(window, PAGE_SIZE, phys, PAGE_SIZE, 0);
	if (!err)
		err = morello_put_user(slot, &window->root);
	if (err)
		morello_window_destroy(window);
	return err;
}

static int waste_addresses(size_t size)
{
	struct morello_window window;
	int err = morello_window_create(&window, size);

	if (!err)
		morello_window_destroy(&window);
	return err;
}

static void hold_across_ticks(struct morello_cap *slot)
{
	u64 cap, now;

	/* clang-format off */
	asm volatile(
		MORELLO_LDR(%[cap], %[slot], 0)
	"1:	ldr	%[now], [%[jiffies]]\n"
	"	cmp	%[now], %[end]\n"
	"	b.mi	1b\n"
		MORELLO_STR(%[cap], %[slot], 0)
	: [cap] "=&r" (cap), [now] "=&r" (now)
	: [slot] "r" (slot), [jiffies] "r" (&jiffies), [end] "r" (jiffies + 5)
	: "cc", "memory");
	/* clang-format on */
}

static int transform(unsigned int request, struct morello_cap __user *slot)
{
	struct morello_cap cap, sealer;
	int err;

	err = morello_get_user(&cap, slot) ?:
		      morello_get_sealer(&sealer, PROBE_OTYPE);
	if (err)
		return err;

	if (request == PROBE_SEAL)
		morello_seal(&cap, &cap, &sealer);
	else if (request == PROBE_UNSEAL)
		morello_unseal(&cap, &cap, &sealer);
	else
		hold_across_ticks(&cap);

	return morello_put_user(slot, &cap);
}

static long probe_ioctl(struct file *file, unsigned int request,
			unsigned long arg)
{
	struct morello_cap __user *slot = (void __user *)arg;
	struct probe *probe = file->private_data;
	struct morello_cap sealer;

	guard(mutex)(&probe->lock);

	switch (request) {
	case PROBE_CREATE:
		return create_window(probe, slot);
	case PROBE_DESTROY:
		if (!probe->window.mm)
			return -ENOENT;
		morello_window_destroy(&probe->window);
		return 0;
	case PROBE_PUT:
		return morello_get_user(&probe->kept, slot);
	case PROBE_GET:
		return morello_put_user(slot, &probe->kept);
	case PROBE_SEAL:
	case PROBE_UNSEAL:
	case PROBE_HOLD:
		return transform(request, slot);
	case PROBE_TRY_SEALER:
		return morello_get_sealer(&sealer, arg);
	case PROBE_CONFINE:
		morello_confine();
		return 0;
	case PROBE_WASTE:
		return waste_addresses(arg);
	default:
		return -ENOTTY;
	}
}

static int probe_open(struct inode *inode, struct file *file)
{
	struct probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);

	if (!probe)
		return -ENOMEM;

	probe->page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!probe->page) {
		kfree(probe);
		return -ENOMEM;
	}

	mutex_init(&probe->lock);
	file->private_data = probe;
	return 0;
}

static int probe_release(struct inode *inode, struct file *file)
{
	struct probe *probe = file->private_data;

	if (probe->window.mm)
		morello_window_destroy(&probe->window);
	__free_page(probe->page);
	kfree(probe);
	return 0;
}

static const struct file_operations probe_fops = {
	.owner = THIS_MODULE,
	.open = probe_open,
	.release = probe_release,
	.unlocked_ioctl = probe_ioctl,
};

static struct miscdevice probe_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "morello-probe",
	.fops = &probe_fops,
	.mode = 0666,
};
module_misc_device(probe_device);

MODULE_DESCRIPTION("Test access to the Morello driver interface");
MODULE_LICENSE("GPL");
