"""Whose fault a failed request is, and whether trying again can help."""

import json
import math
import re
import time
from email.utils import parsedate_to_datetime

import httpx

from tooltrust.core.errors import ModelError, QuotaError
from tooltrust.core.options import public
from tooltrust.core.types import Failure, Reply
from tooltrust.models.remote import keys
from tooltrust.models.remote.connection import LARGEST_REPLY, Exchange, OversizeError
from tooltrust.models.remote.endpoint import Endpoint
from tooltrust.models.remote.gateway import causes


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_BROKEN_CALL = _any_of(
    "MALFORMED_FUNCTION_CALL",
    "error parsing tool call",
    "tool_use_failed",
    "failed to parse (?:tool call|input at pos)",
    "invalid sequence as part of ToolUse",
)
_NO_QUOTA = _any_of(
    "insufficient[_ ](?:quota|credits|balance)",
    "credit balance is too low",
    "billing_(?:error|hard_limit|not_active)",
    "reached your specified .{0,20}usage limits",
    r'"quotaId":\s*"[^"]*PerDay',  # Gemini's prose is the same as for a limit per minute
    "too many tokens per day",
    "free-models-per-day",
    r"quota exceeded.{0,200}\blimit: 0\b",
    "budget (?:has been |is )?exceeded|exceeded ?budget",
)
_TOO_LARGE = _any_of("request (?:is )?too large", "single request (?:exceeds|is larger)")
_LIMIT = re.compile(r"\blimit:? (\d[\d,]{0,15}).{0,40}?\brequested:? ~?(\d[\d,]{0,15})", re.I)
_NO_TOOLS = _any_of(r"support(?:s|ed)?\b.{0,30}(?:tool|function)", "tools?.{0,30}not supported")
_NOT_THE_NAME = _any_of("no (?:endpoints|allowed providers)", "data policy", "deprecated|retired")
_ABOUT_KEY = _any_of("key", "token", "credential", "authenticat", "unauthori[sz]ed", "signature")
# A header other than the one that carries the provider's key.
_OTHER_HEADER = _any_of(r"\bheaders?\b", r"\bx-[a-z]+", "subscription[- ]key")
_KEY_HEADER = _any_of(r"(?<![\w-])(?:authorization|authentication|(?:x-(?:goog-)?)?api-key)\b")
_BAD_KEY = _any_of(
    "API[_ ]key[_ ](?:not valid|invalid|expired)", "(?:invalid|incorrect)[_ ]api[_ ]key"
)
_NO_MODEL = _any_of(
    "model_not_found",
    "invalid model",
    "model identifier is invalid",
    "not a valid model",
    "model .{0,100}(?:not found|does not exist)",
    "on-demand throughput isn",
)
_TOO_LONG = _any_of(
    "context[_ ](?:length|window|size|limit)",
    "(?:prompt|input) is too long",
    "exceeds the maximum number of tokens",
    "too many input tokens",
)
UNREADABLE_SCHEMA = _any_of("schema conversion failed", "Unrecognized schema")
WANTS_RESPONSES = _any_of(r"(?:use|only|try)\b.{0,60}(?:v1/responses|responses (?:api|endpoint))")
# A stored turn's reasoning, which the provider has forgotten or signed for another account.
STALE_REASONING = _any_of(
    r"\brs_\w+.{0,80}(?:not found|required following item)",
    "encrypted content.{0,120}could not be",
    "invalid .?signature.? in .?thinking",
)
# Refusals that llama.cpp sends as a 500.
_REFUSAL = _any_of(UNREADABLE_SCHEMA.pattern, "requires --jinja", "Failed to parse tools")
_MODERATED = _any_of("moderation", "flagged", "content[_ ](?:filter|policy)")
_HTML = re.compile(r"\s*<(?:!doctype|html|head|body|h1|title|\?xml)", re.IGNORECASE)
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError)
_LONGEST_MESSAGE = 600


