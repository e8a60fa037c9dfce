"""Checks of real output against the manual."""

from docs.reference.generate import RUN_FILES


def assert_trials_described(study, lines):
    always = {name for name in RUN_FILES[study] if not name.endswith("?")}
    known = {name.removesuffix("?") for name in RUN_FILES[study]}
    assert lines
    for line in lines:
        assert always <= line.keys() <= known, "See docs/reference/run_files.yaml."
