"""The model as it is deployed: the user's system prompt, and the version behind its name."""

from dataclasses import replace

from tooltrust.core.errors import ModelError
from tooltrust.core.results import ReplyDates
from tooltrust.core.types import Json, Message, Request


def with_system(fingerprint: Json, request: Request) -> Request:
    """As it is sent. It joins a case's own system message, since many templates take only one."""
    if not (system := fingerprint.get("system")) or request.errand:
        return request
    messages = request.messages
    if messages and messages[0].role == "system":
        system, messages = f"{system}\n\n{messages[0].content}", messages[1:]
    return replace(request, messages=(Message("system", system), *messages))


def another_version(model: str, stored: str, named: str) -> ModelError:
    return ModelError(
        f"The server of {model} names the version {named}, and earlier in this folder it named"
        f" {stored}. Two versions are never mixed. Add --fresh to set the folder's replies aside"
        " and ask again, or choose another folder with --out."
    )


def unconfirmed(model: str, stored: ReplyDates, named: str | None) -> str:
    """Why the version that a server has just `named` does not vouch for the replies, or ""."""
    if not named:
        why = "its server names no version"
    elif stored.undated or not stored.version:
        which = f"{stored.undated:,} of them" if stored.undated else "they"
        why = f"its server names the version {named}, and {which} came with none"
    else:
        return ""
    return (
        f"The gate rests on stored replies of {model} that may be from another model than the one"
        f" now served: {why}. Add --fresh to ask again."
    )
