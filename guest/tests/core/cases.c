// SPDX-License-Identifier: BSD-2-Clause
/* Manifests, roles and their grants. */
#include "support.h"

#include <stdlib.h>

TEST(a_manifest_loads_once)
{
	capio_cap_t token;

	set_up_unloaded();
	CHECK_EQUAL(load(true), 0);
	CHECK_EQUAL(capio_attach(&slicer, &one, "e1000e", "driver", &token),
		    -ENODEV);
	CHECK_EQUAL(load(false), 0);
	CHECK_EQUAL(load(false), -EEXIST);
}

TEST(the_lock_outlasts_the_device)
{
	set_up();
	capio_lock(&slicer);
	CHECK(fakes.locked_down);
	CHECK_EQUAL(load(false), -EPERM);
	CHECK_EQUAL(load(true), 0);
	capio_device_remove(&device);
	CHECK_EQUAL(capio_device_add(&slicer, &device), -EPERM);

	slicer.locked = false;
	CHECK_EQUAL(capio_device_add(&slicer, &device), 0);
	CHECK(!device.manifest);
}

TEST(a_list_with_an_unknown_name_switches_nothing_off)
{
	static const char *const lists[] = { "sea",   "seals",	    "SEAL",
					     ",seal", "seal,,lock", "seal,x" };

	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++) {
		CHECK_EQUAL(capio_switch_off(lists[i], &error), -EINVAL);
		CHECK(capio_defends(CAPIO_DEFENCE_SEAL));
	}
	CHECK(strstr(error.text, "\"x\""));
}

TEST(unrevoked_windows_end_with_their_manifest)
{
	capio_cap_t token, handle;
	struct capio_owner *owner;

	CHECK_EQUAL(capio_switch_off("revocation,lock", &error), 0);
	set_up();
	capio_lock(&slicer);
	CHECK(!fakes.locked_down);
	owner = attach(&one, "driver", &token);
	map(owner, E1000E_REGION_BAR0, &handle);
	CHECK_EQUAL(capio_unmap(owner, &handle), 0);
	map(owner, E1000E_REGION_BAR0, &handle);
	CHECK_EQUAL(load(false), -EBUSY);
	capio_detach(owner);
	CHECK_EQUAL(fakes.open_windows, 2);
	CHECK_EQUAL(load(false), 0);
	CHECK_EQUAL(fakes.open_windows, 0);
}

TEST(a_failed_allocation_loses_nothing)
{
	int failures = 0, err;

	set_up_unloaded();
	do {
		fakes.failing_allocation = ++failures;
		err = load(false);
	} while (err == -ENOMEM);
	CHECK_EQUAL(err, 0);
	CHECK(failures > 2);
}

TEST(a_token_names_one_owner_of_one_process)
{
	capio_cap_t token, second, bad;
	struct capio_owner *owner;

	set_up();
	owner = attach(&one, "driver", &token);
	CHECK(owner && attach(&one, "monitor", &second) != owner);
	CHECK(capio_authenticate(&slicer, &one, &token) == owner);
	CHECK(!capio_authenticate(&slicer, &other, &token));
	CHECK(!capio_authenticate(&slicer, NULL, &token));
	bad = token;
	bad.tag = false;
	CHECK(!capio_authenticate(&slicer, &one, &bad));
	capio_port_seal(&bad, CAPIO_SEAL_HANDLE, token.address);
	CHECK(!capio_authenticate(&slicer, &one, &bad));

	capio_detach(owner);
	attach(&one, "driver", &second);
	CHECK(!capio_authenticate(&slicer, &one, &token));
}

TEST(a_role_is_free_unless_claimed)
{
	capio_cap_t token;

	set_up();
	fakes.claim_error = -ENOLINK;
	CHECK_EQUAL(capio_attach(&slicer, &one, "e1000e", "driver", &token),
		    -ENOLINK);
	CHECK(!capio_first_owner(&slicer, &one));
	fakes.claim_error = 0;
	attach(&one, "driver", &token);
	CHECK_EQUAL(capio_attach(&slicer, &other, "e1000e", "driver", &token),
		    -EBUSY);
	CHECK_EQUAL(capio_attach(&slicer, &other, "e1000e", "pilot", &token),
		    -ENOENT);
	CHECK_EQUAL(fakes.claims, 2);
}

TEST(a_role_gets_its_own_slices)
{
	capio_cap_t token, handle;
	struct capio_owner *monitor;
	struct slices slices;

	set_up();
	monitor = attach(&one, "monitor", &token);
	slices = map(monitor, E1000E_REGION_BAR0, &handle);
	CHECK_EQUAL(slices.count, 1);
	CHECK_EQUAL(slices.caps[0].base - monitor->grants[0].address,
		    E1000E_STATUS);
	CHECK(!slices.caps[0].writable && !monitor->grants[0].window->writable);
	CHECK_EQUAL(capio_map(monitor, E1000E_REGION_TX_RING, collect, &slices,
			      &handle),
		    -EACCES);
	CHECK_EQUAL(capio_map(monitor, UINT32_MAX, collect, &slices, &handle),
		    -EACCES);
}

