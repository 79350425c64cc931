"""The real clients in a sandbox, each set up to talk to the scripted model with a made-up key."""

import json

MADE_UP_KEY = "made-up-key-for-the-scripted-model"
_QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    "OPENCODE_DISABLE_MODELS_FETCH",
)


class Rig:
    """Commands run in `project`, a git repository that every client trusts, unless given `cwd`."""

    def __init__(self, sandbox, model):
        self.sandbox = sandbox
        self.model = model
        self.home = sandbox.home
        self.env = sandbox.env
        self.project = self.home / "code" / "shop"
        self.project.mkdir(parents=True, exist_ok=True)
        self.run("git", "init", "--quiet", "--initial-branch=main")
        self.env |= dict.fromkeys(_QUIET, "1")
        self._set_up_claude_code()
        self._set_up_codex()
        self._set_up_gemini()

    def run(self, *args, cwd=None, stdin=""):
        """The output of `claude`, `codex`, `claude-memory` or any other program that succeeds."""
        return self.sandbox.run(*args, cwd=cwd or self.project, stdin=stdin)

    def attempt(self, *args, cwd=None, stdin=""):
        return self.sandbox.attempt(*args, cwd=cwd or self.project, stdin=stdin)

    def terminal(self, *args, cwd=None):
        return self.sandbox.terminal(*args, cwd=cwd or self.project)

    def write(self, path, content):
        """Write text, or an object as JSON, to a path that is absolute or below the home."""
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def _set_up_claude_code(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.origin, "ANTHROPIC_API_KEY": MADE_UP_KEY}
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [MADE_UP_KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", state)
        self.write(".claude/settings.json", {"permissions": {"defaultMode": "default"}})

    def _set_up_codex(self):
        self.env["SCRIPTED_KEY"] = MADE_UP_KEY
        settings = f"""\
model_provider = "scripted"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.model.origin}/v1"
env_key = "SCRIPTED_KEY"

[projects."{self.project}"]
trust_level = "trusted"
"""
        self.write(".codex/config.toml", settings)

    def _set_up_gemini(self):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.origin,
            "GEMINI_API_KEY": MADE_UP_KEY,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        self.write(".gemini/settings.json", settings)
        self.write(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
