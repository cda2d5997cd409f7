// SPDX-License-Identifier: GPL-2.0-only
/*
 * The requests of <capio/ioctl.h>. Each request, and each capability that it
 * points to, is read from user memory once, so no other thread can change it
 * between its check and its use.
 */
#include <linux/capability.h>
#include <linux/ptrace.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <asm/morello-state.h>
#include <asm/morello.h>
#include <capio/ioctl.h>

#include "binding.h"

union request {
	u64 token; /* comes first in every request that needs one */
	struct capio_attach_request attach;
	struct capio_describe_request describe;
	struct capio_map_request map;
	struct capio_unmap_request unmap;
	struct capio_detach_request detach;
	struct capio_call_request call;
	struct capio_load_request load;
};

static int get_slot(struct morello_cap *cap, u64 slot)
{
	return morello_get_user(cap, u64_to_user_ptr(slot));
}

static int put_slot(u64 slot, const struct morello_cap *cap)
{
	return morello_put_user(u64_to_user_ptr(slot), cap);
}

static bool is_terminated(const char name[CAPIO_NAME_SIZE])
{
	return strnlen(name, CAPIO_NAME_SIZE) < CAPIO_NAME_SIZE;
}

/* Ends an attach or a detach. */
static void settle(struct capio_process *process)
{
	capio_for_each_service(service)
		if (service->roles_changed)
			service->roles_changed(process);
	capio_process_put(process);
}

static int attach(const struct capio_attach_request *request)
{
	struct capio_process *process;
	struct morello_cap token;
	int err;

	if (!is_terminated(request->device) || !is_terminated(request->role))
		return -EINVAL;
	process = capio_process_get();
	if (IS_ERR(process))
		return PTR_ERR(process);

	err = capio_attach(&capio_slicer, process, request->device,
			   request->role, &token);
	if (!err && put_slot(request->token, &token)) {
		capio_detach(
			capio_authenticate(&capio_slicer, process, &token));
		err = -EFAULT;
	}
	settle(process);
	return err;
}

static int describe(const struct capio_owner *owner,
		    struct capio_describe_request *request)
{
	const struct capio_manifest *manifest = owner->device->manifest;
	struct capio_slice_info __user *out = u64_to_user_ptr(request->slices);
	u32 room = request->slice_count, count = 0;

	if (request->reserved)
		return -EINVAL;
	capio_for_each_slice(slice, manifest) {
		if (!capio_is_granted(owner, slice))
			continue;
		if (out && count < room &&
		    copy_to_user(&out[count], &slice->info, sizeof(*out)))
			return -EFAULT;
		count++;
	}

	request->slice_count = count;
	request->mapping = manifest->mapping;
	request->region_count = manifest->region_count;
	for (u32 i = 0; i < manifest->region_count; i++) {
		struct capio_region_info *info = &request->regions[i];

		strscpy_pad(info->name, manifest->regions[i].name);
		info->size = manifest->regions[i].size;
		info->capabilities = capio_slice_count(owner, i);
	}
	return out && count > room ? -ENOSPC : 0;
}

static int put_next_slice(void *context, const capio_cap_t *slice)
{
	u64 *slot = context;
	int err = put_slot(*slot, slice);

	*slot += sizeof(*slice);
	return err;
}

/* x9 keeps its value, and comes back as a capability for everything. */
static void leave_root_in_register(void)
{
	struct morello_cap *saved = &task_morello_state(current)->cregs[9];

	morello_get_ddc(saved);
	morello_set_address(saved, saved, current_pt_regs()->regs[9]);
}

static int put_address(struct capio_map_request *request,
		       const struct capio_grant *grant)
{
	struct morello_cap pointer;

	if (!is_purecap_task()) {
		request->address = grant->address;
		return 0;
	}
	capio_window_pointer(&pointer, grant->window);
	return put_slot(request->address, &pointer);
}

static int map(struct capio_owner *owner, struct capio_map_request *request)
{
	u64 next_slot = request->slices;
	struct morello_cap handle;
	int err;

	if (request->count < capio_slice_count(owner, request->region))
		return -ENOSPC;
	err = capio_map(owner, request->region, put_next_slice, &next_slot,
			&handle);
	if (err)
		return err;
	if (!capio_defends(CAPIO_DEFENCE_REGISTERS))
		leave_root_in_register();
	err = put_address(request, &owner->grants[request->region]) ?:
		      put_slot(request->handle, &handle);
	if (err)
		capio_unmap(owner, &handle);
	return err;
}

