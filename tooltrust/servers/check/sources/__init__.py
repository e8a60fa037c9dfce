"""Where a finding's text is written: in the file that was checked, or in the working tree."""

from collections.abc import Sequence
from pathlib import Path

from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.sources.search import Sources
from tooltrust.servers.client.server import Skill

MOST_SEARCHES = 200
MOST_GUESSES = 3


def shown_path(path: Path) -> str:
    whole, here = path.absolute(), Path.cwd()
    return (whole.relative_to(here) if whole.is_relative_to(here) else path).as_posix()


def locate_in_skill(finding: Finding, skill: Skill) -> None:
    finding.file, finding.line = shown_path(Path(skill.file)), skill.lines.get(finding.field, 1)


def locate(findings: Sequence[Finding], servers: Sequence[Server], skip: Sequence[Path]) -> None:
    """Fill in `file` and `line` where they are certain, and `guesses` where they are not."""
    sources, searches = Sources(servers, skip), 0
    names = {server.name for server in servers}
    skills = {
        (server.name, tool["name"]): skill
        for server in servers
        for tool, skill in zip(server.tools, server.skills, strict=False)
    }
    folders = {server for server, _ in skills}
    for finding in findings:
        server, tool = finding.server, finding.tool
        if finding.file or server not in names:
            continue
        if server in folders:
            if skill := skills.get((server, tool)):
                locate_in_skill(finding, skill)
            continue
        if definition := sources.definition(server, tool):
            finding.file, finding.line = shown_path(definition[0]), definition[1]
        text = finding.text if finding.start is not None or finding.rule == "changed" else ""
        if is_live := sources.is_live(server):
            searches += bool(text)
            if not text or searches > MOST_SEARCHES:
                continue
        elif not text and finding.field not in ("description", "instructions"):
            continue
        location = sources.find(server, tool, finding.field, text, finding.start)
        # In a target, two equal texts of one tool are a few lines apart.
        if place := location.certain or (None if is_live else next(iter(location.others), None)):
            finding.file, finding.line = shown_path(place.file), place.line
        else:
            guesses = (place for place in location.others if place.origin in ("source", "build"))
            finding.guesses = [f"{shown_path(p.file)}:{p.line}" for p in guesses][:MOST_GUESSES]