TEST(write_access_is_seen_through_aliases)
{
	capio_cap_t token;
	struct capio_owner *sender;

	set_up();
	sender = attach(&one, "sender", &token);
	CHECK(capio_may_write(sender, E1000E_REGION_BAR0, E1000E_TDT, 4));
	CHECK(!capio_may_write(sender, E1000E_REGION_BAR0, E1000E_TDT - 4, 4));
	CHECK(!capio_may_write(sender, E1000E_REGION_BAR0, E1000E_TDT + 4, 4));
	CHECK(!capio_may_write(sender, E1000E_REGION_BAR0, E1000E_RDT, 4));
}

TEST(a_handle_revokes_only_its_grant)
{
	capio_cap_t token, ring, bar, foreign;
	struct capio_owner *owner;

	set_up();
	map(attach(&other, "monitor", &token), E1000E_REGION_BAR0, &foreign);
	owner = attach(&one, "driver", &token);
	map(owner, E1000E_REGION_TX_RING, &ring);
	map(owner, E1000E_REGION_BAR0, &bar);
	CHECK_EQUAL(capio_unmap(owner, &foreign), -EINVAL);
	CHECK_EQUAL(capio_unmap(owner, &token), -EINVAL);
	CHECK_EQUAL(capio_unmap(owner, &bar), 0);
	CHECK_EQUAL(fakes.open_windows, 2);
	map(owner, E1000E_REGION_BAR0, &foreign);
	CHECK_EQUAL(capio_unmap(owner, &bar), -EINVAL);
}

TEST(a_failed_map_leaves_no_window)
{
	struct slices slices = { .room = 3 };
	capio_cap_t token, handle;

	set_up();
	CHECK_EQUAL(capio_map(attach(&one, "driver", &token),
			      E1000E_REGION_TX_RING, collect, &slices, &handle),
		    -EFAULT);
	CHECK_EQUAL(fakes.open_windows, 0);
}

TEST(grants_are_revoked_before_the_stub_scrubs)
{
	capio_cap_t token, handle;
	struct capio_owner *owner;

	set_up();
	owner = attach(&one, "driver", &token);
	for (uint32_t region = 0; region < E1000E_REGION_COUNT; region++)
		if (capio_slice_count(owner, region))
			map(owner, region, &handle);
	CHECK_EQUAL(fakes.open_windows, 5);
	capio_detach(owner);
	CHECK_EQUAL(fakes.releases, 1);
	CHECK_EQUAL(fakes.windows_at_release, 0);
}

TEST(a_buffer_must_lie_wholly_in_a_dma_grant)
{
	capio_cap_t token, handle, last, wide;
	struct capio_owner *owner;
	uint32_t region, offset;

	set_up();
	owner = attach(&one, "driver", &token);
	last = map(owner, E1000E_REGION_TX_BUFFERS, &handle).caps[63];
#define LOCATE(cap) \
	capio_locate_buffer(owner, cap, 2048, CAPIO_ACCESS_RW, &region, &offset)
	CHECK_EQUAL(LOCATE(&last), 0);
	CHECK_EQUAL(region, E1000E_REGION_TX_BUFFERS);
	CHECK_EQUAL(offset, 63 * 2048);

	/* As DDC would be under page mappings. */
	wide = (capio_cap_t){ true, true, 0, 0, UINT64_MAX, last.address + 1 };
	CHECK_EQUAL(LOCATE(&wide), -EFAULT);
	wide.address = UINT64_MAX - 1;
	CHECK_EQUAL(LOCATE(&wide), -EMSGSIZE);
	wide.address = map(owner, E1000E_REGION_BAR0, &token).caps[0].address;
	CHECK_EQUAL(LOCATE(&wide), -EFAULT);

	CHECK_EQUAL(capio_unmap(owner, &handle), 0);
	CHECK_EQUAL(LOCATE(&last), -EFAULT);
}

/* Reads blobs, each after its 32-bit size, and prints a verdict on each. */
STEP(judge_blobs)
{
	uint32_t size;

	CHECK_EQUAL(capio_device_add(&slicer, &device), 0);
	while (fread(&size, sizeof(size), 1, stdin)) {
		void *exact = malloc(size);

		CHECK_EQUAL(fread(exact, 1, size, stdin), size);
		puts(capio_load(&slicer, exact, size, true, &error) ?
			     error.text :
			     "ok");
		free(exact);
	}
}