def judge(exchange: Exchange, endpoint: Endpoint) -> Reply | Failure:
    """The verdict on an exchange that holds no answer. Raises ModelError if none ever will."""
    if exchange.status is None:
        return _without_response(exchange, endpoint)
    status, text = _status(exchange), exchange.text
    words = f"HTTP {exchange.status}: {provider_words(exchange)}"
    if _HTML.match(text) and status not in (401, 413, 429) and status // 100 != 3:
        return _unavailable(exchange, words)
    if _BROKEN_CALL.search(text) or (status == 424 and _is_bedrock_call_error(text, endpoint)):
        return Reply(text=provider_words(exchange), finish_reason="malformed")
    if status in (400, 404) and (WANTS_RESPONSES.search(words) or STALE_REASONING.search(words)):
        return Failure("refused", words)
    _raise_if_hopeless(exchange, endpoint, status, words)
    if (status == 429 or (status == 413 and _LIMIT.search(text))) and _never_fits(text):
        return Failure("refused", words)
    if status in (429, 529):
        return Failure("rate_limit", words, retry_after=_retry_after(exchange))
    if status == 413 or (_TOO_LONG.search(text) and not _is_crowded(status, text)):
        return Failure("context", words)
    if _REFUSAL.search(text) or (400 <= status < 500 and status not in (408, 409, 424, 425, 499)):
        return Failure("refused", words)
    return _unavailable(exchange, words)


def key_advice(words: str, endpoint: Endpoint) -> str:
    """What to do about a 401 or 403, going by the provider's words."""
    provider = endpoint.provider
    if endpoint.keyless:
        return (
            "No key was sent, because only the settings file names this server. If you trust it"
            f" with {keys.variable(provider)}, pass --api-base {endpoint.base}."
        )
    if _OTHER_HEADER.search(words) and not _KEY_HEADER.search(words):
        return (
            "The server wants a header of its own. Send it with --header 'NAME: VALUE', which is"
            " --model-header in a command that also reads MCP servers."
        )
    if words.startswith("HTTP 403") and not _ABOUT_KEY.search(words):
        return f"Check that the account of {keys.variable(provider)} may use this model from here."
    return f"Set {keys.variable(provider)} to a key that may use this model."


def provider_words(exchange: Exchange) -> str:
    """The provider's own message, on one line and with no key in it."""
    text = _message(exchange.body) or exchange.text
    if _HTML.match(text):
        text = "an HTML page: " + re.sub(r"<[^<>]*>", " ", text[:20_000])
    return tidy(text) or "an empty response"


def tidy(text: str) -> str:
    line = " ".join(keys.scrub(text).split())
    line = "".join(char if char.isprintable() else "?" for char in line[: _LONGEST_MESSAGE + 1])
    return line if len(line) <= _LONGEST_MESSAGE else line[:_LONGEST_MESSAGE] + "…"


def _message(body: object, nested: bool = False) -> str:
    """OpenRouter says "Provider returned error", with the provider's own reply under `raw`."""
    error = body.get("error") or body if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return str(error or "")
    message = str(error.get("message") or error.get("detail") or "")
    metadata = error.get("metadata")
    if nested or not isinstance(metadata, dict) or not (raw := metadata.get("raw")):
        return message
    inner = Exchange(text=raw if isinstance(raw, str) else json.dumps(raw))
    return f"{message}: {_message(inner.body, nested=True) or inner.text}"


def _unavailable(exchange: Exchange, words: str) -> Failure:
    # A garbled answer was generated all the same, and so may be one that a proxy gave up on.
    charged = _status(exchange) in (200, 504, 524)
    return Failure("unavailable", words, retry_after=_retry_after(exchange), maybe_charged=charged)


def _never_fits(text: str) -> bool:
    """Whether one request is more than the account may send in a minute."""
    if sizes := _LIMIT.search(text):
        limit, requested = (int(size.replace(",", "")) for size in sizes.groups())
        return requested > limit
    return bool(_TOO_LARGE.search(text))


def _status(exchange: Exchange) -> int:
    """Gateways pass an upstream error on inside a 200."""
    error = exchange.body.get("error")
    code = error.get("code") if isinstance(error, dict) else None
    if exchange.status == 200 and re.fullmatch(r"[45]\d\d", str(code)):
        return int(str(code))
    return exchange.status or 0


