"""`init`: show the plan, ask, carry it out, and show what is now remembered."""

import os
import sys
from dataclasses import dataclass, replace

from claude_memory.cli.invoke import absolute, call, caller_everywhere, caller_here
from claude_memory.cli.output import (
    confirm,
    dim,
    fail_if_any,
    heading,
    plural,
    say,
    size,
    tilde,
    warn,
)
from claude_memory.cli.setup.model import set_up_model
from claude_memory.cli.setup.questions import (
    ask_yes_or_no,
    choose_exclusions,
    offer_all_projects,
    offer_semantic_search,
    show_projects,
)
from claude_memory.cli.setup.views import show_changes
from claude_memory.cli.views.facts import show_fact
from claude_memory.cli.views.projects import show_suggestions
from claude_memory.contracts.capture import INGEST
from claude_memory.contracts.facts import LIST_FACTS
from claude_memory.contracts.maintenance import INIT_DATABASE
from claude_memory.contracts.projects import LIST_PROJECTS, SUGGEST_JOINS
from claude_memory.contracts.publish import PUBLISH
from claude_memory.delivery.channels import TOOLS_ONLY
from claude_memory.errors import UsageError, UserError
from claude_memory.files.disk import checkout_of
from claude_memory.install.agent_configs import agent_configs, choose_agents
from claude_memory.install.backfill_preview import BackfillPreview, preview_backfill
from claude_memory.install.connect import ConnectOptions, ConnectPlan, FileChange
from claude_memory.install.journal import InstallJournal
from claude_memory.install.launch import Launch
from claude_memory.install.save_settings import save_settings, saved_exclusions
from claude_memory.install.service_managers import ON_DEMAND, ServiceManager, platform_manager
from claude_memory.instructions.snapshot_files import Publication, is_in_place
from claude_memory.settings import Settings, load_settings

PROJECTS_SHOWN = 3
FACTS_SHOWN = 4

CODEX_LIMIT = "Codex keeps only one line of what an MCP server tells it"
COPILOT_LIMIT = (
    "Copilot CLI gets the tools, but the brief only if it is started with "
    "--allow-all-mcp-server-instructions."
)

_AGENTS_BLOCK = Publication(target="agents")


@dataclass(frozen=True, kw_only=True)
class InitOptions:
    """The flags that `init` was given."""

    agents: list[str]
    hooks: bool
    skill: bool
    project: bool
    no_service: bool
    model: bool
    dry_run: bool
    yes: bool

    @property
    def asking(self) -> bool:
        return not self.yes and not self.dry_run and sys.stdin.isatty()


@dataclass
class InitPlan:
    """The changes that `init` is about to make, which it shows before it asks."""

    connection: ConnectPlan
    manager: ServiceManager | None
    exclusions: list[str]
    block_in: str | None = None
    """The project whose AGENTS.md is to get a block."""

    def changes(self, settings: Settings) -> list[FileChange]:
        changes = list(self.connection.changes)
        if self.manager and not self.manager.is_current(self.connection.launch):
            changes.append(FileChange(str(self.manager.file), [f"{self.manager.title} service"]))
        if self.exclusions:
            changes.append(
                FileChange(
                    str(settings.config_file),
                    [f"exclude {p} and all below it" for p in self.exclusions],
                )
            )
        if self.block_in:
            changes.append(FileChange(f"{self.block_in}/AGENTS.md", ["a block of facts"]))
        if not settings.database.exists():
            changes.append(FileChange(str(settings.data), ["the memory"]))
        return changes


def run_init(options: InitOptions) -> None:
    settings = load_settings()
    plan, found = _plan(options, settings), preview_backfill(settings)
    _show_reading(found, settings)
    if options.dry_run:
        show_projects(found.projects(settings))
    elif options.asking and plan.changes(settings):
        plan.exclusions += choose_exclusions(show_projects(found.projects(settings)))
        _offer_to_codex(plan)
    changes = plan.changes(settings)
    heading("Will change" if changes else "Everything is set up already.")
    show_changes(changes)
    for note in _notes(plan, options):
        say(dim(note))
    if options.dry_run:
        return
    if changes:
        confirm("Go ahead?", options.yes)
    problems = _carry_out(plan, settings)
    _show_memory()
    asking = options.asking and bool(changes)
    offer_semantic_search(settings, asking=asking)
    if asking:
        offer_all_projects(settings)
    _show_next_steps(plan.connection)
    problems += set_up_model(load_settings(), chosen=options.model, asking=asking)
    fail_if_any(problems)


def _plan(options: InitOptions, settings: Settings) -> InitPlan:
    agents, manager = choose_agents(options.agents), platform_manager()
    project = _repository() if options.project else None
    if options.project and not project:
        raise UsageError("--project needs a git repository: run it inside one")
    managed = not options.no_service and manager.is_available()
    connect_options = ConnectOptions(
        agents=agents,
        project=project,
        hooks=frozenset(agent.name for agent in agents if options.hooks),
        skill=options.skill,
        on_demand=not managed and not manager.is_installed,
    )
    launch, journal = Launch.current(), InstallJournal.load(settings.data)
    # An exclusion that only this shell's environment holds would not reach the service.
    saved = saved_exclusions(settings.config_file)
    unsaved = [pattern for pattern in settings.capture.exclude if pattern not in saved]
    try:
        return InitPlan(
            ConnectPlan(connect_options, launch, journal), manager if managed else None, unsaved
        )
    except UserError as error:
        advice = "Mend it, or name the other agents with --agent"
        raise UserError(f"{error}. Nothing was changed. {advice}.") from error


def _repository() -> str | None:
    checkout = checkout_of(os.path.realpath(absolute(".")))
    return None if checkout == os.path.realpath(absolute("~")) else checkout


