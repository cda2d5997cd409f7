// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "defences.h"

static const char *const defence_names[CAPIO_DEFENCE_COUNT] = {
	[CAPIO_DEFENCE_SEAL] = "seal",
	[CAPIO_DEFENCE_OWNER] = "owner",
	[CAPIO_DEFENCE_SERIAL] = "serial",
	[CAPIO_DEFENCE_EXCLUSIVE] = "exclusive",
	[CAPIO_DEFENCE_BUFFER] = "buffer",
	[CAPIO_DEFENCE_REVOCATION] = "revocation",
	[CAPIO_DEFENCE_SCRUB] = "scrub",
	[CAPIO_DEFENCE_QUIET] = "quiet",
	[CAPIO_DEFENCE_LOCK] = "lock",
	[CAPIO_DEFENCE_IOMMU] = "iommu",
	[CAPIO_DEFENCE_USER] = "user",
	[CAPIO_DEFENCE_DESCENT] = "descent",
	[CAPIO_DEFENCE_NARROWING] = "narrowing",
	[CAPIO_DEFENCE_HOLDER] = "holder",
	[CAPIO_DEFENCE_MOVE] = "move",
	[CAPIO_DEFENCE_SENDER] = "sender",
	[CAPIO_DEFENCE_VERIFIER] = "verifier",
	[CAPIO_DEFENCE_HANDLER] = "handler",
	[CAPIO_DEFENCE_RESTRICTED] = "restricted",
	[CAPIO_DEFENCE_SLICES] = "slices",
	[CAPIO_DEFENCE_REGISTERS] = "registers",
	[CAPIO_DEFENCE_OPAQUE] = "opaque",
	[CAPIO_DEFENCE_KEY] = "key",
	[CAPIO_DEFENCE_FRAME] = "frame",
};

static uint32_t switched_off CAPIO_FIXED_AFTER_START;

static int find_defence(const char *name, size_t length)
{
	for (int defence = 0; defence < CAPIO_DEFENCE_COUNT; defence++)
		if (strlen(defence_names[defence]) == length &&
		    !memcmp(defence_names[defence], name, length))
			return defence;
	return -ENOENT;
}

int capio_switch_off(const char *names, struct capio_error *error)
{
	uint32_t chosen = 0;

	while (*names) {
		size_t length = strcspn(names, ",");
		int defence = find_defence(names, length);

		if (defence < 0)
			return capio_refuse(error,
					    "no defence is named \"%.*s\"",
					    (int)length, names);
		chosen |= 1u << defence;
		names += length + (names[length] == ',');
	}
	switched_off = chosen;
	return 0;
}

bool capio_defends(enum capio_defence defence)
{
	return !(switched_off & 1u << defence);
}

const char *capio_defence_name(enum capio_defence defence)
{
	return defence_names[defence];
}