static int unmap(struct capio_owner *owner,
		 const struct capio_unmap_request *request)
{
	struct morello_cap handle;

	return get_slot(&handle, request->handle) ?:
						    capio_unmap(owner, &handle);
}

static int detach(struct capio_owner *owner)
{
	struct capio_process *process = owner->process;

	capio_detach(owner);
	settle(process);
	return 0;
}

static int call(struct capio_owner *owner, struct capio_call_request *request)
{
	struct morello_cap buffer;

	if (request->buffer && get_slot(&buffer, request->buffer))
		return -EFAULT;
	request->result = 0;
	return owner->device->stub->call(
		owner, request->operation, request->argument,
		request->buffer ? &buffer : NULL, &request->result);
}

struct capio_owner *capio_calling_owner(u64 token_slot)
{
	struct capio_owner *owner;
	struct morello_cap token;

	if (get_slot(&token, token_slot))
		return ERR_PTR(-EFAULT);
	owner = capio_authenticate(&capio_slicer, capio_process_find(), &token);
	return owner ?: ERR_PTR(-EPERM);
}

static int serve_owner(unsigned int command, union request *request)
{
	struct capio_owner *owner = capio_calling_owner(request->token);

	if (IS_ERR(owner))
		return PTR_ERR(owner);

	switch (command) {
	case CAPIO_IOC_DESCRIBE:
		return describe(owner, &request->describe);
	case CAPIO_IOC_MAP:
		return map(owner, &request->map);
	case CAPIO_IOC_UNMAP:
		return unmap(owner, &request->unmap);
	case CAPIO_IOC_DETACH:
		return detach(owner);
	default:
		return call(owner, &request->call);
	}
}

static int load(struct capio_load_request *request)
{
	struct capio_error error = {};
	void *blob;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (request->flags & ~CAPIO_LOAD_CHECK_ONLY)
		return -EINVAL;
	if (request->size > CAPIO_MAX_BLOB_SIZE)
		return -EFBIG;
	blob = vmemdup_user(u64_to_user_ptr(request->blob), request->size);
	if (IS_ERR(blob))
		return PTR_ERR(blob);

	err = capio_load(&capio_slicer, blob, request->size,
			 request->flags & CAPIO_LOAD_CHECK_ONLY, &error);
	kvfree(blob);
	strscpy_pad(request->error, error.text);
	return err;
}

static int lock(void)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	capio_lock(&capio_slicer);
	return 0;
}

static int serve(unsigned int command, union request *request)
{
	switch (command) {
	case CAPIO_IOC_ATTACH:
		return attach(&request->attach);
	case CAPIO_IOC_DESCRIBE:
	case CAPIO_IOC_MAP:
	case CAPIO_IOC_UNMAP:
	case CAPIO_IOC_DETACH:
	case CAPIO_IOC_CALL:
		return serve_owner(command, request);
	case CAPIO_IOC_LOAD:
		return load(&request->load);
	case CAPIO_IOC_LOCK:
		return lock();
	default:
		return -ENOTTY;
	}
}

long capio_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	void __user *user = (void __user *)arg;
	union request request;
	int err;

	command = capio_own_command(command);
	if (_IOC_TYPE(command) != CAPIO_IOC_TYPE)
		return -ENOTTY;
	capio_for_each_service(service)
		if (round_down(_IOC_NR(command), 16) == service->first_request)
			return service->ioctl(command, user);
	if (_IOC_SIZE(command) > sizeof(request))
		return -ENOTTY;
	if (capio_get_request(&request, user, command))
		return -EFAULT;

	if (mutex_lock_killable(&capio_mutex))
		return -EINTR;
	err = serve(command, &request);
	mutex_unlock(&capio_mutex);

	/* A refusal has an answer too: the reason, or the room that it needs. */
	if (err != -ENOTTY && (_IOC_DIR(command) & _IOC_READ) &&
	    capio_put_request(user, &request, command))
		return -EFAULT;
	return err;
}
