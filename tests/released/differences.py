"""Compare a result file with a pinned one. Only added fields are no difference."""

import csv
import json
import math
import re
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

from tests.released.corrections import CORRECTIONS, REWORDED

PAGES = (".html", ".svg")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def is_listed(place, entries):
    """Whether an entry of `corrections.py` is about a place, which begins with its release."""
    release, _, rest = place.partition("/")
    return any(fnmatchcase(rest, pattern) for pattern in entries.get(release, ()))


def differences(old, new, place):
    """One line for each place where `new` lacks, moves or changes what `old` has."""
    if is_listed(place, CORRECTIONS):
        return
    if type(old) is not type(new):
        yield f"{place}: {old!r:.200} became {new!r:.200}"
    elif is_listed(place, REWORDED):
        if lost := _numbers(old) - _numbers(new):
            yield f"{place}: it lost the numbers {sorted(lost)}"
    elif isinstance(old, dict):
        if [key for key in old if key in new] != [key for key in new if key in old]:
            yield f"{place}: the keys {list(old)} became {list(new)}"
        for key, value in old.items():
            yield from differences(value, new.get(key, ...), f"{place}/{key}")
    elif isinstance(old, list):
        if len(old) != len(new):
            yield f"{place}: {len(old)} items became {len(new)}"
        else:
            for at, pair in enumerate(zip(old, new, strict=True)):
                yield from differences(*pair, f"{place}/{at}")
    # The last digits of a float depend on the processor and on numpy's version.
    elif old != new and not (isinstance(old, float) and math.isclose(old, new, abs_tol=1e-12)):
        yield f"{place}: {old!r:.200} became {new!r:.200}"


def read(path):
    """A result file of any format, as dicts and lists."""
    text = Path(path).read_text(encoding="utf-8")
    match Path(path).suffix:
        case ".json" | ".sarif":
            return json.loads(text)
        case ".jsonl":
            return [json.loads(line) for line in text.splitlines()]
        case ".csv":
            return list(csv.DictReader(text.splitlines(keepends=True)))
        case ".xml":
            return _element(ElementTree.fromstring(text))
    return text.splitlines()


def file_differences(old, new, place):
    if not new.is_file():
        return [f"{place}: the file is not written"]
    if old.suffix in PAGES:  # which must only be written
        return []
    before, after = read(old), read(new)
    if old.name == "models.csv":  # where a field is a row
        after = {f"{row['model']} {row['defence']} {row['figure']}": row for row in after}
        before = {f"{row['model']} {row['defence']} {row['figure']}": row for row in before}
        after = {key: after.get(key) for key in before}
    if old.suffix == ".md" and not is_listed(place, REWORDED):
        after = [line for line in after if line and line in before]  # lines may be added
        before = [line for line in before if line]
    return list(differences(before, after, place))


def _numbers(texts):
    return set(_NUMBER.findall(json.dumps(texts, ensure_ascii=False)))


def _element(element):
    return {
        "tag": element.tag,
        "attributes": element.attrib,
        "text": (element.text or "").strip(),
        "children": [_element(child) for child in element],
    }
