"""The `claude-memory` command."""

import os
import sys


def main() -> None:
    # These two run for every event or conversation, so they go round the CLI and its imports.
    command, options = sys.argv[1:2], sys.argv[2:]
    wants_help = "--help" in options or "-h" in options
    if command == ["hook"] and not wants_help:
        from claude_memory.client.hook import run_hook

        run_hook(options, _answer_alone)
    elif command == ["serve-mcp"] and not wants_help:
        from claude_memory.client.bridge import run_bridge

        run_bridge(options)
    else:
        _start_lightly()
        from claude_memory.cli.app import run_cli

        run_cli()


def _start_lightly() -> None:
    import atexit
    import gc

    # Imports and ingest make many objects and few cycles, so the usual pace of collection is waste.
    gc.set_threshold(50_000, 10, 10)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start one for each core.


def _answer_alone(event: bytes, agent: str | None, pipe: int) -> None:
    from claude_memory.client.wire import is_agent_paused

    if is_agent_paused():
        from claude_memory.delivery.paused_agent import pause_session_of

        pause_session_of(event)
    else:
        from claude_memory.delivery.hooks import answer_alone

        answer_alone(event, agent, pipe)


if __name__ == "__main__":
    main()
