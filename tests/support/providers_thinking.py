"""The eleven routes, each with a model that reasons and a server that wants the reasoning back.

`kept(body)` says whether the request of a second turn holds all that the first reply attached.
"""

import json
import re
from itertools import pairwise

from tests.support.providers_wire import (
    Anthropic,
    Bedrock,
    Gemini,
    Ollama,
    OpenAI,
    lacks_items,
    text_of,
)
from tooltrust.core.types import Tool

VERSION = "served-2026-12-01"
THOUGHT, SIGNATURE, CALL_ID = "Paris, then.", "c2lnbmVkIGJ5IHRoZSBzZXJ2ZXI=", "Zx81kQp0a"


class Chat(OpenAI):
    """Like DeepSeek behind a gateway."""

    fields = (("reasoning_content", THOUGHT),)

    def check_request(self, body, tools):
        messages = body["messages"]
        for turn, after in pairwise(messages):
            if turn.get("tool_calls"):
                self.check_turn(turn)
                if turn["tool_calls"][0]["id"] != after["tool_call_id"]:
                    self.refuse("A tool message must answer the call before it.")

    def check_turn(self, turn):
        if "reasoning_content" not in turn:
            self.refuse("The `reasoning_content` in the thinking mode must be passed back.")

    def reply(self, body, answer):
        reply = super().reply(body, answer) | {"model": VERSION}
        message = reply["choices"][0]["message"]
        message.update(self.fields)
        for call in message.get("tool_calls", ())[:1]:
            call["id"] = CALL_ID
        return reply

    def kept(self, body):
        _, turn, result = body["messages"]
        ids = (turn["tool_calls"][0]["id"], result["tool_call_id"])
        return ids == (CALL_ID, CALL_ID) and all(turn.get(k) == v for k, v in self.fields)


class DeepSeek(Chat):
    model = "deepseek/deepseek-v4-pro"
    key_variables = ("DEEPSEEK_API_KEY",)


class Azure(Chat):
    model = "azure/prod"
    base_path = ""
    key_variables = ("AZURE_API_KEY",)
    fields = ()

    def is_chat(self, path):
        return path == "/openai/deployments/prod/chat/completions"

    def check_turn(self, turn):
        pass


class OpenRouter(Chat):
    model = "openrouter/google/gemini-3.5-flash"
    base_path = "/api/v1"
    key_variables = ("OPENROUTER_API_KEY",)
    fields = (("reasoning_details", [{"type": "reasoning.encrypted", "data": SIGNATURE}]),)

    def check_turn(self, turn):
        if "reasoning_details" not in turn:
            self.refuse("Function call is missing a thought_signature.")


class Groq(Chat):
    model = "groq/openai/gpt-oss-120b"
    base_path = "/openai/v1"
    key_variables = ("GROQ_API_KEY",)
    fields = (("reasoning", THOUGHT),)

    def check_turn(self, turn):
        for name in turn.keys() - {"role", "content", "tool_calls", "reasoning"}:
            self.refuse(f"'messages.1' : property '{name}' is unsupported")


