# SPDX-License-Identifier: BSD-2-Clause


def pytest_configure(config):
    # `pytest_plugins` is refused in this folder when pytest is given the checkout's root.
    config.pluginmanager.import_plugin("capio.plugin")
