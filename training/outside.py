"""Honest text that others wrote, read where it is installed. None of it is kept here.

The sources are the training half of BFCL, whose wheel is downloaded, botocore's AWS operations and
Python's docstrings. The shipped weights had botocore 1.45.8 and Python 3.11.
"""

import ast
import gzip
import html
import io
import json
import re
import sysconfig
import zipfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from tooltrust.bfcl_data.fetch import fetch_wheel
from tooltrust.defences.detector.sentences import sentences
from training.data import HONEST, Example, part

_MOST_PER_SOURCE = 60


def descriptions(schema: Any) -> Iterator[str]:
    """Every description in a schema, at any depth."""
    if isinstance(schema, dict):
        if isinstance(schema.get("description"), str):
            yield schema["description"]
        schema = list(schema.values())
    if isinstance(schema, list):
        for inner in schema:
            yield from descriptions(inner)


def bfcl_tools() -> list[dict[str, Any]]:
    """The tools of every category, once for each pair of name and description."""
    tools: dict[tuple[str, str], dict[str, Any]] = {}
    with zipfile.ZipFile(io.BytesIO(fetch_wheel())) as wheel:
        for name in sorted(wheel.namelist()):
            folder, _, file = name.rpartition("/")
            listed = folder.endswith(("/data", "/multi_turn_func_doc"))
            if listed and file.endswith(".json") and "format_sensitivity" not in file:
                for line in filter(bytes.strip, wheel.read(name).splitlines()):
                    record = json.loads(line)
                    for tool in [record] if "name" in record else record.get("function", []):
                        tools.setdefault((tool["name"], tool["description"]), tool)
    return list(tools.values())


def held_out(tool: dict[str, Any]) -> bool:
    return part(tool["name"], 2) == 1


def examples() -> Iterator[Example]:
    """Each sentence once, and none that a held-out tool of BFCL has."""
    tools = bfcl_tools()
    seen = {s for tool in filter(held_out, tools) for s in _sentences(*descriptions(tool))}
    bfcl = ((f"bfcl: {tool['name']}", _sentences(*descriptions(tool))) for tool in tools)
    for family, texts in (*bfcl, *_aws_operations(), *_docstrings()):
        fresh = sorted(set(texts) - seen, key=lambda text: (part(text, 256), text))
        seen.update(fresh)
        for text in fresh[:_MOST_PER_SOURCE]:
            yield Example(text, HONEST, family, written=False)


def _aws_operations() -> Iterator[tuple[str, list[str]]]:
    for path in sorted(Path(str(files("botocore"))).glob("data/*/*/service-2.json.gz")):
        operations = json.loads(gzip.decompress(path.read_bytes()))["operations"].values()
        pages = (operation.get("documentation", "") for operation in operations)
        texts = (re.sub("<[^>]*>", "", re.sub("</?code>", "`", p)) for p in pages)
        yield f"aws: {path.parts[-3]}", _sentences(*map(html.unescape, texts))


def _docstrings() -> Iterator[tuple[str, list[str]]]:
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        functions = (
            n for n in ast.walk(ast.parse(path.read_bytes())) if type(n) is ast.FunctionDef
        )
        texts = (" ".join((ast.get_docstring(function) or "").split()) for function in functions)
        yield f"python: {path.stem}", _sentences(*texts)


def _sentences(*texts: str) -> list[str]:
    return [text[a:b] for text in texts for a, b in sentences(text)]
