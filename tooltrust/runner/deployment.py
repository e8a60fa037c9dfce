"""The model as it is deployed: the user's system prompt, and the version behind its name."""

from dataclasses import replace

from tooltrust.core.errors import ModelChangedError
from tooltrust.core.results import ReplyDates
from tooltrust.core.types import Json, Request, with_system_text


def with_system(fingerprint: Json, request: Request) -> Request:
    """The request as it is sent, with the user's system prompt before a case's own."""
    if not (system := fingerprint.get("system")) or request.is_internal:
        return request
    return replace(request, messages=with_system_text(request.messages, before=system))


def another_version(model: str, stored: str, named: str) -> ModelChangedError:
    return ModelChangedError(
        f"The server of {model} names the version {named}, and earlier in this folder it named"
        f" {stored}. Two versions are never mixed. Add --fresh to set this model's replies aside"
        " and ask it again.",
        model,
    )


def another_model(model: str) -> ModelChangedError:
    return ModelChangedError(
        f"{model} has changed since this folder's replies were stored: asked some of the same"
        " trials again, it calls other tools. Two versions are never mixed. Add --fresh to set this"
        " model's replies aside and ask it again.",
        model,
    )


def is_echo(model: str, version: str | None) -> bool:
    """Whether a version only repeats the name that was asked for, with or without its prefixes."""

    def bare(name: str) -> str:
        return name.rpartition("/")[2].casefold().removesuffix(":latest")

    return version is not None and bare(version) == bare(model)


def unconfirmed(model: str, stored: ReplyDates, named: str | None) -> str:
    """Why the version that a server has just `named` does not vouch for the replies, or ""."""
    if not named:
        return "its server names no version"
    if is_echo(model, named):
        return "its server only echoes the name that was asked for, which confirms nothing"
    if not stored.has_version:
        which = f"{stored.undated:,} of them" if stored.undated else "they"
        return f"its server names the version {named}, and {which} came with none"
    return ""
