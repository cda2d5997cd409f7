# SPDX-License-Identifier: BSD-2-Clause
"""junit.xml, which CI servers show as a list of tests."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from capio.report import words
from capio.report.cases import Case, Part
from capio.report.conclusion import Conclusion
from capio.report.grades import Grade
from capio.report.summary import Summary
from capio.text import plain

_TAGS = {Grade.FAIL: "failure", Grade.ERROR: "error", Grade.SKIP: "skipped"}


def render(summary: Summary, conclusion: Conclusion) -> str:
    """A suite for each command, and an error for each gap, so that no gap looks green."""
    root = Element("testsuites", name="capio")
    taken: set[tuple[str, str]] = set()
    for part in summary.parts:
        place = summary.place(part.path)
        suite = _suite(root, part, place, conclusion)
        for case in (case for case in summary.cases if case.part is part):
            group = f"capio.{'control.' * case.is_control}{case.policy.name}"
            # Servers keep one result for each name, so a pass could hide a failure.
            name = f"{case.name} ({place})" if (group, case.name) in taken else case.name
            taken.add((group, name))
            _case(suite, case, group, name, summary.under(case))
        _add(suite, "system-out", "\n".join([conclusion.headline, *conclusion.covers]))
    if conclusion.gaps:
        suite = _add(root, "testsuite", name="capio/testbed")
        for number, gap in enumerate(conclusion.gaps, 1):
            test = _add(suite, "testcase", classname="capio", name=f"gap {number}", time="0")
            _add(test, "error", gap, type="incomplete", message=gap.partition("\n")[0])
    for element in (root, *root):
        _total(element)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _suite(root: Element, part: Part, place: str, conclusion: Conclusion) -> Element:
    document = part.document
    name = "capio" + f"/{place}" * (place != ".") + "/audit.json" * part.is_audit
    suite = _add(root, "testsuite", name=name)
    if document.finished:
        suite.set("timestamp", plain(document.finished).plain)
    properties = _add(suite, "properties")
    for key, value in [
        ("headline", conclusion.headline),
        *document.versions.items(),
        ("build", document.build),
        *((f"manifest.{policy.name}", policy.digest) for policy in document.manifests),
    ]:
        if value:
            _add(properties, "property", name=key, value=value)
    return suite


def _case(suite: Element, case: Case, group: str, name: str, under: str) -> None:
    entry, outcome = case.entry, case.outcome
    test = _add(suite, "testcase", classname=group, name=name, time=f"{entry.seconds:.3f}")
    notes = words.grants(entry.causes) + [words.PLAIN_STORE] * entry.plain_store
    if tag := _TAGS.get(case.grade):
        text = "\n".join([case.reason, *notes])
        _add(test, tag, text, type=outcome, message=case.reason.partition("\n")[0])
    _add(test, "system-out", "\n".join([f"{outcome} under {under}: {case.reason}", *notes]))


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
