// SPDX-License-Identifier: BSD-2-Clause
#include "faults.h"

#include <signal.h>

#include "../../attacks/sweep/attempt.h"

const char *fault_name(int fault)
{
	switch (fault) {
	case 0:
		return "ok";
	case ATTEMPT_BUS_ERROR:
		return "bus-error";
	case SEGV_CAPTAGERR:
		return "tag";
	case SEGV_CAPSEALEDERR:
		return "seal";
	case SEGV_CAPBOUNDSERR:
		return "bounds";
	case SEGV_CAPPERMERR:
		return "permission";
	case SEGV_MAPERR:
		return "unmapped";
	default:
		return "page-fault";
	}
}
