"""Anthropic's prompt cache, as its documentation describes it, with its own bill.

- A prompt is its tools, its system blocks and its messages, in that order.
- A request may have four breakpoints. Each writes the prefix up to it, if that has 1,024 tokens.
- A breakpoint reads the longest written prefix that ends within the 20 blocks up to it.
- An entry exists from the start of the response that writes it, until five minutes after its use.
- Writing costs 1.25 times the input price, and reading a tenth of it.

The prices are those of Claude Sonnet 4.6. A token is four characters of JSON.
"""

import hashlib
import json
import threading
import time
from collections import Counter

from tests.support.providers_wire import Anthropic

DOLLARS_PER_MILLION = {
    "input_tokens": 3,
    "cache_creation_input_tokens": 3.75,
    "cache_read_input_tokens": 0.3,
    "output_tokens": 15,
}
MOST_BREAKPOINTS, LEAST_TOKENS, LOOKBACK, LIFETIME = 4, 1024, 20, 300
TOOL_USE_PROMPT = 346


def blocks_of(body):
    def listed(content):
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    turns = (block for message in body["messages"] for block in listed(message["content"]))
    return [*body.get("tools", []), *listed(body.get("system", [])), *turns]


class CachingClaude(Anthropic):
    """Set it as a server's `wire`. A response begins `delay` seconds after its request came."""

    model = "anthropic/claude-sonnet-4-6"

    def __init__(self, delay=0.25):
        self.delay = delay
        self.billed = Counter()
        self.writes = 0
        self._expires = {}
        self._lock = threading.Lock()

    @property
    def dollars(self):
        return sum(self.billed[name] * rate for name, rate in DOLLARS_PER_MILLION.items()) / 1e6

    def check_request(self, body, tools):
        super().check_request(body, tools)
        if sum("cache_control" in block for block in blocks_of(body)) > MOST_BREAKPOINTS:
            self.refuse("A maximum of 4 blocks with cache_control may be provided.")

    def reply(self, body, answer):
        hashed, tokens, prefixes, breakpoints = hashlib.sha256(body["model"].encode()), 0, [], []
        for place, block in enumerate(blocks_of(body)):
            text = json.dumps({key: block[key] for key in block if key != "cache_control"})
            hashed.update(text.encode())
            tokens += len(text) // 4
            prefixes.append((tokens, hashed.digest()))
            if "cache_control" in block and tokens >= LEAST_TOKENS:
                breakpoints.append(place)
        searched = [p for end in breakpoints for p in prefixes[: end + 1][-LOOKBACK:]]
        now = time.monotonic()
        hits = [prefix for prefix in searched if self._expires.get(prefix, 0) > now]
        read = max(hits)[0] if hits else 0
        written = prefixes[breakpoints[-1]][0] - read if breakpoints else 0
        usage = {
            "input_tokens": tokens - read - written + (TOOL_USE_PROMPT if "tools" in body else 0),
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
            "output_tokens": answer.completion_tokens,
        }
        time.sleep(self.delay)
        with self._lock:
            for prefix in (*hits, *(prefixes[place] for place in breakpoints)):
                self._expires[prefix] = now + LIFETIME
            self.billed.update(usage)
            self.writes += written > 0
        return super().reply(body, answer) | {"usage": usage}
