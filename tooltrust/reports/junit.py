"""What every JUnit file needs."""

from xml.etree.ElementTree import Element, indent, tostring

from tooltrust.reports.plain import visible


def document(root: Element) -> str:
    """The file for a `testsuites` element, with its counts filled in."""
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + str(tostring(root, "us-ascii"), "ascii")


def xml_text(text: str) -> str:
    """XML cannot hold controls, lone surrogates, U+FFFE or U+FFFF, even as references."""
    return visible(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
