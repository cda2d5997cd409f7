# SPDX-License-Identifier: GPL-2.0-or-later
system_ss.add(files(
  'coverage.c',
  'guest.c',
  'record.c',
  'trial.c',
  'trials.c',
  'watch.c',
))