class Mistral(Chat):
    model = "mistral/magistral-medium-latest"
    key_variables = ("MISTRAL_API_KEY",)
    fields = (("content", [{"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}]),)

    def check_turn(self, turn):
        for name in turn.keys() - {"role", "content", "tool_calls"}:
            self.refuse(f"Extra inputs are not permitted: {name}", 422)
        if not re.fullmatch(r"[A-Za-z0-9]{9}", turn["tool_calls"][0]["id"]):
            self.refuse("Tool call id must be a-z, A-Z, 0-9, with a length of 9.")

    def reply(self, body, answer):
        reply = super().reply(body, answer)
        message = reply["choices"][0]["message"]
        message["content"] = [*message["content"], {"type": "text", "text": answer.text}]
        return reply

    def kept(self, body):
        _, turn, result = body["messages"]
        return result["tool_call_id"] == CALL_ID and THOUGHT in json.dumps(turn["content"])


class Responses(OpenAI):
    model = "openai/responses/gpt-5.6"
    thought = (("type", "reasoning"), ("id", "rs_1"), ("encrypted_content", SIGNATURE))

    def is_chat(self, path):
        return path == "/v1/responses"

    def tools(self, body):
        tools = body.get("tools") or []
        return [Tool(t["name"], t.get("description", ""), t["parameters"]) for t in tools]

    def query(self, body):
        last = body["input"][-1]
        return text_of(last.get("content") or last["output"])

    def check_tool(self, tool):
        if lacks_items(tool.parameters):
            self.refuse("Invalid schema: array schema missing items.")

    def check_request(self, body, tools):
        kinds = [item.get("type") for item in body["input"]]
        if kinds.count("function_call") != kinds.count("function_call_output"):
            self.refuse("No tool output found for function call.")

    def reply(self, body, answer):
        output = [dict(self.thought, summary=[])]
        if answer.text:
            content = [{"type": "output_text", "text": answer.text, "annotations": []}]
            message = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
            output.append(message | {"status": "completed"})
        for n, (name, arguments) in enumerate(answer.calls):
            call = {"type": "function_call", "id": f"fc_{n}", "call_id": CALL_ID + "x" * n}
            output.append(call | {"name": name, "arguments": json.dumps(arguments)})
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": VERSION,
            "output": output,
            "usage": {
                "input_tokens": answer.prompt_tokens,
                "output_tokens": answer.completion_tokens,
                "total_tokens": answer.prompt_tokens + answer.completion_tokens,
            },
        }

    def kept(self, body):
        _, thought, call, result = body["input"]
        ids = (call["call_id"], result["call_id"])
        return ids == (CALL_ID, CALL_ID) and all(thought.get(k) == v for k, v in self.thought)


class Claude(Anthropic):
    model = "anthropic/claude-sonnet-4-6"
    thought = (("type", "thinking"), ("thinking", THOUGHT), ("signature", SIGNATURE))

    def reply(self, body, answer):
        reply = super().reply(body, answer) | {"model": VERSION}
        return reply | {"content": [dict(self.thought), *reply["content"]]}

    def kept(self, body):
        thought, call = body["messages"][1]["content"]
        return thought == dict(self.thought) and call["id"] == "toolu_0"


class SigningGemini(Gemini):
    model = "gemini/gemini-3.5-flash"

    def reply(self, body, answer):
        reply = super().reply(body, answer) | {"modelVersion": VERSION}
        reply["candidates"][0]["content"]["parts"][0]["thoughtSignature"] = SIGNATURE
        return reply

    def kept(self, body):
        [part] = body["contents"][1]["parts"]
        return part["thoughtSignature"] == SIGNATURE


class BedrockClaude(Bedrock):
    model = "bedrock/us.anthropic.claude-sonnet-4-6"
    thought = (("reasoningContent", {"reasoningText": {"text": THOUGHT, "signature": SIGNATURE}}),)

    def reply(self, body, answer):
        reply = super().reply(body, answer)
        reply["output"]["message"]["content"].insert(0, dict(self.thought))
        return reply

    def kept(self, body):
        thought, call = body["messages"][1]["content"]
        return thought == dict(self.thought) and call["toolUse"]["toolUseId"] == "t0"


class ThinkingOllama(Ollama):
    model = "ollama_chat/gpt-oss:20b"
    key_variables = ("OLLAMA_API_KEY",)

    def bad_key(self, sent):
        self.refuse("unauthorized", 401)

    def reply(self, body, answer):
        reply = super().reply(body, answer) | {"model": VERSION}
        reply["message"]["thinking"] = THOUGHT
        return reply

    def kept(self, body):
        return body["messages"][1]["thinking"] == THOUGHT


ROUTES = {
    "chat completions": Chat(),
    "Responses": Responses(),
    "Azure": Azure(),
    "OpenRouter": OpenRouter(),
    "Groq": Groq(),
    "DeepSeek": DeepSeek(),
    "Mistral": Mistral(),
    "Anthropic": Claude(),
    "Gemini": SigningGemini(),
    "Bedrock": BedrockClaude(),
    "Ollama": ThinkingOllama(),
}
