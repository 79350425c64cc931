"""The `openai` and `anthropic` back ends. Each asks for structured output until it is refused."""

from claude_memory.pipeline.llm.backend import (
    DeclinedError,
    LlmReply,
    LlmRequest,
    RefusedError,
    UnusableError,
    anthropic_tokens,
    api_key,
    tokens_in,
)
from claude_memory.pipeline.llm.endpoint import Endpoint, RejectedError
from claude_memory.records.text import Json
from claude_memory.settings import ModelSettings

ANTHROPIC_URL = "https://api.anthropic.com"
ANTHROPIC_MODEL = "claude-haiku-4-5"
DECLINED = "the model declined to read the text"


class _Structured:
    """An endpoint that learns whether its server takes a schema."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._takes_schema = True

    async def post(self, body: Json, schema_fields: Json) -> Json:
        if not self._takes_schema:
            return await self._endpoint.post(body)
        try:
            return await self._endpoint.post(body | schema_fields)
        except RejectedError:
            answer = await self._endpoint.post(body)
            self._takes_schema = False
            return answer


class OpenAiBackend:
    """The back end for OpenAI's chat completions API, and servers compatible with it."""

    def __init__(self, model: ModelSettings) -> None:
        key = api_key(model)
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self._server = _Structured(Endpoint(model.base_url, "/chat/completions", headers))
        self._name = model.name
        self._limit = "max_tokens"

    async def ask(self, request: LlmRequest) -> LlmReply:
        try:
            answer = await self._post(request)
        except RejectedError as error:
            # OpenAI's reasoning models take only the newer name, which other servers ignore.
            if self._limit != "max_tokens" or not error.mentions("max_completion_tokens"):
                raise
            self._limit = "max_completion_tokens"
            answer = await self._post(request)
        usage = answer.get("usage")
        tokens = tokens_in(usage, "total_tokens") or tokens_in(
            usage, "prompt_tokens", "completion_tokens"
        )
        match answer:
            case {"choices": [{"finish_reason": "content_filter"}, *_]}:
                raise DeclinedError(DECLINED, tokens=tokens)
            case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
                raise DeclinedError(DECLINED, tokens=tokens)
            case {"choices": [{"message": {"content": content}} as choice, *_]}:
                return LlmReply(_text_of(content), tokens, choice.get("finish_reason") == "length")
        return LlmReply("", tokens)

    async def _post(self, request: LlmRequest) -> Json:
        messages = [
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": request.text},
        ]
        schema = {"name": "extraction", "strict": True, "schema": request.schema}
        return await self._server.post(
            {"model": self._name, "messages": messages, self._limit: request.reply_tokens},
            {"response_format": {"type": "json_schema", "json_schema": schema}},
        )


class AnthropicBackend:
    """The back end for Anthropic's Messages API."""

    def __init__(self, model: ModelSettings) -> None:
        key = api_key(model)
        if not key and not model.base_url:
            raise RefusedError("set model.api_key_env to the name of the variable with your key")
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        root = (model.base_url or ANTHROPIC_URL).rstrip("/").removesuffix("/messages")
        self._server = _Structured(Endpoint(f"{root.removesuffix('/v1')}/v1", "/messages", headers))
        self._name = model.name or ANTHROPIC_MODEL

    async def ask(self, request: LlmRequest) -> LlmReply:
        answer = await self._server.post(
            {
                "model": self._name,
                "max_tokens": request.reply_tokens,
                "system": request.instructions,
                "messages": [{"role": "user", "content": request.text}],
            },
            {"output_config": {"format": {"type": "json_schema", "schema": request.schema}}},
        )
        tokens, reason = anthropic_tokens(answer.get("usage")), answer.get("stop_reason")
        if reason == "refusal":
            raise DeclinedError(DECLINED, tokens=tokens)
        if reason == "schema_enforcement_failed":
            raise UnusableError("the model could not keep to the answer's schema", tokens=tokens)
        cut_off = reason in ("max_tokens", "model_context_window_exceeded")
        return LlmReply(_text_of(answer.get("content")), tokens, cut_off)


def _text_of(content: object) -> str:
    """Content is text, or a list of blocks of which some are text."""
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(blocks):
            return "".join(map(_text_of, blocks))
    return ""
