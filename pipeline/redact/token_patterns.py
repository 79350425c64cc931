"""Finds API keys and tokens by their format, such as a provider's prefix."""

import re
import string

_PROVIDER_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?=[sgrwdlnhpfGAxtyS\de])(?:
        sk-(?:ant-|proj-|or-|svcacct-|admin-|(?=[\w-]{0,40}[A-Z0-9]))[\w-]{16,}
      | (?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{16,}
      | (?:do[opr]_v1|shp(?:at|ss|ca)|lin_api)_\w{16,}
      | (?:npm|hf|gsk|r8|ntn|sbp|secret|pcsk|sntrys|nfp|figd|pul)_[A-Za-z0-9]{30,}
      | (?:gl(?:pat|rt|ptt|dt)|xox[abeprs]|xapp|GOCSPX|AGE-SECRET-KEY|dckr_pat)[-_][\w-]{15,}
      | (?:xai|pplx|nvapi|tvly)-[A-Za-z0-9]{24,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:AIza|pypi-AgE|ya29\.|hvs\.|ATATT3|dapi(?=[0-9a-f]{32}))[\w-]{20,}
      | SG\.[\w-]{16,64}\.[\w-]{16,}
      | \d{8,10}:AA[\w-]{30,}
      | (?<![_-])eyJ[\w-]{6,}\.[\w-]{2,}\.[\w-]*
    )""",
    re.VERBOSE | re.ASCII,
)
_TOKEN_LETTERS = (string.ascii_letters + string.digits + "_.:-").encode()
_AS_RUNS = bytes(ord("x" if byte in _TOKEN_LETTERS else " ") for byte in range(256))
_MIN_TOKEN = b"x" * 20
_LONG_RUN = re.compile(_MIN_TOKEN + b"+")


def provider_tokens(text: str, plain: bytes) -> list[tuple[int, int]]:
    """Their spans. `plain` is the text with one byte for each character."""
    runs = plain.translate(_AS_RUNS)
    if _MIN_TOKEN not in runs:
        return []
    return [
        token.span()
        for run in _LONG_RUN.finditer(runs)
        for token in _PROVIDER_TOKEN.finditer(text, *run.span())
    ]
