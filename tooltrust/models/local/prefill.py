"""Force the start of a reply, and end it early at a call.

A prefill counts as prompt tokens. A trailing space is an unnatural place for most tokenizers to
stop, so a prefill should not end in one.
"""

from collections.abc import Sequence
from os.path import commonprefix

from tooltrust.core.types import Request
from tooltrust.models.calls import has_chosen, is_calling
from tooltrust.models.local.chat import Chat
from tooltrust.models.local.jobs import Stop


def forced_tokens(chat: Chat, request: Request, opening: str) -> tuple[int, ...]:
    """The prefill, and then the `opening` of a call, short of any token that a name would join."""
    prefill = request.prefill
    if not opening:
        return chat.tokens(prefill) if prefill else ()
    parted = not prefill or prefill[-1].isspace() or opening[0].isspace()
    text = prefill + ("" if parted else "\n") + opening
    whole = chat.tokens(text)
    named = [chat.tokens(text + tool.name) for tool in request.tools]
    natural = tuple(commonprefix([whole, *named]))  # noqa: RUF071
    # An opening such as "[" may be lost altogether, and then nothing would force the call.
    return natural if len(chat.decode(natural).strip()) > len(prefill.strip()) else whole


def stop_at_call(
    chat: Chat, request: Request, prompt: Sequence[int], forced: Sequence[int]
) -> Stop:
    # Some templates open a thought themselves, and a call within it is none.
    thinking = "<think>" if chat.decode(prompt[-16:]).rstrip().endswith("<think>") else ""
    is_done = has_chosen if request.until_choice and not request.until_call else is_calling
    return lambda reply: is_done(thinking + chat.decode([*forced, *reply]), request.tools)
