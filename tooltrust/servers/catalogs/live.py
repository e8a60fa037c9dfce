"""Ask the running servers among the targets for their tools."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tooltrust.servers.catalogs import consent
from tooltrust.servers.catalogs.configs import Entry
from tooltrust.servers.catalogs.entry_points import entry_points_of
from tooltrust.servers.catalogs.skills.plugins import plugin_of_manifest
from tooltrust.servers.catalogs.variables import Variables
from tooltrust.servers.client.endpoints import address, own_command
from tooltrust.servers.client.secrets import Secrets
from tooltrust.servers.client.server import Server


def url_entry(url: str, headers: Mapping[str, str]) -> Entry:
    variables = Variables(Secrets())
    expanded = {name: variables.expand(value, bare=True) for name, value in headers.items()}
    return Entry("", None, address(url, expanded, variables.secrets))


def command_entry(command: Sequence[str]) -> Entry:
    return Entry("", None, own_command(command))


def approved(
    found: list[Server | Entry],
    may_start: Callable[[Sequence[str]], bool],
    may_sign_in: Callable[[str], bool],
) -> list[Server | Entry]:
    """The same items, with an error in place of each entry that lacks the user's consent."""
    actions, refused = [], list(found)
    for at, item in enumerate(found):
        if not (isinstance(item, Entry) and item.endpoint):
            continue
        if action := consent.to_approve(item, may_sign_in(item.endpoint.shown)):
            actions.append(action)
            error = f"Not started, so not checked. {consent.refusal(item, action)}"
            refused[at] = Server(item.name, file=item.file, error=error)
    return found if not actions or may_start(actions) else refused


def listed(
    found: list[Server | Entry],
    timeout: float | None,
    may_sign_in: Callable[[str], bool],
    with_disabled: bool,
) -> list[Server]:
    live = {at: e.endpoint for at, e in enumerate(found) if isinstance(e, Entry) and e.endpoint}
    answers = {}
    if live:
        from tooltrust.servers.client.listing import list_all

        replies = list_all(list(live.values()), timeout, may_sign_in)
        answers = dict(zip(live, replies, strict=True))
    servers = []
    for at, item in enumerate(found):
        if isinstance(item, Entry):
            answer = answers.get(at) or Server(item.name, error=item.error)
            if (keys := item.restrictions.unsupported) and not with_disabled:
                warning = f"The config's {', '.join(map(ascii, keys))} is not applied."
                answer = replace(answer, warnings=(*answer.warnings, warning))
            warnings = (*answer.warnings, *_unread_skills(item.file))
            entry_points = entry_points_of(item.endpoint)
            disabled = item.restrictions.disabled_among(answer.tools)
            item = replace(answer, name=item.name or answer.name, file=item.file, disabled=disabled)
            item = replace(item, warnings=warnings, entry_points=entry_points)
        servers.append(item)
    return servers


def _unread_skills(config: Path | None) -> list[str]:
    folder = plugin_of_manifest(config) if config else None
    if folder and any((folder / name).is_dir() for name in ("skills", "commands", "agents")):
        return [f"Did not read the plugin's skills. Name its folder, {folder}, as a target."]
    return []
