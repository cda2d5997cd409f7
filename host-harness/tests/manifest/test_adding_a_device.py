# SPDX-License-Identifier: BSD-2-Clause
"""The listings of docs/adding-a-device.md are the project's own files."""

import re

from capio import paths

PAGE = (paths.ROOT / "docs/adding-a-device.md").read_text()
LISTINGS = re.findall(r"^(Write|Add to) `([^`]+)`:\n\n```\w*\n(.*?)^```$", PAGE, re.M | re.S)


def test_each_listing_is_its_file():
    assert len(LISTINGS) == len(re.findall(r"^```(?!sh)\w+$", PAGE, re.M))
    for verb, name, listing in LISTINGS:
        text = (paths.ROOT / name).read_text()
        assert listing == text if verb == "Write" else listing in text, name


def test_the_page_has_all_that_the_device_needs():
    sources = [*paths.DEVICES.glob("edu/**/*.[ct]*"), *paths.MANIFESTS.glob("edu*")]
    names = {path.relative_to(paths.ROOT).as_posix() for path in sources}
    assert names
    assert names <= {name for verb, name, _ in LISTINGS if verb == "Write"}
