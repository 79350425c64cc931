"""The last step of `init`: turning a model on, and learning the current project with it."""

import os
import shutil
from collections.abc import Iterator

from claude_memory.agents import AGENTS
from claude_memory.cli.invoke import call, caller_everywhere, caller_here
from claude_memory.cli.output import dim, heading, plural, roughly, say, say_unbroken, tilde, warn
from claude_memory.cli.setup.questions import ask_yes_or_no
from claude_memory.cli.views.distill import save_model_key, show_run
from claude_memory.contracts.brief import BRIEF
from claude_memory.contracts.distill import DISTILL, ESTIMATE_DISTILL, TRY_CLAUDE
from claude_memory.contracts.projects import LIST_PROJECTS
from claude_memory.errors import UserError
from claude_memory.install.config_files.document import ConfigFile
from claude_memory.install.save_settings import save_settings
from claude_memory.pipeline.llm.claude_backend import CLOUD_SWITCHES
from claude_memory.settings import Settings

OTHER_WAYS = (
    "Your agent can do it instead, with no key: ask it to run memory_learn. "
    "`claude-memory init --model claude` turns it on later."
)


def set_up_model(settings: Settings, *, chosen: bool, asking: bool) -> list[str]:
    """Returns the problems that it met. Nothing is spent unless `chosen`, or on a typed yes."""
    if settings.model.backend != "off" and not chosen:
        save_model_key(settings.model.api_key_env)
        return []
    say()
    obstacle = next(_obstacles(settings), None)
    if chosen and obstacle:
        return [f"no model was turned on: {obstacle}"]
    if not chosen and not _recommend(settings, obstacle, asking=asking):
        say(dim(OTHER_WAYS))
        return []
    try:
        _turn_on(settings)
    except UserError as error:
        return [f"no model was turned on, because a trial call failed: {error}"]
    return _learn_first_project()


def _obstacles(settings: Settings) -> Iterator[str]:
    if not _claude(settings):
        yield "Claude Code was not found on PATH"
        return
    path = os.path.join(AGENTS["claude_code"].settings_folder(), "settings.json")
    for switch in CLOUD_SWITCHES:
        if os.environ.get(switch) and not ConfigFile.read(path).get(("env", switch)):
            yield (
                f"{switch} is set only in this shell, so the service would use another account. "
                f"Put it, with its login, under env in {tilde(path)}"
            )


def _claude(settings: Settings) -> str | None:
    found = shutil.which(os.path.expanduser(settings.model.command or "claude"))
    return found and os.path.abspath(found)


def _recommend(settings: Settings, obstacle: str | None, *, asking: bool) -> bool:
    estimate = call(ESTIMATE_DISTILL, caller_everywhere())
    cost = f"never more than {plural(settings.model.daily_tokens, 'token')} a day"
    if estimate["turns"]:
        so_far = f"your {plural(estimate['turns'], 'turn')} so far"
        cost = f"{roughly(estimate['tokens'], 'token')} for {so_far}, and {cost}"
    heading("Recommended: let a model learn from your corrections")
    say("Without one, the memory keeps only the rules that you state outright.")
    say(f"A model reads your redacted turns in the background: {cost}.")
    if obstacle:
        say(dim(f"{obstacle}."))
    return asking and not obstacle and ask_yes_or_no("Do that, on your Claude Code plan?")


def _turn_on(settings: Settings) -> None:
    """The trial runs where the real calls will, since a service may not have the shell's login."""
    model = settings.model
    if model.backend not in ("off", "claude"):
        raise UserError(f"[model] in {settings.config_file} is set up for {model.backend}")
    chosen = {"command": _claude(settings)}
    if gateway := model.base_url or os.environ.get("ANTHROPIC_BASE_URL"):
        chosen["base_url"] = gateway
    save_model_key(model.api_key_env)
    call(TRY_CLAUDE, doing="Trying Claude Code", **chosen)
    save_settings(settings.config_file, "model", backend="claude", **chosen)
    say("The model is on. `claude-memory status` shows what it spends.")


def _learn_first_project() -> list[str]:
    """That is the current folder's, or else the one that was active last."""
    caller = caller_here()
    if not call(ESTIMATE_DISTILL, caller)["turns"]:
        projects = call(LIST_PROJECTS, caller_everywhere())["projects"]
        roots = [p["root"] for p in projects if p["messages"] and not p["excluded"]]
        if not roots:
            return []
        caller = caller_here(roots[0])
    name = tilde(caller["folder"])
    try:
        result = call(DISTILL, caller, doing=f"Learning {name}")
    except KeyboardInterrupt:
        warn("interrupted. The service learns the rest in the background")
        raise
    show_run(result)
    if brief := call(BRIEF, caller)["text"]:
        say()
        heading(f"What an agent is now told in {name}")
        say_unbroken(brief)
    return [result["problem"]] if result["problem"] else []
