// SPDX-License-Identifier: GPL-2.0-only
/* The requests of <capio/grant-ioctl.h>. Each argument is read once. */
#include <linux/uaccess.h>

#include <asm/morello.h>
#include <capio/grant-ioctl.h>

#include "binding.h"
#include "ledger.h"

struct capio_ledger capio_ledger;

union request {
	u64 number; /* a ticket, or a slot */
	struct capio_create_request create;
	struct capio_derive_request derive;
	struct capio_transfer_request transfer;
	struct capio_accept_request accept;
};

struct user_sink {
	struct capio_grant_sink sink;
	const struct capio_grant_places *places;
};

static int deliver(const struct capio_grant_sink *sink,
		   const struct capio_subgrant *grant, const capio_cap_t *cap,
		   const capio_cap_t *handle)
{
	const struct capio_grant_places *places =
		container_of_const(sink, struct user_sink, sink)->places;
	bool mmio = grant->origin.region->spec->kind == CAPIO_REGION_MMIO;
	const struct capio_grant_info info = {
		.sender = grant->sender,
		.size = grant->scope.size,
		.access = grant->scope.access,
		.flags = mmio ? CAPIO_GRANT_REGISTERS : 0,
	};

	if (copy_to_user(u64_to_user_ptr(places->info), &info, sizeof(info)) ||
	    morello_put_user(u64_to_user_ptr(places->handle), handle))
		return -EFAULT;
	/* Last, so that no thread can use a grant whose request then fails. */
	return morello_put_user(u64_to_user_ptr(places->cap), cap);
}

#define SINK(places) (&(const struct user_sink){ { deliver }, places }.sink)

static int create(struct capio_holder *caller,
		  const struct capio_create_request *request)
{
	if (request->reserved)
		return -EINVAL;
	return capio_create(caller, request->size, SINK(&request->grant));
}

static int derive(struct capio_holder *caller,
		  const struct capio_derive_request *request)
{
	const struct capio_scope scope = { request->offset, request->size,
					   request->access };
	struct morello_cap parent;

	if (request->reserved)
		return -EINVAL;
	if (morello_get_user(&parent, u64_to_user_ptr(request->parent)))
		return -EFAULT;
	return capio_derive(caller, &parent, scope, SINK(&request->grant));
}

static int transfer(struct capio_holder *caller,
		    const struct capio_transfer_request *request)
{
	u64 __user *out = u64_to_user_ptr(request->ticket);
	struct morello_cap handle;
	u64 ticket;
	int err;

	if (morello_get_user(&handle, u64_to_user_ptr(request->handle)))
		return -EFAULT;
	err = capio_transfer(caller, &handle, request->receiver, &ticket);
	if (!err && put_user(ticket, out)) {
		capio_withdraw(caller, ticket);
		err = -EFAULT;
	}
	return err;
}

static int check_or_revoke(struct capio_holder *caller, u64 slot, bool revoke)
{
	struct capio_subgrant *grant;
	struct morello_cap handle;
	int err;

	if (morello_get_user(&handle, u64_to_user_ptr(slot)))
		return -EFAULT;
	err = capio_resolve(caller, &handle, &grant);
	if (!err && revoke)
		capio_subgrant_revoke(grant);
	return err;
}

static struct capio_holder *calling_holder(void)
{
	struct capio_process *process = capio_process_find();
	struct capio_holder *holder = capio_holder_find(&capio_ledger, process);

	if (holder)
		return holder;
	process = capio_process_get();
	if (IS_ERR(process))
		return ERR_CAST(process);
	holder = capio_holder_add(&capio_ledger, process);
	capio_process_put(process);
	return holder ?: ERR_PTR(-ENOMEM);
}

static int serve_holder(struct capio_holder *caller, unsigned int command,
			const union request *request, void __user *arg)
{
	switch (command) {
	case CAPIO_IOC_GRANT_IDENTITY:
		return put_user(caller->identity, (u64 __user *)arg);
	case CAPIO_IOC_GRANT_CREATE:
		return create(caller, &request->create);
	case CAPIO_IOC_GRANT_DERIVE:
		return derive(caller, &request->derive);
	case CAPIO_IOC_GRANT_TRANSFER:
		return transfer(caller, &request->transfer);
	case CAPIO_IOC_GRANT_ACCEPT:
		return capio_accept(caller, request->accept.ticket,
				    SINK(&request->accept.grant));
	case CAPIO_IOC_GRANT_WITHDRAW:
		return capio_withdraw(caller, request->number);
	case CAPIO_IOC_GRANT_CHECK:
		return check_or_revoke(caller, request->number, false);
	case CAPIO_IOC_GRANT_REVOKE:
		return check_or_revoke(caller, request->number, true);
	default:
		return -ENOTTY;
	}
}

static long serve(unsigned int command, void __user *arg)
{
	struct capio_holder *caller;
	union request request;
	int err;

	if (_IOC_SIZE(command) > sizeof(request))
		return -ENOTTY;
	if (capio_get_request(&request, arg, command))
		return -EFAULT;

	if (mutex_lock_killable(&capio_mutex))
		return -EINTR;
	caller = calling_holder();
	err = IS_ERR(caller) ? PTR_ERR(caller) :
			       serve_holder(caller, command, &request, arg);
	mutex_unlock(&capio_mutex);
	return err;
}

static int init(void)
{
	capio_ledger.slicer = &capio_slicer;
	return 0;
}

/* Its identity counts, so a revocation never drops another's record. */
static bool holds(const struct capio_process *process)
{
	return capio_holder_find(&capio_ledger, process);
}

static void end(struct capio_process *process)
{
	struct capio_holder *holder = capio_holder_find(&capio_ledger, process);

	if (holder)
		capio_holder_end(holder);
}

const struct capio_service capio_delegation_service = {
	.first_request = 0x10,
	.init = init,
	.ioctl = serve,
	.holds = holds,
	.end = end,
};
