# SPDX-License-Identifier: BSD-2-Clause
"""The host at the far end of the guest's cable: frames, ARP, UDP and TCP.

It needs only the standard library, so that the gateway's process starts quickly.
"""
