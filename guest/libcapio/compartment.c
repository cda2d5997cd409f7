// SPDX-License-Identifier: BSD-2-Clause
/* Calls into compartments, their loans, and their eviction. */
#include "gate.h"

#include <capio/grant.h>
#include <capio/ioctl.h>
#include <capio/signal-frame.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* That of this thread's innermost call, or NULL. */
static _Thread_local struct capio_compartment *volatile current;

static int confine(void)
{
	int fd = open(CAPIO_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	int result = fd < 0 ? -1 : ioctl(fd, CAPIO_IOC_CONFINE);

	if (result)
		capio_fail(errno, "cannot confine a compartment: %s: %m",
			   CAPIO_DEVICE_PATH);
	if (fd >= 0)
		close(fd);
	return result;
}

static void seal_entry(struct morello_cap *entry)
{
	uint64_t cap;

	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(%0, %1, 0) MORELLO_SEAL_SENTRY(%0, %0) MORELLO_STR(%0, %1, 0)
			 : "=&r"(cap) : "r"(entry) : "memory");
	/* clang-format on */
}

static void make_entry(struct morello_cap *slot, void (*function)(void))
{
	struct morello_cap entry;

	morello_get_pcc(&entry);
	morello_set_address(&entry, &entry, (uintptr_t)function);
	seal_entry(&entry);
	morello_copy(slot, &entry);
}

static void destroy(struct capio_compartment *compartment)
{
	int error = errno;

	if (compartment->memory)
		munmap(compartment->memory, compartment->size);
	free(compartment->path);
	free(compartment);
	errno = error;
}

struct capio_compartment *capio_compartment_open(const char *path,
						 size_t stack_size,
						 capio_service_fn *service,
						 void *context)
{
	struct capio_compartment *compartment =
		capio_alloc_slots(sizeof(*compartment));

	if (!compartment || !(compartment->path = strdup(path))) {
		free(compartment);
		capio_fail(ENOMEM, "no memory for %s", path);
		return NULL;
	}
	if (capio_load_application(compartment,
				   stack_size ?: CAPIO_DEFAULT_STACK) ||
	    confine()) {
		destroy(compartment);
		return NULL;
	}
	compartment->service = service;
	compartment->context = context;
	seal_entry(&compartment->pcc);
	make_entry(&compartment->inbox->ask, capio_gate_ask);
	make_entry(&compartment->inbox->leave, capio_gate_leave);
	return compartment;
}

/* It has one stack and one inbox, and so one call at a time. */
static int claim(struct capio_compartment *compartment)
{
	if (__atomic_exchange_n(&compartment->busy, true, __ATOMIC_ACQUIRE))
		return capio_fail(EBUSY, "%s is in a call", compartment->path);
	return 0;
}

int capio_compartment_close(struct capio_compartment *compartment)
{
	if (claim(compartment))
		return -1;
	destroy(compartment);
	return 0;
}

static bool is_usable(const struct morello_cap *cap)
{
	return morello_tag(cap) && !morello_sealed(cap);
}

/* What crosses is for bytes alone, points at its first, and is not Global. */
static void make_local(struct morello_cap *dst, const struct morello_cap *src)
{
	morello_set_address(dst, src, morello_base(src));
	morello_clear_perms(dst, dst,
			    MORELLO_PERM_ALL & ~(CAPIO_READ | CAPIO_WRITE));
}

int64_t capio_gate_serve(struct capio_compartment *compartment,
			 uint64_t operation, uint64_t argument)
{
	struct morello_cap *packet = &compartment->packet;

	if (!compartment->service)
		return -ENOSYS;
	if (is_usable(packet))
		make_local(packet, packet);
	else
		packet = NULL;
	return compartment->service(compartment->context, operation, argument,
				    packet);
}

