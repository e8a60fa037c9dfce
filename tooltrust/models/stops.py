"""The words in which providers say why a reply ended, in lower case."""

MALFORMED = {"malformed_function_call", "malformed_tool_use", "malformed_model_output"}
LENGTH = {
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
}
BROKEN_OFF = {"error", "abort", "insufficient_system_resource", "network_error"}
CALLING = {"tool_calls", "tool_use"}
BLOCKED = {
    *("content_filter", "content_filtered", "guardrail_intervened", "refusal", "sensitive"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii"),
}
