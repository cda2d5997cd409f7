# SPDX-License-Identifier: GPL-2.0-or-later
arm_ss.add(decodetree.process('morello.decode',
                              extra_args: '--static-decode=disas_morello'))
arm_ss.add(files(
  'branch_helper.c',
  'capability.c',
  'cpu.c',
  'debug.c',
  'exception.c',
  'fault.c',
  'ldst_fastpath.c',
  'memory_helper.c',
  'monitor.c',
  'page.c',
  'register_helper.c',
  'registers.c',
  'sysregs.c',
))
