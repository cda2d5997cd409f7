/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The variants of a capability branch, as the translator hands them on.
 */
#ifndef TARGET_ARM_MORELLO_BRANCH_H
#define TARGET_ARM_MORELLO_BRANCH_H

enum {
    BRANCH_LINK = 1 << 0,
    BRANCH_WANTS_SENTRY = 1 << 1, /* under CCTLR.SBL, refuse anything else */
    BRANCH_MAY_RESTRICT = 1 << 2, /* may leave Executive mode */
};

#endif
