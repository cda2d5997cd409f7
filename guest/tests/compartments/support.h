/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef TESTS_COMPARTMENTS_SUPPORT_H
#define TESTS_COMPARTMENTS_SUPPORT_H

#include "../check.h"
#include "subject.h"

#include <capio/compartment.h>
#include <errno.h>
#include <string.h>

/* @failure is true, with this errno and a message that has @text. */
#define CHECK_REFUSED(failure, error, text)                               \
	do {                                                              \
		CHECK(failure);                                           \
		if (errno != (error) || !strstr(capio_error(), text))     \
			test_fail(__FILE__, __LINE__,                     \
				  "expected errno %d and \"%s\": %d, %s", \
				  error, text, errno, capio_error());     \
	} while (0)

static inline struct capio_compartment *open_subject(capio_service_fn *service,
						     void *context)
{
	struct capio_compartment *subject =
		capio_compartment_open(SUBJECT, 0, service, context);

	if (!subject)
		test_fail(__FILE__, __LINE__, "%s", capio_error());
	return subject;
}

static inline uint64_t call(struct capio_compartment *subject, enum order order,
			    const struct morello_cap *loans, size_t count)
{
	uint64_t result;

	if (capio_compartment_call(subject, order, loans, count, &result))
		test_fail(__FILE__, __LINE__, "%s", capio_error());
	return result;
}

#endif
