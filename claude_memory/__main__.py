"""The `claude-memory` command."""

import sys


def main() -> None:
    # These two run for every event or conversation, so they go round the CLI and its imports.
    command, options = sys.argv[1:2], sys.argv[2:]
    if command == ["hook"] and "--help" not in options:
        from claude_memory.client.hook import run_hook

        run_hook(options, _answer_alone)
    elif command == ["serve-mcp"] and "--help" not in options:
        from claude_memory.client.bridge import run_bridge

        run_bridge(options)
    else:
        from claude_memory.cli.app import run_cli

        run_cli()


def _answer_alone(event: bytes, agent: str | None, pipe: int) -> None:
    from claude_memory.service.hooks import answer_alone

    answer_alone(event, agent, pipe)


if __name__ == "__main__":
    main()
