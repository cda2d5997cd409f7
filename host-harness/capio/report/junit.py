# SPDX-License-Identifier: BSD-2-Clause
"""junit.xml, which CI servers show as a list of tests."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from capio.report.grades import Grade
from capio.report.summary import Case, Summary
from capio.text import plain

_TAGS = {Grade.FAIL: "failure", Grade.ERROR: "error", Grade.SKIP: "skipped"}


def render(summary: Summary) -> str:
    """A suite for each run, and an error for each gap, so that no gap looks green."""
    root = Element("testsuites", name="capio")
    taken: set[tuple[str, str]] = set()
    for part in summary.parts:
        place = summary.place(part.path)
        suite = _add(root, "testsuite", name="capio" if place == "." else f"capio/{place}")
        if part.document.finished:
            suite.set("timestamp", plain(part.document.finished).plain)
        properties = _add(suite, "properties")
        for name, version in part.document.versions.items():
            _add(properties, "property", name=name, value=version)
        for case in (case for case in summary.cases if case.part is part):
            group = f"capio.{'control.' * case.is_control}{case.manifest}"
            # Servers keep one result for each name, so a pass could hide a failure.
            name = f"{case.name} ({place})" if (group, case.name) in taken else case.name
            taken.add((group, name))
            _case(suite, case, group, name)
    if summary.gaps:
        suite = _add(root, "testsuite", name="capio/testbed")
        for number, gap in enumerate(summary.gaps, 1):
            test = _add(suite, "testcase", classname="capio", name=f"gap {number}", time="0")
            _add(test, "error", gap, type="incomplete", message=gap.partition("\n")[0])
    for element in (root, *root):
        _total(element)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _case(suite: Element, case: Case, group: str, name: str) -> None:
    outcome = case.entry.outcome
    test = _add(suite, "testcase", classname=group, name=name, time=f"{case.entry.seconds:.3f}")
    if tag := _TAGS.get(case.grade):
        _add(test, tag, case.reason, type=outcome, message=case.reason.partition("\n")[0])
    _add(test, "system-out", f"{outcome} under {case.protection}: {case.entry.reason}")


def _total(element: Element) -> None:
    tests = list(element.iter("testcase"))
    element.set("tests", str(len(tests)))
    for key, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        element.set(key, str(len(list(element.iter(tag)))))
    element.set("time", f"{sum(float(test.attrib['time']) for test in tests):.3f}")


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    """XML cannot hold most control characters, even escaped, so they are spelt out."""
    element = SubElement(parent, tag, {key: plain(v).plain for key, v in attributes.items()})
    element.text = plain(text).plain
    return element
