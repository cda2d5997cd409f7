#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Stands in for Linux's: merge_config.sh -m CONFIG FRAGMENT
cat "$3" >>"$2"
