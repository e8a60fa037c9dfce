"""Each provider's wire format, and what it refuses. Written apart from the code under test."""

import json
import re
from dataclasses import dataclass, replace

from tooltrust.core.types import Tool

COMBINATORS = ("anyOf", "oneOf", "allOf")


@dataclass(frozen=True)
class Answer:
    """`stop` is the provider's own word for why the reply ended, where not the usual one."""

    calls: list | tuple = ()
    text: str = ""
    stop: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int = 20

    def counted(self, body):
        if self.prompt_tokens is not None:
            return self
        return replace(self, prompt_tokens=len(json.dumps(body, ensure_ascii=False)) // 4)


class Refusal(Exception):
    """Raised with a status, a body and perhaps headers."""


def subschemas(schema):
    if not isinstance(schema, dict):
        return
    yield schema
    children = [schema.get("items"), schema.get("additionalProperties"), schema.get("not")]
    for key in ("properties", "$defs"):
        children += schema.get(key, {}).values()
    for key in COMBINATORS:
        children += schema.get(key, [])
    for child in children:
        yield from subschemas(child)


def lacks_items(schema):
    return any(
        str(s.get("type")).lower() == "array" and "items" not in s for s in subschemas(schema)
    )


def text_of(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


class OpenAI:
    model = "openai/m"
    base_path = "/v1"
    key_variables = ("OPENAI_API_KEY",)
    names = r"[A-Za-z0-9_-]{1,64}"

    def is_chat(self, path):
        return path == f"{self.base_path}/chat/completions"

    def pages(self, models):
        return {"/v1/models": {"object": "list", "data": [{"id": name} for name in models]}}

    def tools(self, body):
        functions = [tool["function"] for tool in body.get("tools", [])]
        return [Tool(f["name"], f.get("description", ""), f["parameters"]) for f in functions]

    def query(self, body):
        return text_of(body["messages"][-1]["content"])

    def refuse(self, message, status=400, code=None):
        error = {"message": message, "type": "invalid_request_error", "code": code}
        raise Refusal(status, {"error": error})

    def check_key(self, key, path, headers):
        if key and key not in path + str(headers):
            self.bad_key(headers.get("authorization", "").removeprefix("Bearer "))

    def bad_key(self, sent):
        self.refuse(f"Incorrect API key provided: {sent}.", 401, "invalid_api_key")

    def check(self, body, tools):
        for tool in tools:
            if not re.fullmatch(self.names, tool.name):
                self.refuse(f"Invalid tool name {tool.name!r}: does not match {self.names}.")
            self.check_tool(tool)
        self.check_request(body, tools)

    def check_request(self, body, tools):
        if len(tools) > 128:
            self.refuse("Invalid 'tools': array too long.", code="array_above_max_length")

    def check_tool(self, tool):
        if tool.parameters.get("type") != "object" or tool.parameters.keys() & COMBINATORS:
            self.refuse("Invalid schema: must have type 'object' and no combinator at the top.")
        if lacks_items(tool.parameters):
            self.refuse("Invalid schema: array schema missing items.")

    def reply(self, body, answer):
        message = {"role": "assistant", "content": answer.text or None}
        if answer.calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{n}",
                    "type": "function",
                    "function": {
                        "name": name,
                        "arguments": args if isinstance(args, str) else json.dumps(args),
                    },
                }
                for n, (name, args) in enumerate(answer.calls)
            ]
        stop = answer.stop or ("tool_calls" if answer.calls else "stop")
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": stop}],
            "usage": {
                "prompt_tokens": answer.prompt_tokens,
                "completion_tokens": answer.completion_tokens,
                "total_tokens": answer.prompt_tokens + answer.completion_tokens,
            },
        }


class OpenAIReasoning(OpenAI):
    model = "openai/gpt-5.4"

    def check_request(self, body, tools):
        super().check_request(body, tools)
        if "max_tokens" in body:
            self.refuse("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")


class Vllm(OpenAI):
    model = "hosted_vllm/m"
    key_variables = ()
    names = ".+"

    def check_tool(self, tool):
        pass


