"""The MCP adapter. Import it before the SDK."""

from pydantic import BaseModel

# The SDK defines some 500 models, and a server uses a tenth. Building all of them takes 6 MB.
BaseModel.model_config["defer_build"] = True
