/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Runs an untrusted application in the driver's own address space.
 * <capio/application.h> is the other side. Errors are reported as in libcapio.
 *
 *	app = capio_compartment_open("/lib/compartments/echo", 0, serve, nic);
 *	capio_packet(&loan, frame, length, CAPIO_READ);
 *	capio_compartment_call(app, 0, &loan, 1, &result);
 */
#ifndef CAPIO_COMPARTMENT_H
#define CAPIO_COMPARTMENT_H

#ifdef __CHERI_PURE_CAPABILITY__
#error "compartments are for hybrid code: compile without -mabi=purecap"
#endif

#include <capio/capio.h>
#include <capio/packet.h>
#include <signal.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAPIO_DEFAULT_STACK (64 << 10)

struct capio_compartment;

/*
 * Answers capio_ask(). It runs as the driver, on the thread that made the call,
 * and must return. Trust no argument: check @packet with capio_packet_allows(),
 * and reach its bytes only through it. It is NULL unless the application passed
 * a usable capability, and is good until the service returns.
 */
typedef int64_t capio_service_fn(void *context, uint64_t operation,
				 uint64_t argument,
				 const struct morello_cap *packet);

/*
 * Loads the application at @path, and runs none of it. A @stack_size of 0 is the
 * default. Without a @service, capio_ask() gives -ENOSYS.
 *
 * From then on the kernel refuses this process every system call that it makes
 * in Restricted mode.
 */
struct capio_compartment *capio_compartment_open(const char *path,
						 size_t stack_size,
						 capio_service_fn *service,
						 void *context);
/* EBUSY: it is in a call, and stays as it is. */
int capio_compartment_close(struct capio_compartment *compartment);

/*
 * Runs capio_main(), and lends it @count packets until that returns. A loan
 * allows reading and writing as its capability does, and moves no capability.
 * @result may be NULL.
 *
 * EBUSY: it is in a call already, on this thread or another.
 * EINVAL: a loan is untagged or sealed, or there are too many.
 * ECANCELED: it was evicted, in this call or an earlier one.
 */
int capio_compartment_call(struct capio_compartment *compartment,
			   uint64_t argument, const struct morello_cap *loans,
			   size_t count, uint64_t *result);

/*
 * For an SA_SIGINFO handler, with its last two arguments. Makes this thread's
 * innermost call fail, if there is one. Returns true if the signal interrupted
 * the application, whose call ends when the handler returns. A service is left
 * to finish first. If the signal interrupted another handler, the application
 * runs on until it next asks or returns, so block the signal in those.
 */
bool capio_compartment_evict(const siginfo_t *info, void *context);

/*
 * Takes SIGSEGV, SIGBUS, SIGILL, SIGTRAP and SIGFPE over, so that a fault evicts
 * the application that made it. A revoked grant still gives its error, and any
 * other fault still ends the process.
 */
void capio_compartment_catch_faults(void);

#ifdef __cplusplus
}
#endif

#endif
