// SPDX-License-Identifier: GPL-2.0-only
/*
 * A handler runs in the kernel, whose own DDC reaches everything. So each of its
 * accesses goes through a capability for one slice, in a mapping of the
 * kernel's, and the processor checks it as it would a driver's.
 */
#include <linux/io.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <asm/asm-extable.h>
#include <asm/morello.h>

#include "../core/bpf.h"
#include "handler.h"

struct capio_handler {
	/* By the number of the argument. The others are null, as is number 0. */
	struct morello_cap slices[1 + CAPIO_HANDLER_SLICES];
	/* Whole, so that a stray access has a place in the emulator's log. */
	void __iomem *regions[CAPIO_MAX_REGIONS];
	struct ebpf_instruction *program;
};

/* clang-format off */

/* An instruction that may fault, through @slice at @offset. */
#define TRY_ACCESS(insn, slice, offset, word) ({			\
	int err = 0;							\
	u64 cap;							\
									\
	asm volatile(							\
		MORELLO_LDR(%[cap], %[slot], 0)				\
	"1:"	insn(%w[value], %[cap], %[at])				\
	"2:\n"								\
	_ASM_EXTABLE_KACCESS_ERR(1b, 2b, %w[err])			\
	: [err] "+&r" (err), [cap] "=&r" (cap), [value] "+&r" (word)	\
	: [slot] "r" (slice), [at] "r" ((s64)(offset))			\
	: "memory");							\
	!err;								\
})

/* clang-format on */

static bool access_device(void *context,
			  const struct capio_handler_access *access, u32 *value)
{
	const struct capio_handler *handler = context;
	const struct morello_cap *slice = &handler->slices[access->argument];

	if (access->write)
		return TRY_ACCESS(MORELLO_ASTR32, slice, access->offset,
				  *value);
	return TRY_ACCESS(MORELLO_ALDR32, slice, access->offset, *value);
}

void capio_handler_run(struct capio_handler *handler,
		       struct capio_wakeup *wakeup)
{
	struct ebpf_machine machine = {
		.device = access_device,
		.context = handler,
	};

	wakeup->runs++;
	if (capio_bpf_run(&machine, handler->program)) {
		wakeup->result |= machine.registers[0];
	} else {
		wakeup->stopped = true;
		wakeup->fault = machine.access;
	}
}

/* A @name of NULL matches any. */
static const struct capio_manifest_slice *find_slice(
	const struct capio_owner *owner, const char *name)
{
	capio_for_each_slice(slice, owner->device->manifest)
		if (slice->role == owner->role &&
		    slice->handler != CAPIO_ACCESS_KERNEL &&
		    (!name || !strcasecmp(slice->info.name, name)))
			return slice;
	return NULL;
}

static int cut_slice(struct capio_handler *handler, struct morello_cap *cap,
		     const struct capio_device *device,
		     const struct capio_manifest_slice *slice)
{
	const struct capio_region *region =
		&device->regions[slice->info.region];
	void __iomem **mapping = &handler->regions[slice->info.region];
	u32 perms = MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD;
	bool whole = !capio_defends(CAPIO_DEFENCE_HANDLER);
	u64 start, address;

	*mapping = *mapping ?: ioremap(region->physical, region->size);
	if (!*mapping)
		return -ENOMEM;
	start = (__force u64)*mapping;
	address = start + slice->info.offset;
	if (whole || slice->handler == CAPIO_ACCESS_RW)
		perms |= MORELLO_PERM_STORE;

	/* Permissions first: the audit must find no wider one left behind. */
	morello_get_ddc(cap);
	morello_clear_perms(cap, cap, MORELLO_PERM_ALL & ~perms);
	if (!morello_derive(cap, cap, whole ? start : address,
			    whole ? region->size : slice->info.size, perms))
		return -ERANGE;
	morello_set_address(cap, cap, address);
	return 0;
}

static int cut_slices(struct capio_handler *handler,
		      const struct capio_owner *owner,
		      const struct capio_handler_request *request,
		      struct capio_error *error)
{
	const char *role = owner->device->manifest->roles[owner->role];
	int err = 0;

	if (!find_slice(owner, NULL)) {
		capio_refuse(error, "the manifest gives role %s no handler",
			     role);
		return -EACCES;
	}
	if (request->slice_count > CAPIO_HANDLER_SLICES)
		return capio_refuse(error, "it asks for too many slices");
	for (u32 i = 0; !err && i < request->slice_count; i++) {
		const struct capio_manifest_slice *slice;
		char name[CAPIO_NAME_SIZE];

		if (strscpy(name, request->slices[i]) < 0)
			return capio_refuse(error, "a name is too long");
		slice = find_slice(owner, name);
		if (!slice) {
			capio_refuse(
				error,
				"the manifest does not grant slice %s to the handler of role %s",
				name, role);
			return -EACCES;
		}
		err = cut_slice(handler, &handler->slices[1 + i], owner->device,
				slice);
	}
	return err;
}

/* The copy is what is verified, so no other thread can change it afterwards. */
static int take_program(struct capio_handler *handler,
			const struct capio_handler_request *request,
			struct capio_error *error)
{
	struct ebpf_instruction *program;
	int err = capio_bpf_check_length(request->length, error);

	if (err)
		return err;
	program = memdup_array_user(u64_to_user_ptr(request->program),
				    request->length, sizeof(*program));
	if (IS_ERR(program))
		return PTR_ERR(program);
	handler->program = program;
	if (!capio_defends(CAPIO_DEFENCE_VERIFIER))
		return 0;
	return capio_bpf_verify(program, request->length, request->slice_count,
				error);
}

struct capio_handler *capio_handler_create(
	const struct capio_owner *owner,
	const struct capio_handler_request *request, struct capio_error *error)
{
	struct capio_handler *handler = kzalloc(sizeof(*handler), GFP_KERNEL);
	int err;

	if (!handler)
		return ERR_PTR(-ENOMEM);
	err = cut_slices(handler, owner, request, error);
	if (!err)
		err = take_program(handler, request, error);
	if (err) {
		capio_handler_destroy(handler);
		return ERR_PTR(err);
	}
	return handler;
}

void capio_handler_destroy(struct capio_handler *handler)
{
	for (size_t i = 0; i < ARRAY_SIZE(handler->regions); i++)
		if (handler->regions[i])
			iounmap(handler->regions[i]);
	kfree(handler->program);
	kfree_sensitive(handler);
}
