/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Moving a running emulator's files, so that it can serve one run after another.
 */
#include "qemu/osdep.h"
#include "monitor/monitor.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-checkpoint.h"

void qmp_change_directory(const char *fdname, Error **errp)
{
    int fd = monitor_get_fd(monitor_cur(), fdname, errp);

    if (fd < 0) {
        return;
    }
    if (fchdir(fd)) {
        error_setg_errno(errp, errno, "cannot change to '%s'", fdname);
    }
    close(fd);
}

void qmp_redirect_output(const char *file, Error **errp)
{
    int fd = qemu_create(file, O_WRONLY | O_TRUNC, 0666, errp);

    if (fd < 0) {
        return;
    }
    fflush(stdout);
    if (dup2(fd, STDOUT_FILENO) < 0 || dup2(fd, STDERR_FILENO) < 0) {
        error_setg_errno(errp, errno, "cannot write to '%s'", file);
    }
    close(fd);
}