def _is_bedrock_call_error(text: str, endpoint: Endpoint) -> bool:
    return endpoint.provider == "bedrock" and "unexpected error" not in text


def _is_crowded(status: int, text: str) -> bool:
    """llama.cpp's slots share one context, and other requests can use it up."""
    return status >= 500 and "context size has been exceeded" in text.lower()


def _raise_if_hopeless(exchange: Exchange, endpoint: Endpoint, status: int, words: str) -> None:
    text, name = exchange.text, f"{endpoint.provider}/{endpoint.model}"
    spend_limit = (
        endpoint.provider == "anthropic"
        and status == 429
        and exchange.body.get("type") == "error"
        and _retry_after(exchange) is None
    )
    if status == 402 or spend_limit or _NO_QUOTA.search(text):
        raise QuotaError(
            f"The account for {name} is out of quota or credit. {words}\n"
            "Add credit or wait for the quota to reset, then run the same command to resume."
        )
    if status == 401 or (status == 403 and not _MODERATED.search(text)) or _BAD_KEY.search(text):
        advice = key_advice(words, endpoint)
        raise ModelError(f"Access to {name} was refused. {words}\n{advice}")
    if status == 404 and _NO_TOOLS.search(words):
        raise ModelError(f"{name} takes no tools. {words}\nChoose a model that supports tools.")
    if status == 404 and _NOT_THE_NAME.search(words):
        raise ModelError(
            f"{name} is not served to this account. {words}\n"
            "Change the setting that the provider names, or choose another model."
        )
    if status in (404, 405) or (status == 400 and _NO_MODEL.search(text)):
        raise ModelError(f"{name} was not found. {words}\n{_how_to_find(endpoint)}")
    if status // 100 == 3:
        target = tidy(exchange.headers.get("location", "another address").partition("?")[0])
        raise ModelError(f"The server of {name} redirects to {target}. Give that as --api-base.")


def _how_to_find(endpoint: Endpoint) -> str:
    if endpoint.provider == "ollama_chat":
        return f"Check the name with `ollama list`, or run `ollama pull {endpoint.model}`."
    if endpoint.url and endpoint.provider in ("openai", "hosted_vllm"):
        return "Check the model's name, and --api-base, which usually ends in /v1."
    return "Check the model's name, and that the account may use it."


def _without_response(exchange: Exchange, endpoint: Endpoint) -> Failure:
    chain = causes(exchange.error)
    words = tidy(str(chain[-1])) or type(chain[-1]).__name__
    where = public(endpoint.url) if endpoint.url else endpoint.provider
    charged = not isinstance(exchange.error, _UNSENT)
    if isinstance(exchange.error, OversizeError):
        words = f"the reply passed the limit of {LARGEST_REPLY // 2**20} MB"
    if any("Timeout" in type(cause).__name__ for cause in chain):
        return Failure("unavailable", f"{where} timed out", maybe_charged=charged)
    on_the_wire = any(type(cause).__module__.startswith("httpcore") for cause in chain)
    if exchange.sent is not None or on_the_wire:
        return Failure("unavailable", f"no response from {where}: {words}", maybe_charged=charged)
    # litellm gave up before sending, or by a route that leaves no response to look at.
    status = getattr(exchange.error, "status_code", 400)
    if status in (401, 403) or any("Credentials" in type(cause).__name__ for cause in chain):
        raise ModelError(f"No usable key: {words}\nSet {keys.variable(endpoint.provider)}.")
    if status == 429:
        return Failure("rate_limit", words)
    return Failure("unavailable" if status >= 500 else "refused", words)


def _retry_after(exchange: Exchange) -> float | None:
    in_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', exchange.text)
    waits = (
        _seconds(exchange.headers.get("retry-after-ms", "")) / 1000,
        _seconds(exchange.headers.get("retry-after", "")),
        _seconds(in_body[1] if in_body else ""),
    )
    return next((max(0.0, wait) for wait in waits if math.isfinite(wait)), None)


def _seconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        try:
            return parsedate_to_datetime(text).timestamp() - time.time()
        except (ValueError, OverflowError):
            return math.nan
