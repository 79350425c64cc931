"""Terminal views of distilling with a model: requests, answers, estimates and runs."""

import json

from claude_memory.cli.output import aside, dim, plural, roughly, say, say_unbroken, tilde, warn
from claude_memory.contracts.distill import (
    AnswerResult,
    DistillEstimate,
    DistillResult,
    NextRequest,
)
from claude_memory.files.api_keys import keys_file, save_key

NONE_WAITING = "No turns are waiting for a model. `claude-memory ingest` reads any that are new."


def save_model_key(variable: str) -> None:
    """Save the model's key from this shell for the service, and say so if it is new."""
    if variable and save_key(variable):
        aside(f"Saved {variable} for the service in {tilde(str(keys_file()))}.")


def show_request(result: NextRequest) -> None:
    """Only the request goes to standard output, so that it can be piped to a model."""
    if (request := result["request"]) is None:
        warn("Nothing is left to read.")
        return
    schema = json.dumps(request["schema"], separators=(",", ":"))
    say_unbroken(f"{request['instructions']}\n\nThe answer's schema: {schema}\n\n{request['text']}")
    left = plural(result["remaining"], "request")
    warn(f"About {left} left, with this one. Give the answer to `claude-memory distill --answer`.")


def show_answer(result: AnswerResult) -> None:
    if result["stale"]:
        say("Nothing changed: that request is answered already, or out of date.")
        return
    counts = (
        f"{result['added']} added, {result['again']} again, {result['edited']} edited, "
        f"{result['retired']} retired, {result['dropped']} dropped"
    )
    say(f"Read {plural(result['turns'], 'turn')}: {counts}.")
    for cause in result["drop_causes"]:
        say(dim(cause), indent=2)


def show_estimate(result: DistillEstimate) -> None:
    if not result["turns"]:
        say(NONE_WAITING)
        return
    work = f"{plural(result['turns'], 'turn')} of {plural(result['sessions'], 'session')}"
    cost = f"{plural(result['requests'], 'request')} and {roughly(result['tokens'], 'token')}"
    say(f"Reading {work} would take {cost}.")
    cap, spent = result["daily_tokens"], result["tokens_today"]
    say(f"Today, {spent:,} of the daily {plural(cap, 'token')} have been spent.")
    if cap and spent + result["tokens"] > cap:
        say(f"At that cap it would take {plural(-(-(spent + result['tokens']) // cap), 'day')}.")
    if result["backend"] == "off":
        say(dim("No model is set, so nothing is sent: see model.backend."))


def show_run(result: DistillResult) -> None:
    if result["requests"]:
        found = (
            f"Read {plural(result['turns'], 'turn')} and found {plural(result['facts'], 'fact')}"
        )
        say(f"{found}, for {plural(result['tokens'], 'token')}.")
    if result["dropped"]:
        say(f"Dropped for lack of evidence: {plural(result['dropped'], 'change')}.")
    if result["capped"]:
        say("Stopped: the next request would pass model.daily_tokens. A day ends at 00:00 UTC.")
    if result["waiting"]:
        say(f"Still waiting: {plural(result['waiting'], 'turn')}.")
    if result["parked"]:
        hint = dim("`claude-memory distill` tries once more.")
        say(f"Parked after three tries: {plural(result['parked'], 'turn')}.", hint)
    if not any(result.values()):
        say(NONE_WAITING)
