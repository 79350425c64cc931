"""Gives a git remote one name, however its URL is written."""

import re

_REMOTE = re.compile(
    r"(?:[\w+]+://)?(?:[^/]*@|[^/:]*:[^/].*@)?(?P<host>[^/:]+)(?::\d+(?=/))?[:/]+(?P<path>.+)"
)
_SPELLINGS = [
    (re.compile(pattern), name)
    for pattern, name in (
        (r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
        # The usual names for a second account in ~/.ssh/config.
        (r"^(github|gitlab)(?:\.com)?[-_][\w-]+/", r"\1.com/"),
        (r"^bitbucket(?:\.org)?[-_][\w-]+/", "bitbucket.org/"),
        (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
        (r"^([\w-]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
        (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
        (r"^(dev\.azure\.com/[^/]+/[^/]+)/_git/", r"\1/"),
        # Bitbucket Data Center has one path for HTTPS and another for its pages.
        (r"^([^/]+)/scm/([^/]+/[^/]+)$", r"\1/\2"),
        (r"^([^/]+)/projects/([^/]+)/repos/([^/]+)$", r"\1/\2/\3"),
    )
]


def normalise_origin(url: str) -> str | None:
    """A remote's URL in one form, with no credentials in it. None if it is a relative path."""
    address = url.partition("?")[0].strip().rstrip("/").removesuffix(".git")
    if address.startswith(("/", "file://")):
        return address.removeprefix("file://")
    match = None if address.startswith(".") else _REMOTE.fullmatch(address)
    if match is None:
        return None
    name = f"{match['host']}/{match['path']}".lower()
    for spelling, usual in _SPELLINGS:
        name = spelling.sub(usual, name)
    return name
