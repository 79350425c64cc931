"""Reads a shell script as simple commands, with the text that each is given. It runs nothing.

It knows as much of the shell as agents use to pass a long text: quotes, here-documents,
`$(cat <<EOF ...)`, pipes and redirection.
"""

import posixpath
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from claude_memory.records.private_spans import drop_private_spans

MAX_SCRIPT = 200_000
MAX_COMMANDS = 200
MAX_PATH = 1000
_MAX_REPEATS = 100

_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w.-]*)\1""")
_DOCUMENT = re.compile(r"\0(\d+)\0")
"""Stands for a here-document's body while the script is split into words."""
_CAT_DOCUMENT = re.compile(r"\$\(\s*cat\s*<<<(\0\d+\0)\s*\)")
_MESSAGE_DOCUMENT = re.compile(
    r"""((?:-[a-z]{0,3}m|--message|--title|--body)[ =]"?)\$\(\s*cat\s*<<-?[ \t]*\\?(['"]?)"""
    r"([A-Za-z_][\w.-]*)\2\n"
)
_QUOTED = r"""\$'(?:[^'\\]|\\.)*'?|'[^']*'?|"(?:[^"\\]|\\.)*"?|\\."""
_TOKEN = re.compile(
    rf"#[^\n]*|(?P<redirect><<<|[\d&]?>[>&]?|<)|(?P<end>\|\||&&|[;&|()\n])"
    rf"""|(?P<word>(?:{_QUOTED}|\$\([^()]*\)|[^\s'"\\;&|()<>])+)""",
    re.S,
)
_QUOTED_PART = re.compile(_QUOTED, re.S)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])|\\\n')
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_PREFIXES = frozenset(("{", "!", "if", "then", "else", "do", "time", "env", "command", "rtk"))


@dataclass(slots=True)
class Command:
    """One simple command of a script."""

    words: list[str] = field(default_factory=list)
    stdin: str = ""
    """From a here-document, or piped from `echo`, `printf` or `cat`."""
    writes: str = ""
    """The file that its output goes to."""
    ended_by: str = ""
    """The operator after it."""

    @property
    def printed(self) -> str:
        """Its output, if it only passes text on."""
        program, *given = self.words
        if program == "tee" or (program == "cat" and not given):
            return self.stdin
        if program == "echo":
            text = " ".join(word for word in given if word not in ("-e", "-n"))
            return _unescaped(text) if "-e" in given else text
        if program == "printf" and given:
            pattern, values = _unescaped(given[0]), given[1:]
            repeats = values[:_MAX_REPEATS] if pattern.count("%s") == 1 else []
            return "".join(pattern.replace("%s", value) for value in repeats) or pattern
        return ""


def commands(script: str) -> Iterator[Command]:
    """The commands in order, without quotes, leading assignments or words such as `then`."""
    script, documents = _take_documents(script[:MAX_SCRIPT].replace("\0", ""))
    variables: dict[str, str] = {}
    command, redirect = Command(), ""
    for token in _TOKEN.finditer(_CAT_DOCUMENT.sub(r"\1", script) + "\n"):
        if token["redirect"]:
            redirect = token["redirect"]
        elif token["end"]:
            command.ended_by = token["end"]
            if command.words:
                yield command
            is_piped = token["end"] == "|" and command.words
            command, redirect = Command(stdin=command.printed if is_piped else ""), ""
        elif token["word"] and token["word"] != "\\\n":
            word = _expanded(token["word"], documents, variables)
            if redirect == "<<<":
                command.stdin = word
            elif redirect:
                command.writes = word if redirect in (">", ">>") else command.writes
            elif not command.words and _ASSIGNMENT.match(word):
                name, _, value = word.partition("=")
                variables[name] = value
            elif command.words or word not in _PREFIXES:
                command.words.append(word)
            redirect = ""


def options(words: Sequence[str], with_value: Container[str]) -> Iterator[tuple[str, str]]:
    """Each option and its value, as getopt reads them. An operand's name is empty."""
    rest = iter(words)
    for word in rest:
        if word == "--":
            yield from (("", operand) for operand in rest)
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            yield name, next(rest, "") if name in with_value and not equals else value
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                if f"-{letter}" in with_value:
                    yield f"-{letter}", word[end:] or next(rest, "")
                    break
                yield f"-{letter}", ""
        else:
            yield "", word


def absolute(path: str, folder: str) -> str:
    """A path as seen from a folder. One that starts with `~` or a variable is left unexpanded."""
    joined = posixpath.join("" if path.startswith(("~", "$")) else folder, path)
    return posixpath.normpath(joined[:MAX_PATH])


def without_here_documents(script: str) -> str:
    """Their bodies are file contents. Of one that is a message, the first line is kept."""
    if "<<" not in script:
        return script
    kept = []
    terminator = None
    for line in _with_short_messages(script).split("\n"):
        if terminator is None:
            kept.append(line)
            if opening := _HERE_DOCUMENT.search(line):
                terminator = opening[2]
        elif line.strip() == terminator:
            kept.append(line)
            terminator = None
    return "\n".join(kept)


def _with_short_messages(script: str) -> str:
    pieces, start = [], 0
    while opening := _MESSAGE_DOCUMENT.search(script, start):
        closing = re.compile(rf"\n[ \t]*{re.escape(opening[3])}\s*\)").search(script, opening.end())
        if not closing:
            break
        body = drop_private_spans(script[opening.end() : closing.start()], by_person=False)
        first, more, _ = body.strip().partition("\n")
        pieces += [script[start : opening.end(1)], first.replace("<<", "«"), " …" if more else ""]
        start = closing.end()
    return "".join(pieces) + script[start:]


def _take_documents(script: str) -> tuple[str, list[str]]:
    """The script with each here-document turned into a here-string of a marker, and the bodies."""
    lines = script.split("\n")
    last_seen = {line.strip(): number for number, line in enumerate(lines)}
    kept, bodies, number = [], list[str](), 0
    while number < len(lines):
        line, number = lines[number], number + 1
        opening = _HERE_DOCUMENT.search(line)
        if opening and last_seen.get(opening[2], -1) >= number:
            end = next(n for n in range(number, len(lines)) if lines[n].strip() == opening[2])
            line = f"{line[: opening.start()]}<<<\0{len(bodies)}\0{line[opening.end() :]}"
            bodies.append("\n".join(lines[number:end]))
            number = end + 1
        kept.append(line)
    return "\n".join(kept), bodies


def _expanded(word: str, documents: Sequence[str], variables: dict[str, str]) -> str:
    word = _QUOTED_PART.sub(_unquoted, word)
    if variable := _VARIABLE.fullmatch(word):
        return variables.pop(variable[1], word)  # Once, so that no script expands without bound.
    return _DOCUMENT.sub(lambda found: documents[int(found[1])], word)


def _unquoted(part: re.Match[str]) -> str:
    text = part[0]
    if text[0] == "\\":
        return text[1].strip("\n")
    if text[0] == "$":
        return _unescaped(text[2:-1]).replace("\\'", "'")
    return text[1:-1] if text[0] == "'" else _ESCAPE_IN_QUOTES.sub(r"\1", text[1:-1])


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t")
