// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a driver's handler at each interrupt, and wakes the driver.
 *
 * Nothing makes a handler acknowledge, so its word on that is never taken. It
 * has CAPIO_HANDLER_RUNS, and then the line stays masked until the driver has
 * read what came of them. A storm thus lasts only while its driver is scheduled.
 */
#include <linux/anon_inodes.h>
#include <linux/interrupt.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "binding.h"
#include "handler.h"
#include "interrupt.h"

/* Lasts as long as its file, which may outlive the role. */
struct capio_listener {
	struct capio_handler *handler;
	struct pid *tgid;
	unsigned int irq;
	/* Its lock guards the rest. */
	wait_queue_head_t queue;
	struct capio_owner *owner; /* NULL once ended, under capio_mutex too */
	struct capio_wakeup wakeup;
};

static bool is_masked(const struct capio_wakeup *wakeup)
{
	return wakeup->stopped || wakeup->runs >= CAPIO_HANDLER_RUNS;
}

static bool has_news(const struct capio_listener *listener)
{
	return !listener->owner || listener->wakeup.result ||
	       is_masked(&listener->wakeup);
}

static irqreturn_t on_interrupt(int irq, void *context)
{
	struct capio_listener *listener = context;

	guard(spinlock)(&listener->queue.lock);
	if (!listener->owner || is_masked(&listener->wakeup))
		return IRQ_HANDLED;
	capio_handler_run(listener->handler, &listener->wakeup);
	if (is_masked(&listener->wakeup))
		disable_irq_nosync(irq);
	if (listener->wakeup.stopped)
		pr_warn_ratelimited(
			"capio: %s: stopped a handler that strayed at instruction %u\n",
			listener->owner->device->stub->name,
			listener->wakeup.fault.instruction);
	if (has_news(listener))
		wake_up_locked_poll(&listener->queue, EPOLLIN);
	return IRQ_HANDLED;
}

/* Once this returns, the handler is not running and never will. */
static void end(struct capio_listener *listener)
{
	struct capio_owner *owner = listener->owner;
	struct capio_interrupt *interrupt = owner->device->interrupt;

	/* The device first, since from then on nothing acknowledges. */
	interrupt->disable(owner);
	spin_lock_irq(&listener->queue.lock);
	listener->owner = NULL;
	spin_unlock_irq(&listener->queue.lock);
	free_irq(listener->irq, listener);
	capio_handler_destroy(listener->handler);
	interrupt->listener = NULL;
	wake_up_all(&listener->queue);
}

void capio_interrupt_release(struct capio_owner *owner)
{
	struct capio_interrupt *interrupt = owner->device->interrupt;

	if (interrupt && interrupt->listener &&
	    interrupt->listener->owner == owner)
		end(interrupt->listener);
}

static int take_wakeup(struct capio_listener *listener, bool may_sleep,
		       struct capio_wakeup *wakeup)
{
	int err;

	guard(spinlock_irq)(&listener->queue.lock);
	if (!may_sleep && !has_news(listener))
		return -EAGAIN;
	err = wait_event_interruptible_locked_irq(listener->queue,
						  has_news(listener));
	if (err)
		return err;
	if (!listener->owner)
		return -ENODEV;

	*wakeup = listener->wakeup;
	listener->wakeup.result = 0;
	listener->wakeup.runs = 0;
	if (is_masked(wakeup) && !wakeup->stopped)
		enable_irq(listener->irq);
	return 0;
}

static ssize_t listener_read(struct file *file, char __user *buffer,
			     size_t size, loff_t *position)
{
	struct capio_listener *listener = file->private_data;
	struct capio_wakeup wakeup;
	int err;

	if (task_tgid(current) != listener->tgid)
		return -EPERM;
	if (size < sizeof(wakeup))
		return -EINVAL;
	err = take_wakeup(listener, !(file->f_flags & O_NONBLOCK), &wakeup);
	if (err)
		return err;
	if (copy_to_user(buffer, &wakeup, sizeof(wakeup)))
		return -EFAULT;
	return sizeof(wakeup);
}