def _codex_lacks_brief(plan: InitPlan) -> bool:
    connection, root = plan.connection, _repository()
    if plan.block_in or (root and is_in_place(_AGENTS_BLOCK, root)):
        return False
    return any(a.name == "codex" and not connection.has_hooks(a) for a in connection.options.agents)


def _offer_to_codex(plan: InitPlan) -> None:
    if not _codex_lacks_brief(plan):
        return
    old = plan.connection
    if ask_yes_or_no(f"{CODEX_LIMIT}. Give it the whole brief through hooks?"):
        connect_options = replace(old.options, hooks=old.options.hooks | {"codex"})
        plan.connection = ConnectPlan(connect_options, old.launch, old.journal)
    elif (root := _repository()) and ask_yes_or_no(
        f"Or through a block in {tilde(root)}/AGENTS.md?"
    ):
        plan.block_in = root


def _notes(plan: InitPlan, options: InitOptions) -> list[str]:
    connect_options, notes = plan.connection.options, list(plan.connection.notes)
    if not connect_options.agents:
        names = ", ".join(agent.name for agent in agent_configs())
        notes.append(f"No agent was found to connect. --agent takes {names}.")
    if connect_options.on_demand:
        why = "No service is installed" if options.no_service else "No service manager answers"
        notes.append(f"{why}: {ON_DEMAND}.")
    if connect_options.project and plan.connection.changes:
        notes.append("These files will name paths on this machine, so keep them out of commits.")
    if _codex_lacks_brief(plan):
        notes.append(
            f"{CODEX_LIMIT}. For the whole brief, run `claude-memory init --agent codex --hooks`, "
            "or `claude-memory publish --target agents` in a repository."
        )
    if any(agent.name == "copilot" for agent in connect_options.agents):
        notes.append(COPILOT_LIMIT)
    if titles := [agent.title for agent in plan.connection.connected if agent.name in TOOLS_ONLY]:
        notes.append(
            f"{', '.join(titles)} will get the tools, but no brief. To give one, run "
            "`claude-memory publish --target agents` in a repository."
        )
    return notes


def _carry_out(plan: InitPlan, settings: Settings) -> list[str]:
    """Returns the problems that keep nothing else from working, such as a transcript unread."""
    if plan.exclusions:
        patterns = [*saved_exclusions(settings.config_file), *plan.exclusions]
        save_settings(settings.config_file, "capture", exclude=patterns)
        if not set(plan.exclusions) <= set(load_settings().capture.exclude):
            raise UserError("CLAUDE_MEMORY_CAPTURE_EXCLUDE overrides your choice: unset it")
    plan.connection.apply()
    problems = []
    try:
        if plan.manager:
            plan.manager.install(plan.connection.launch)
    except UserError as error:
        problems.append(f"the service did not start, so {ON_DEMAND}. {error}")
    if not settings.database.exists():
        call(INIT_DATABASE)
    problems += _read_history()
    if plan.block_in:
        call(PUBLISH, caller_here(plan.block_in), target=_AGENTS_BLOCK.target)
        plan.connection.journal.published.append(plan.block_in)
        plan.connection.journal.save()
    return problems


def _read_history() -> list[str]:
    """Returns the problems that reading met."""
    try:
        result = call(INGEST, caller_everywhere(), doing="Reading transcripts")
    except KeyboardInterrupt:
        warn("interrupted. What was set up stays, and `claude-memory init` goes on from here")
        raise
    return list(result["problems"])


def _show_reading(found: BackfillPreview, settings: Settings) -> None:
    heading("Will read")
    for source, files, total in found.counts:
        amount = f"{source.name}, {plural(len(files), 'file')}, {size(total)}"
        say(f"{tilde(str(source.root))}:", dim(amount), indent=2, hang=2)
    if not found.counts:
        say("No transcripts yet. New ones are read as they are written.", indent=2)
    elif settings.capture.exclude:
        say(f"but never {', '.join(settings.capture.exclude)}", indent=2)
    else:
        config = tilde(str(settings.config_file))
        say(dim(f"Every project, since capture.exclude in {config} is empty."), indent=2)


def _show_memory() -> None:
    projects = [
        p for p in call(LIST_PROJECTS, caller_everywhere())["projects"] if not p["excluded"]
    ]
    facts = call(LIST_FACTS, caller_everywhere())["facts"]
    messages = plural(sum(project["messages"] for project in projects), "message")
    say()
    counts = f"{plural(len(facts), 'fact')} and {messages}"
    heading(f"Remembered: {counts}, in {plural(len(projects), 'project')}")
    newest = sorted(facts, key=lambda fact: fact["valid_from"], reverse=True)
    for root in list(dict.fromkeys(fact["project"] for fact in newest))[:PROJECTS_SHOWN]:
        say(tilde(root), indent=2)
        for fact in [fact for fact in newest if fact["project"] == root][:FACTS_SHOWN]:
            show_fact(fact, indent=4)
    if suggestions := call(SUGGEST_JOINS)["suggestions"]:
        say()
        show_suggestions(suggestions, PROJECTS_SHOWN)


def _show_next_steps(connection: ConnectPlan) -> None:
    say()
    if connection.changes:
        titles = ", ".join(agent.title for agent in connection.connected)
        say(f"Connected, from the next conversation on: {titles}.")
        if any(
            agent.name == "codex" and connection.has_hooks(agent) for agent in connection.connected
        ):
            say("Codex skips new hooks until you trust them. It asks when you next start it.")
    say(
        dim('Try `claude-memory recall "..."`. `claude-memory uninstall` takes all this out again.')
    )
