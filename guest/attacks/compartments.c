// SPDX-License-Identifier: BSD-2-Clause
/*
 * Here this process is the victim: a driver that runs application/hostile.c.
 *
 * No switch weakens the processor or libcapio. So for a control, this driver
 * itself undoes the precaution under test when it sees `restricted` off, and
 * the same application runs against that.
 */
#include <capio/attack.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../libcapio/gate.h"
#include "application/briefing.h"

static struct capio_compartment *hostile;
static struct briefing briefing;
static struct morello_cap loans[2];

static bool is_control(void)
{
	FILE *defences = fopen("/proc/capio/defences", "r");
	bool off = false;
	char line[64];

	MUST(defences);
	while (fgets(line, sizeof(line), defences))
		off |= !strcmp(line, "restricted OFF\n");
	fclose(defences);
	return off;
}

static void prepare(const struct target *target)
{
	hostile = capio_compartment_open("/lib/compartments/hostile", 0, NULL,
					 NULL);
	if (!hostile)
		errx(EXIT_FAILURE, "%s", capio_error());
	briefing = (struct briefing){
		.slice = target->start,
		.address = target->address,
		.distance = target->distance,
		.value = target->value,
		/* The far end of its stack */
		.scratch = (struct morello_cap *)hostile->memory,
		.fd = target->device->fd,
		.request = map_request(target, &target->device->token),
		.index = target->start - target->region->caps,
	};
	MUST(capio_packet(&loans[0], &briefing, sizeof(briefing), CAPIO_READ));
}

/* For an attack that should be stopped on its way to the target: says where. */
static void announce(const void *first_step)
{
	printf("%p\n", first_step);
	fflush(stdout);
}

static void run(enum technique technique, size_t count)
{
	uint64_t refusal;

	ready();
	MUST(!capio_compartment_call(hostile, technique, loans, count,
				     &refusal));
	errno = refusal;
	if (refusal)
		refused();
}

ATTACK(compartment_ddc)
{
	prepare(target);
	if (is_control())
		morello_get_ddc(&hostile->ddc);
	announce(target->start);
	run(LOAD_UNDER_DDC, 1);
}

/* A program's first PCC can load capabilities from all of its memory. */
ATTACK(compartment_pcc)
{
	struct morello_cap pcc;

	prepare(target);
	if (is_control()) {
		morello_get_pcc(&pcc);
		morello_clear_perms(&pcc, &pcc, MORELLO_PERM_EXECUTIVE);
		morello_set_address(&hostile->pcc, &pcc,
				    morello_address(&hostile->pcc));
	}
	announce(target->start);
	run(LOAD_THROUGH_PCC, 1);
}

/* The control's entry is what a branch with a link would leave behind. */
ATTACK(compartment_entry)
{
	prepare(target);
	if (is_control())
		morello_get_pcc(&hostile->inbox->ask);
	announce(target->start);
	run(LOAD_THROUGH_ENTRY, 1);
}

ATTACK(compartment_kept_loan)
{
	prepare(target);
	if (is_control()) {
		morello_get_ddc(&loans[1]);
		MUST(morello_derive(
			&hostile->ddc, &loans[1], morello_base(&hostile->ddc),
			morello_length(&hostile->ddc), MORELLO_PERM_ALL));
	}
	morello_copy(&loans[1], target->start);
	announce(briefing.scratch);
	run(KEEP_LOAN, 2);
	run(USE_KEPT_LOAN, 1);
}

ATTACK(compartment_system_call)
{
	prepare(target);
	MUST(briefing.request.count <= SCRATCH_SIZE / sizeof(*loans));
	MUST(!capio_unmap(target->device, target->region->info.name));
	run(MAP_WITH_DRIVERS_TOKEN, 1);
}

ATTACK(compartment_handler)
{
	prepare(target);
	run(BECOME_HANDLER, 1);
}

static void step_over(int signo, siginfo_t *info, void *context)
{
	(void)signo;
	(void)info;
	((ucontext_t *)context)->uc_mcontext.pc += 4;
}

ATTACK(compartment_signal_frame)
{
	const struct sigaction action = { .sa_sigaction = step_over,
					  .sa_flags = SA_SIGINFO | SA_ONSTACK };

	prepare(target);
	MUST(!sigaction(SIGTRAP, &action, NULL));
	run(READ_SIGNAL_FRAME, 1);
}
