"""Long-term memory for coding agents. The version is the only public Python name."""

import os

__version__ = "0.2.0"
__all__ = ["__version__"]

# An sdist or a zip archive has no symlinks, so `pipeline` and `watchers` are found beside us.
if not os.path.isdir(os.path.join(__path__[0], "pipeline")):
    __path__.append(os.path.dirname(__path__[0]))
