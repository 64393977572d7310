"""This module writes a verdict as JUnit XML, which CI systems show as test results."""

import re
from collections import Counter
from xml.etree import ElementTree

from lab.core.checks import Verdict

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def verdict_junit(verdict: Verdict) -> bytes:
    tally = Counter(check.status for check in verdict.checks)
    totals = {
        "tests": str(len(verdict.checks)),
        "failures": str(tally["failed"]),
        "errors": "0",
        "skipped": str(tally["skipped"]),
    }
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", totals, name="lab verify")
    ElementTree.SubElement(
        ElementTree.SubElement(suite, "properties"), "property", name="lineage", value=verdict.lineage
    )
    for check in verdict.checks:
        name, detail = (_NOT_XML.sub("\ufffd", text) for text in (check.name, check.detail))
        case = ElementTree.SubElement(suite, "testcase", classname=name.partition(".")[0], name=name)
        if check.status != "passed":
            tag = "failure" if check.status == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=detail.partition("\n")[0]).text = detail
    ElementTree.indent(suites)
    document: bytes = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