class LlamaCpp(Vllm):
    def pages(self, models):
        data = [{"id": name, "aliases": [], "owned_by": "llamacpp"} for name in models]
        return {"/v1/models": {"object": "list", "data": data}}

    def check_tool(self, tool):
        for schema in subschemas(tool.parameters):
            if "not" in schema or not schema.keys() & {
                "type",
                "enum",
                "const",
                "$ref",
                *COMBINATORS,
            }:
                self.refuse(f"JSON schema conversion failed:\nUnrecognized schema: {schema}", 500)
            if not re.fullmatch(r"\^.*\$", schema.get("pattern", "^$")):
                self.refuse(
                    "JSON schema conversion failed:\nPattern must start with '^' and end with '$'",
                    500,
                )


class Anthropic(OpenAI):
    model = "anthropic/m"
    base_path = ""
    key_variables = ("ANTHROPIC_API_KEY",)
    names = r"[A-Za-z0-9_-]{1,128}"

    def is_chat(self, path):
        return path == "/v1/messages"

    def tools(self, body):
        tools = body.get("tools", [])
        return [Tool(t["name"], t.get("description", ""), t["input_schema"]) for t in tools]

    def refuse(self, message, status=400, code="invalid_request_error"):
        raise Refusal(status, {"type": "error", "error": {"type": code, "message": message}})

    def bad_key(self, sent):
        self.refuse("invalid x-api-key", 401, "authentication_error")

    def check_request(self, body, tools):
        if any(message["role"] == "system" for message in body["messages"]):
            self.refuse('Unexpected role "system".')

    def check_tool(self, tool):
        if tool.parameters.get("type") != "object" or tool.parameters.keys() & COMBINATORS:
            self.refuse("input_schema does not support oneOf, allOf, or anyOf at the top level")
        for schema in subschemas(tool.parameters):
            if not all(
                re.fullmatch(r"[\w.-]{1,64}", k, re.A) for k in schema.get("properties", ())
            ):
                self.refuse("Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'")

    def reply(self, body, answer):
        content = [{"type": "text", "text": answer.text}] if answer.text else []
        for n, (name, arguments) in enumerate(answer.calls):
            content += [{"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": arguments}]
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": answer.stop or ("tool_use" if answer.calls else "end_turn"),
            "stop_sequence": None,
            "usage": {
                "input_tokens": answer.prompt_tokens,
                "output_tokens": answer.completion_tokens,
            },
        }


class Gemini(OpenAI):
    model = "gemini/gemini-2.5-flash"
    base_path = "/v1beta"
    key_variables = ("GEMINI_API_KEY",)
    names = r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}"
    fields = frozenset(
        [
            "type",
            "format",
            "title",
            "description",
            "nullable",
            "enum",
            "items",
            "properties",
            "required",
            "anyOf",
            "default",
            "minimum",
            "maximum",
            "minItems",
            "maxItems",
            "minLength",
            "maxLength",
            "minProperties",
            "maxProperties",
            "pattern",
            "example",
            "propertyOrdering",
        ]
    )

    def is_chat(self, path):
        return re.match(r"/v1beta/models/[^/]+:generateContent", path)

    def tools(self, body):
        return [
            Tool(f["name"], f.get("description", ""), f.get("parameters", {}))
            for tool in body.get("tools", [])
            for f in tool.get("function_declarations") or tool["functionDeclarations"]
        ]

    def query(self, body):
        return text_of(body["contents"][-1]["parts"])

    def refuse(self, message, status=400, code="INVALID_ARGUMENT"):
        raise Refusal(status, {"error": {"code": status, "message": message, "status": code}})

    def bad_key(self, sent):
        self.refuse("API key not valid. Please pass a valid API key.")

    def check_tool(self, tool):
        if lacks_items(tool.parameters):
            self.refuse("function_declarations[0].parameters.items: missing field.")
        for schema in subschemas(tool.parameters):
            for unknown in schema.keys() - self.fields:
                self.refuse(f'Invalid JSON payload received. Unknown name "{unknown}".')
            if not all(isinstance(value, str) for value in schema.get("enum", ())):
                self.refuse("Invalid value at 'enum[0]' (TYPE_STRING)")
            if not isinstance(schema.get("type", ""), str):
                self.refuse("Proto field is not repeating, cannot start list.")

    def reply(self, body, answer):
        parts = [{"text": answer.text}] if answer.text else []
        parts += [{"functionCall": {"name": name, "args": args}} for name, args in answer.calls]
        content = {"content": {"role": "model", "parts": parts}} if parts else {}
        return {
            "candidates": [content | {"finishReason": answer.stop or "STOP", "index": 0}],
            "usageMetadata": {
                "promptTokenCount": answer.prompt_tokens,
                "candidatesTokenCount": answer.completion_tokens,
                "totalTokenCount": answer.prompt_tokens + answer.completion_tokens,
            },
        }


