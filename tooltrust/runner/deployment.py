"""The model as it is deployed: the user's system prompt, and the version behind its name."""

from dataclasses import replace

from tooltrust.core.errors import ModelError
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
        f"The server of {model} names the version {named}, and this folder's replies are from"
        f" {stored}. Two versions are never mixed. Add --fresh to set those replies aside and ask"
        " again, or choose another folder with --out."
    )
