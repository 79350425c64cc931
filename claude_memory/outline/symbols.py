"""Finds the definitions in source text, with the tree-sitter grammars of the `code` extra."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

GRAMMARS = {
    **dict.fromkeys((".py", ".pyi"), ("python", "language")),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), ("javascript", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", "language_typescript")),
    ".tsx": ("typescript", "language_tsx"),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
}
"""For each suffix, the grammar's package and its function."""

_NODE_TYPES = {
    "function": "function_definition function_declaration generator_function_declaration "
    "function_item function_signature function_signature_item method_definition "
    "method_declaration method_signature abstract_method_signature method_elem",
    "class": "class_definition class_declaration abstract_class_declaration",
    "interface": "interface_declaration trait_item",
    "type": "type_alias_declaration type_spec type_alias type_item struct_item union_item",
    "enum": "enum_declaration enum_item",
    "module": "mod_item internal_module",
    "impl": "impl_item",
    "macro": "macro_definition",
    "variable": "variable_declarator field_definition public_field_definition assignment "
    "const_spec var_spec const_item static_item",
}
_KINDS = {node: kind for kind, nodes in _NODE_TYPES.items() for node in nodes.split()}
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_WRAPPERS = ("decorated_definition", "export_statement", "lexical_declaration")
_ATTRIBUTES = ("attribute_item", "decorator")


class Symbol(NamedTuple):
    """A definition, with its lines counted from 1. `name` is qualified, as in `Cart.total`."""

    name: str
    kind: str
    line: int
    end_line: int
    text: str

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


def symbols_in(source: str, suffix: str) -> Iterator[Symbol]:
    """In source order. What is local to a function is left out."""
    from tree_sitter import Parser

    lines = source.split("\n")
    pending = [(Parser(_language(suffix)).parse(source.encode()).root_node, "")]
    while pending:
        node, owner = pending.pop()
        kind = _kind_of(node)
        if kind and (name := _name_of(node)):
            owner = f"{owner}.{name}" if owner else name
            first, last = _first_row(node), node.end_point[0]
            yield Symbol(owner, kind, first + 1, last + 1, "\n".join(lines[first : last + 1]))
        if kind not in ("function", "variable") and node.type not in _FUNCTION_VALUES:
            pending.extend((child, owner) for child in reversed(node.named_children))


@cache
def _language(suffix: str) -> "Language":
    from tree_sitter import Language

    package, function = GRAMMARS[suffix]
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


def _kind_of(node: "Node") -> str | None:
    kind = _KINDS.get(node.type)
    if kind == "variable" and (value := node.child_by_field_name("value")):
        return "function" if value.type in _FUNCTION_VALUES else kind
    return kind


def _name_of(node: "Node") -> str | None:
    fields = map(node.child_by_field_name, ("name", "property", "left", "type"))
    name = next(filter(None, fields), None)
    if name and node.type == "impl_item":
        return _type_name(name)
    if not name or not name.type.endswith("identifier"):
        return None
    receiver = node.child_by_field_name("receiver")
    return f"{_type_name(receiver)}.{_text(name)}" if receiver else _text(name)


def _type_name(node: "Node") -> str:
    """`Cart`, from Go's `(c *Cart[T])` or Rust's `Cart<T>`."""
    pending = [node]
    while pending:
        if (part := pending.pop()).type == "type_identifier":
            return _text(part)
        pending.extend(reversed(part.named_children))
    return _text(node)


def _first_row(node: "Node") -> int:
    """Decorators and attributes belong to the definition."""
    while node.parent and node.parent.type in _WRAPPERS:
        node = node.parent
    while (before := node.prev_named_sibling) and before.type in _ATTRIBUTES:
        node = before
    return node.start_point[0]


def _text(node: "Node") -> str:
    return (node.text or b"").decode()