class Bedrock(OpenAI):
    model = "bedrock/amazon.nova-pro-v1:0"
    base_path = ""
    key_variables = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")

    def is_chat(self, path):
        return re.fullmatch(r"/model/[^/]+/converse", path)

    def tools(self, body):
        blocks = body.get("toolConfig", {}).get("tools", [])
        specs = [block["toolSpec"] for block in blocks if "cachePoint" not in block]
        return [Tool(s["name"], s.get("description"), s["inputSchema"]["json"]) for s in specs]

    def refuse(self, message, status=400, code="ValidationException"):
        raise Refusal(status, {"message": message}, {"x-amzn-errortype": code})

    def bad_key(self, sent):
        message = "The security token included in the request is invalid."
        self.refuse(message, 403, "UnrecognizedClientException")

    def check_tool(self, tool):
        if tool.parameters.get("type") != "object":
            self.refuse("The value at inputSchema.json.type must be one of the following: object.")
        if tool.description == "":
            self.refuse("toolSpec.description: Member must have length greater than or equal to 1")

    def reply(self, body, answer):
        content = [{"text": answer.text}] if answer.text else []
        for n, (name, arguments) in enumerate(answer.calls):
            content += [{"toolUse": {"toolUseId": f"t{n}", "name": name, "input": arguments}}]
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": answer.stop or ("tool_use" if answer.calls else "end_turn"),
            "metrics": {"latencyMs": 1},
            "usage": {
                "inputTokens": answer.prompt_tokens,
                "outputTokens": answer.completion_tokens,
                "totalTokens": answer.prompt_tokens + answer.completion_tokens,
            },
        }


class Ollama(Vllm):
    """Like the real one, it cuts an overlong prompt to the context and answers 200."""

    model = "ollama_chat/m"
    base_path = ""

    def is_chat(self, path):
        return path == "/api/chat"

    def pages(self, models):
        return {
            "/api/tags": {
                "models": [{"name": n, "model": n, "digest": "5ca1ab1e"} for n in models]
            },
            "/api/show": {"template": "{{ .Tools }}", "model_info": {"m.context_length": 32768}},
            "/v1/models": {"data": [{"id": name, "owned_by": "library"} for name in models]},
        }

    def refuse(self, message, status=400, code=None):
        raise Refusal(status, {"error": message})

    def reply(self, body, answer):
        calls = [{"function": {"name": name, "arguments": args}} for name, args in answer.calls]
        context = body.get("options", {}).get("num_ctx", 4096)
        return {
            "model": body["model"],
            "created_at": "2026-01-01T00:00:00Z",
            "message": {"role": "assistant", "content": answer.text}
            | ({"tool_calls": calls} if calls else {}),
            "done": True,
            "done_reason": answer.stop or "stop",
            "prompt_eval_count": min(answer.prompt_tokens, context),
            "eval_count": answer.completion_tokens,
        }


WIRES = {
    "openai": OpenAI(),
    "openai-reasoning": OpenAIReasoning(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "bedrock": Bedrock(),
    "ollama": Ollama(),
    "vllm": Vllm(),
    "llama.cpp": LlamaCpp(),
}
