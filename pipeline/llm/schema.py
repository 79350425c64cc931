"""Builders of the JSON schemas that a model's answers must fit."""

from claude_memory.records.text import Json


def text(*choices: str) -> Json:
    return {"type": "string"} | ({"enum": list(choices)} if choices else {})


def whole() -> Json:
    return {"type": "integer"}


def list_of(item: Json) -> Json:
    return {"type": "array", "items": item}


def record(**fields: Json) -> Json:
    """Strict servers demand that every field is required and no other allowed."""
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
