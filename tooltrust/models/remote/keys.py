"""Finds a provider's key without a request, and keeps keys out of messages."""

import base64
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from tooltrust.core.errors import ModelError

# Any one of a provider's variables will do; messages name the first.
VARIABLES: Mapping[str, tuple[str, ...]] = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "azure": ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AZURE_CLIENT_ID"),
    "bedrock": (
        "AWS_ACCESS_KEY_ID",
        "AWS_BEARER_TOKEN_BEDROCK",
        "AWS_PROFILE",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    ),
    "ollama_chat": ("OLLAMA_API_KEY",),
}
# Providers whose key is one header, which the user's own headers can stand in for.
IN_A_HEADER = ("anthropic", "azure", "deepseek", "gemini", "groq", "mistral", "openrouter")

_SECRET_NAME = re.compile(r"(?:KEY|KEY_ID|TOKEN|SECRET|PASSWORD|TOKEN_BEDROCK)$")
_SECRET_TEXT = re.compile(
    r"(?<=://)[^/\s]+(?=@)|(?<=key=)[^&\s\"']+|(?<=token=)[^&\s\"']+|(?<=Bearer )[\w.~+/=-]{12,}"
    r"|\b(?:sk-|AIza|AKIA|ASIA)[\w*.-]{12,}"
)
_QUERY_VALUE = re.compile(r"([?&][\w.%-]{1,64}=)[^&\s\"'<>]+")
# Values from the user's addresses and headers, in each spelling that a server may echo.
_protected: set[str] = set()


def variable(provider: str) -> str:
    return VARIABLES.get(provider, (f"{provider.upper()}_API_KEY",))[0]


def has_key(provider: str) -> bool:
    """Raises ModelError for a key that no HTTP header could carry."""
    for name in VARIABLES.get(provider, (variable(provider),)):
        if value := os.environ.get(name):
            if _SECRET_NAME.search(name) and not re.fullmatch(r"[!-~]+", value):
                raise ModelError(
                    f"{name} holds a space, a line break or a non-ASCII character. "
                    "Set it to the key alone."
                )
            return True
    return provider == "bedrock" and _has_aws_identity()


def _has_aws_identity() -> bool:
    files = (
        os.environ.get("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
        os.environ.get("AWS_CONFIG_FILE", "~/.aws/config"),
    )
    instance_role = os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() == "false"
    return instance_role or any(Path(file).expanduser().is_file() for file in files)


def protect(*values: str) -> None:
    """Have `scrub` hide these, and the token of one such as "Bearer TOKEN"."""
    for value in values:
        value = value.encode(errors="replace").decode()
        for plain in (value, value.partition(" ")[2], unquote(value), unquote_plus(value)):
            escaped = json.dumps(plain)[1:-1]
            spellings = (plain, quote(plain, safe=""), quote_plus(plain), escaped)
            _protected.update((*spellings, escaped.replace("/", "\\/")))


def protect_address(url: str) -> None:
    """Have `scrub` hide the userinfo and every query value, even of an address that is mistyped."""
    values = [part.partition("=")[2] or part for part in url.partition("?")[2].split("&")]
    if userinfo := url.split("://", 1)[-1].rpartition("@")[0]:
        user, _, password = userinfo.partition(":")
        basic = base64.b64encode(unquote(f"{user}:{password}").encode(errors="replace")).decode()
        values += [userinfo, user, password, basic]
    protect(*values)


def known_secrets() -> list[str]:
    """The environment's secrets and what is protected, the longest first."""
    found = (value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name))
    # A shorter one is a placeholder such as "none", and hiding it would garble the message.
    secrets = {secret for secret in found if len(secret) >= 8} | _protected
    return sorted(secrets, key=len, reverse=True)


def scrub(text: str) -> str:
    """Hide the known secrets, and whatever else looks like a secret."""
    for secret in known_secrets():
        if len(secret) >= 8:
            text = text.replace(secret, "***")
        elif len(secret) >= 3:  # only where it stands alone
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
    return _SECRET_TEXT.sub("***", _QUERY_VALUE.sub(r"\1***", text))
