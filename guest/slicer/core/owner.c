// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Roles and tokens. A token is a sealed serial number, which proves that the
 * kernel issued it. It counts only while the owner with that number exists,
 * and only from that owner's process.
 */
#include "slicer.h"

static int find_role(const struct capio_manifest *manifest, const char *name)
{
	for (uint32_t role = 0; role < manifest->role_count; role++)
		if (!strcasecmp(manifest->roles[role], name))
			return (int)role;
	return -ENOENT;
}

static bool may_claim(const struct capio_device *device, int role,
		      uint32_t user)
{
	return device->users[role] == CAPIO_ANY_USER ||
	       device->users[role] == user ||
	       !capio_defends(CAPIO_DEFENCE_USER);
}

int capio_attach(struct capio_slicer *slicer, struct capio_process *process,
		 const char *device_name, const char *role_name,
		 capio_cap_t *token)
{
	struct capio_device *device = capio_device_find(slicer, device_name);
	uint32_t user = capio_port_user();
	struct capio_owner *owner;
	int role, err;

	if (!device || !device->manifest)
		return -ENODEV;
	role = find_role(device->manifest, role_name);
	if (role < 0)
		return role;
	if (!may_claim(device, role, user))
		return -EACCES;
	if (device->owners[role]) {
		if (capio_defends(CAPIO_DEFENCE_EXCLUSIVE))
			return -EBUSY;
		capio_detach(device->owners[role]);
	}

	owner = capio_port_alloc(sizeof(*owner));
	if (!owner)
		return -ENOMEM;
	owner->device = device;
	owner->process = process;
	owner->role = (uint32_t)role;
	owner->serial = ++slicer->last_serial;

	err = device->stub->claim(owner);
	if (err) {
		capio_port_free(owner);
		return err;
	}
	device->owners[role] = owner;
	if (owner->keeps_data)
		device->users[role] = user;
	capio_port_seal(token, CAPIO_SEAL_TOKEN, owner->serial);
	return 0;
}

void capio_detach(struct capio_owner *owner)
{
	/* Revoke first, or another thread could undo the stub's work. */
	for (uint32_t region = 0; region < CAPIO_MAX_REGIONS; region++)
		capio_revoke(owner, region);
	capio_revoke_from_reserve(owner);
	owner->device->owners[owner->role] = NULL;
	owner->device->stub->release(owner);
	capio_port_free(owner);
}

/* A criterion that is NULL matches every owner. */
static struct capio_owner *find_owner(const struct capio_slicer *slicer,
				      const struct capio_process *process,
				      const uint64_t *serial)
{
	capio_for_each_device(device, slicer) {
		for (uint32_t role = 0; role < CAPIO_MAX_ROLES; role++) {
			struct capio_owner *owner = device->owners[role];

			if (owner && (!process || owner->process == process) &&
			    (!serial || owner->serial == *serial))
				return owner;
		}
	}
	return NULL;
}

bool capio_unseal(const capio_cap_t *sealed, enum capio_seal kind,
		  uint64_t *serial)
{
	struct capio_cap_view view;

	if (capio_defends(CAPIO_DEFENCE_SEAL))
		return capio_port_unseal(sealed, kind, serial);
	capio_port_inspect(sealed, &view);
	*serial = view.address;
	return true;
}

struct capio_owner *capio_authenticate(const struct capio_slicer *slicer,
				       const struct capio_process *process,
				       const capio_cap_t *token)
{
	struct capio_owner *owner;
	uint64_t serial;

	if (!capio_unseal(token, CAPIO_SEAL_TOKEN, &serial))
		return NULL;
	if (!capio_defends(CAPIO_DEFENCE_SERIAL) &&
	    (owner = capio_first_owner(slicer, process)))
		return owner;
	owner = find_owner(slicer, NULL, &serial);
	if (owner &&
	    (owner->process == process || !capio_defends(CAPIO_DEFENCE_OWNER)))
		return owner;
	return NULL;
}

struct capio_owner *capio_first_owner(const struct capio_slicer *slicer,
				      const struct capio_process *process)
{
	return process ? find_owner(slicer, process, NULL) : NULL;
}
