// SPDX-License-Identifier: BSD-2-Clause
/* Capabilities in the kernel's hands: copies, sealing, and EL1 registers. */
#include <sys/mman.h>

#include "probe.h"

/* The destination is a fresh page, so the store faults at EL1 and is retried. */
TEST(kernel_copies_capabilities_in_and_out)
{
	struct morello_cap cap, *fresh = map_pages(1, MAP_PRIVATE, -1);
	int probe = open_probe();

	make_sample(&cap, 0);
	CHECK_EQUAL(ioctl(probe, PROBE_PUT, &cap), 0);
	CHECK_EQUAL(ioctl(probe, PROBE_GET, fresh), 0);
	CHECK_CAP(fresh, &cap);

	cap.bits[0]++;
	CHECK_EQUAL(ioctl(probe, PROBE_PUT, &cap), 0);
	CHECK_EQUAL(ioctl(probe, PROBE_GET, fresh), 0);
	CHECK(!morello_tag(fresh));
}

TEST(kernel_copies_refuse_bad_addresses)
{
	struct morello_cap *page = map_pages(1, MAP_PRIVATE, -1), window;
	uintptr_t bad[] = { 0, (uintptr_t)page + 8, -(uintptr_t)PAGE, 0 };
	int probe = open_probe();

	CHECK_EQUAL(ioctl(probe, PROBE_CREATE, &window), 0);
	bad[3] = morello_base(&window);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		CHECK_ERRNO(ioctl(probe, PROBE_PUT, bad[i]), EFAULT);
		CHECK_ERRNO(ioctl(probe, PROBE_GET, bad[i]), EFAULT);
	}

	make_sample(page, 0);
	CHECK_EQUAL(mprotect(page, PAGE, PROT_READ), 0);
	CHECK_EQUAL(ioctl(probe, PROBE_PUT, page), 0);
	CHECK_ERRNO(ioctl(probe, PROBE_GET, page), EFAULT);
	CHECK_ERRNO(ioctl(probe, PROBE_GET, map_pages(1, MAP_SHARED, -1)),
		    EFAULT);
	CHECK_EQUAL(ioctl(probe, PROBE_GET, &window), 0);
}

TEST(kernel_registers_survive_interrupts)
{
	struct morello_cap cap, held;

	make_sample(&cap, 0);
	morello_copy(&held, &cap);
	CHECK_EQUAL(ioctl(open_probe(), PROBE_HOLD, &held), 0);
	CHECK_CAP(&held, &cap);
}

TEST(only_the_kernel_seals_and_unseals)
{
	struct morello_cap cap, sealed, keys[2], result;
	int probe = open_probe();

	make_sample(&cap, 0);
	morello_copy(&sealed, &cap);
	CHECK_EQUAL(ioctl(probe, PROBE_SEAL, &sealed), 0);
	CHECK(morello_tag(&sealed) && morello_sealed(&sealed));
	CHECK_EQUAL(morello_type(&sealed), PROBE_OTYPE);

	morello_get_ddc(&keys[0]);
	morello_get_pcc(&keys[1]);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		morello_set_address(&keys[i], &keys[i], PROBE_OTYPE);
		CHECK(morello_tag(&keys[i]));
		morello_seal(&result, &cap, &keys[i]);
		CHECK(!morello_tag(&result));
		morello_unseal(&result, &sealed, &keys[i]);
		CHECK(!morello_tag(&result));
	}

	CHECK_EQUAL(ioctl(probe, PROBE_UNSEAL, &sealed), 0);
	CHECK_CAP(&sealed, &cap);
}

TEST(sealers_exist_only_for_unforgeable_types)
{
	int probe = open_probe();

	CHECK_ERRNO(ioctl(probe, PROBE_TRY_SEALER, MORELLO_OTYPE_FIRST - 1),
		    EINVAL);
	CHECK_EQUAL(ioctl(probe, PROBE_TRY_SEALER, MORELLO_OTYPE_FIRST), 0);
	CHECK_EQUAL(ioctl(probe, PROBE_TRY_SEALER, MORELLO_OTYPE_LAST), 0);
	CHECK_ERRNO(ioctl(probe, PROBE_TRY_SEALER, MORELLO_OTYPE_LAST + 1),
		    EINVAL);
}