static __poll_t listener_poll(struct file *file, poll_table *table)
{
	struct capio_listener *listener = file->private_data;

	if (task_tgid(current) != listener->tgid)
		return EPOLLERR;
	poll_wait(file, &listener->queue, table);
	guard(spinlock_irq)(&listener->queue.lock);
	if (!listener->owner)
		return EPOLLHUP;
	return has_news(listener) ? EPOLLIN : 0;
}

static void free_listener(struct capio_listener *listener)
{
	if (listener->owner)
		end(listener);
	put_pid(listener->tgid);
	kfree(listener);
}

static int listener_release(struct inode *inode, struct file *file)
{
	guard(mutex)(&capio_mutex);
	free_listener(file->private_data);
	return 0;
}

static const struct file_operations listener_fops = {
	.owner = THIS_MODULE,
	.read = listener_read,
	.poll = listener_poll,
	.release = listener_release,
};

/* If it succeeds, the new listener has taken @handler over. */
static int start(struct capio_owner *owner, struct capio_handler *handler,
		 struct capio_error *error)
{
	struct capio_interrupt *interrupt = owner->device->interrupt;
	struct capio_listener *listener;
	int err;

	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return -ENOMEM;
	listener->handler = handler;
	listener->irq = interrupt->irq;
	listener->owner = owner;
	init_waitqueue_head(&listener->queue);

	err = interrupt->enable(owner);
	if (err) {
		capio_refuse(error, "role %s drives nothing that interrupts",
			     owner->device->manifest->roles[owner->role]);
	} else {
		err = request_irq(listener->irq, on_interrupt, 0, "capio",
				  listener);
		if (err)
			interrupt->disable(owner);
	}
	if (err) {
		kfree(listener);
		return err;
	}
	listener->tgid = get_pid(task_tgid(current));
	interrupt->listener = listener;
	return 0;
}

static int install(const struct capio_handler_request *request,
		   struct capio_error *error)
{
	struct capio_owner *owner = capio_calling_owner(request->token);
	struct capio_interrupt *interrupt;
	struct capio_handler *handler;
	int result;

	if (IS_ERR(owner))
		return PTR_ERR(owner);
	interrupt = owner->device->interrupt;
	if (!interrupt) {
		capio_refuse(error, "its stub offers no interrupt");
		return -EOPNOTSUPP;
	}
	if (interrupt->listener) {
		capio_refuse(error, "the device has one already");
		return -EBUSY;
	}
	handler = capio_handler_create(owner, request, error);
	if (IS_ERR(handler))
		return PTR_ERR(handler);
	result = start(owner, handler, error);
	if (result) {
		capio_handler_destroy(handler);
		return result;
	}
	result = anon_inode_getfd("[capio-interrupt]", &listener_fops,
				  interrupt->listener, O_RDONLY | O_CLOEXEC);
	if (result < 0)
		free_listener(interrupt->listener);
	return result;
}

static long serve(unsigned int command, void __user *arg)
{
	struct capio_handler_request __user *user = arg;
	struct capio_handler_request request;
	struct capio_error error = {};
	int result;

	if (command != CAPIO_IOC_HANDLER)
		return -ENOTTY;
	if (capio_get_request(&request, user, command))
		return -EFAULT;
	if (mutex_lock_killable(&capio_mutex))
		return -EINTR;
	result = install(&request, &error);
	mutex_unlock(&capio_mutex);

	if (result < 0 && copy_to_user(capio_user_field(user, command, error),
				       error.text, sizeof(error.text)))
		return -EFAULT;
	return result;
}

const struct capio_service capio_interrupt_service = {
	.first_request = _IOC_NR(CAPIO_IOC_HANDLER),
	.ioctl = serve,
};
