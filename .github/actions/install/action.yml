# SPDX-License-Identifier: BSD-2-Clause
name: Install capio
description: Puts the capio that this action came with on the PATH of a Debian container.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        "$GITHUB_ACTION_PATH/../../../ci/install" /opt/capio
        echo /opt/capio/bin >>"$GITHUB_PATH"
