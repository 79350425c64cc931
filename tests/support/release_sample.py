"""Saves what this version stores, for later ones to open.

Usage: python -m tests.support.release_sample NAME
"""

import json
import shutil
import sys
from pathlib import Path

from benchmarks.gauges import scratch_product
from tests.support.model_server import ModelServer, adding_wherever

RELEASES = Path(__file__).parents[1] / "samples/releases"
SHOP = Path("/home/dev/shop")
BLOG = Path("/home/dev/blog")
OLD_BLOG = Path("/home/dev/old-blog")
PURGED_PROJECT = Path("/home/dev/acme")
PURGED_SESSION = "0b5e55ed-0000-4000-8000-000000000001"
NOTES = Path("/home/dev/notes")
COMMIT = "[main 1a2b3c4] Add the importer\n 1 file changed, 9 insertions(+)"
HOME_MARK = "@HOME@"
SETTINGS = """\
[capture]
exclude = ["~/clients/**"]

[brief]
tokens = 800

[predicates.message_queue]
values = "one"
"""
CLAUDE_SETTINGS = '{\n  "theme": "dark"\n}\n'


def talk(product):
    for days_ago, opening in ((9, "We use MySQL."), (8, "We switched to PostgreSQL.")):
        session = product.transcript(SHOP, days_ago=days_ago)
        session.say(opening).reply("Noted. The café's orders are in 订单.")
        session.run("make test", "ImportError: no module named stripe", failed=True)
        session.edit("pay.py").run("make test", "12 passed")
    session.say("We deploy to Heroku.").say("We deploy to Fly.io.")
    session.say("We use JWT for auth.").say("We use session cookies for auth.")
    session.say("Never push to main.").say("Always write commit messages in English.")
    session.say("The launch date of the zeppelin is a secret.")


def talk_elsewhere(product):
    product.transcript(OLD_BLOG, days_ago=7).say("We use Redis for caching.")
    product.transcript(PURGED_PROJECT, days_ago=7).say("The dirigible is late.")
    product.transcript(BLOG, days_ago=7, id=PURGED_SESSION).say("The blimp is late.")

    session = product.transcript(BLOG, days_ago=6).say("Never publish on Fridays.").reply("Noted.")
    before_rewind = session.last_uuid
    session.say("Never use semicolons.").reply("Noted.")
    session.last_uuid = before_rewind
    session.say("Always write headings in sentence case.").title("Rules for the blog")


def work(product):
    session = product.transcript(NOTES, days_ago=5).say("Never edit generated files.")
    session.run('git commit -m "Add the importer"', COMMIT)
    session.run("git remote -v", "origin\tgit@git.example:dev/notes.git (fetch)")
    session.say("Never deploy from the attic.")


def fact_id(product, words):
    return next(f["id"] for f in product.facts() if words in f["text"])


def correct_elsewhere(product):
    product.run("projects", "merge", OLD_BLOG, BLOG)
    product.run("forget", forgotten := fact_id(product, "Fridays"))
    product.run("forget", forgotten, "--undo")
    product.run("forget", "--purge", PURGED_SESSION, "--yes")
    product.run("forget", "--purge", PURGED_PROJECT, "--yes")


def correct(product):
    product.run("remember", "Refunds need a second approval.", "--project", SHOP)
    product.run("forget", fact_id(product, "push to main"))
    product.run("promote", fact_id(product, "commit messages"))
    product.run("resolve", fact_id(product, "Fly.io"))
    (secret,) = (m for m in product.messages() if "zeppelin" in m["text"])
    product.run("forget", "--purge", secret["id"], "--yes")
    product.run("pause")
    product.run("resume")


def curate(product):
    details = ("--weight", "3", "--reason", "A build overwrites them.", "--when-path", "gen/")
    product.run("edit", fact_id(product, "generated"), "Never edit the files in gen/.", *details)
    product.run("private", fact_id(product, "attic"))
    product.run("corpus", "save", "importing", "importer", "--project", NOTES)
    product.run("mode", "research", "--project", NOTES)


def distill(product):
    """Before all other talk, since a model's reading would replace what the rules find in that."""
    product.transcript(SHOP, days_ago=10).say("Fix the total, since prices are whole cents here.")
    product.run("ingest")
    with ModelServer() as server:
        product.configure(SETTINGS + server.config())
        server.otherwise = adding_wherever("prices are whole cents here", "Prices are whole cents.")
        product.run("distill")
    product.configure(SETTINGS)


def connect(product):
    (product.home / ".claude/settings.json").write_text(CLAUDE_SETTINGS)
    product.run("init", "--yes", "--no-service", "--hooks", "--agent", "claude-code")


def keep(product, folder):
    folder.mkdir()
    product.run("backup", folder / "memory.db")
    (folder / "export.jsonl").write_text(product.run("export"))
    own = [product.data / "config.toml", product.data / "sync.json"]
    settings = [product.home / ".claude/settings.json", product.home / ".claude.json"]
    files = {
        str(path.relative_to(product.home)): path.read_text()
        for path in (*own, *product.data.glob("setup/**/*.*"), *settings)
    }
    text = json.dumps(files, indent=2).replace(str(product.home), HOME_MARK)
    (folder / "home.json").write_text(text.replace(sys.prefix, "/opt/claude-memory") + "\n")
    shutil.copytree(product.home / "remote", folder / "remote")


def main(name):
    with scratch_product() as product:
        product.configure(SETTINGS)
        distill(product)
        talk(product)
        talk_elsewhere(product)
        work(product)
        product.run("ingest")
        correct(product)
        correct_elsewhere(product)
        curate(product)
        connect(product)
        product.run("sync", "setup", product.home / "remote")
        product.run("sync")
        keep(product, RELEASES / name)


if __name__ == "__main__":
    main(*sys.argv[1:])
