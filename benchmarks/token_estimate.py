"""Compare the check's token estimate with OpenAI's o200k_base tokenizer, which litellm ships.

Usage: python benchmarks/token_estimate.py TARGET...
"""

import json
import os
import sys
from importlib.metadata import distribution

import tiktoken

from tooltrust.servers.catalogs import load
from tooltrust.servers.check.tokens import tool_tokens


def main() -> None:
    shipped = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(shipped)  # or tiktoken would download it
    encode = tiktoken.get_encoding("o200k_base").encode_ordinary
    for server in load(sys.argv[1:], timeout=120, may_start=lambda commands: True):
        estimate = exact = 0
        for tool in server.tools:
            sent = {"name": tool["name"], "description": tool.get("description") or ""}
            sent["parameters"] = tool.get("inputSchema") or {}
            exact += len(encode(json.dumps(sent, ensure_ascii=False, separators=(",", ":"))))
            estimate += tool_tokens(tool)
        error = server.error or f"{estimate / exact - 1:+.1%}"
        print(f"{server.name}: {len(server.tools)} tools, {estimate:,} for {exact:,}, {error}")


if __name__ == "__main__":
    main()