static int report_eviction(const struct capio_compartment *compartment)
{
	static const char *const faults[] = {
		[SEGV_CAPTAGERR] = "tag",
		[SEGV_CAPSEALEDERR] = "seal",
		[SEGV_CAPBOUNDSERR] = "bounds",
		[SEGV_CAPPERMERR] = "permission",
	};
	const siginfo_t *info = &compartment->eviction;
	char where[32] = "";

	if (compartment->evicted_at)
		snprintf(where, sizeof(where), " at %#" PRIxPTR,
			 compartment->evicted_at);
	if (info->si_signo == SIGSEGV && info->si_code >= SEGV_CAPTAGERR &&
	    info->si_code <= SEGV_CAPPERMERR)
		return capio_fail(ECANCELED,
				  "%s was evicted%s by a %s fault on %p",
				  compartment->path, where,
				  faults[info->si_code], info->si_addr);
	return capio_fail(ECANCELED, "%s was evicted%s by signal %d (%s)",
			  compartment->path, where, info->si_signo,
			  sigabbrev_np(info->si_signo) ?: "real-time");
}

int capio_compartment_call(struct capio_compartment *compartment,
			   uint64_t argument, const struct morello_cap *loans,
			   size_t count, uint64_t *result)
{
	struct morello_cap *slots = compartment->inbox->loans;
	struct capio_compartment *outer = current;
	uint64_t value = 0;
	int status = 0;

	if (count > CAPIO_MAX_LOANS)
		return capio_fail(EINVAL,
				  "cannot lend %s %zu packets: %d is the most",
				  compartment->path, count, CAPIO_MAX_LOANS);
	for (size_t i = 0; i < count; i++)
		if (!is_usable(&loans[i]))
			return capio_fail(EINVAL, "loan %zu to %s is %s", i,
					  compartment->path,
					  morello_tag(&loans[i]) ? "sealed" :
								   "untagged");
	if (claim(compartment))
		return -1;

	if (!compartment->eviction.si_signo) {
		for (size_t i = 0; i < count; i++)
			make_local(&slots[i], &loans[i]);
		current = compartment;
		value = capio_gate_enter(compartment, argument);
		current = outer;
		/* The gate has cleared the registers, so no other copy is left. */
		for (size_t i = 0; i < count; i++)
			morello_clear(&slots[i]);
	}
	if (compartment->eviction.si_signo)
		status = report_eviction(compartment);
	else if (result)
		*result = value;
	__atomic_store_n(&compartment->busy, false, __ATOMIC_RELEASE);
	return status;
}

bool capio_compartment_evict(const siginfo_t *info, void *context)
{
	mcontext_t *frame = &((ucontext_t *)context)->uc_mcontext;
	struct morello_record *record = morello_find_record(frame);
	struct capio_compartment *compartment = current;
	bool inside, departing;

	if (!record || !compartment)
		return false;
	/* An application can branch to any bits that it likes, but for the tag. */
	inside = !morello_tag(&record->pcc) ||
		 !(morello_perms(&record->pcc) & MORELLO_PERM_EXECUTIVE);
	departing = frame->pc >= (uintptr_t)capio_gate_depart &&
		    frame->pc < (uintptr_t)capio_gate_ask;

	/* The gate looks at this, so no application can hide in its services. */
	if (!compartment->eviction.si_signo) {
		compartment->eviction = *info;
		if (inside)
			compartment->evicted_at =
				frame->pc -
				((uintptr_t)compartment->inbox + INBOX_SIZE);
	}
	if (frame->sp != compartment->frame || !(inside || departing))
		return false;

	morello_get_pcc(&record->pcc);
	frame->pc = (uintptr_t)capio_gate_leave;
	frame->pstate &= ~MORELLO_PSTATE_C64;
	return true;
}

static void evict_or_die(int signo, siginfo_t *info, void *context)
{
	bool is_fault = info->si_code > 0;

	if (signo == SIGSEGV)
		capio_grant_recover(info);
	if (is_fault && capio_compartment_evict(info, context))
		return;
	/* A fault comes again by itself, with its details. */
	signal(signo, SIG_DFL);
	if (!is_fault)
		raise(signo);
}

void capio_compartment_catch_faults(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGTRAP,
				      SIGFPE };
	const struct sigaction action = { .sa_sigaction = evict_or_die,
					  .sa_flags = SA_SIGINFO | SA_NODEFER };

	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigaction(faults[i], &action, NULL);
}
