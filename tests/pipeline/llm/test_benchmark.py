"""benchmarks/model_turns.py, against a model whose answers are known."""

import json
import subprocess
import sys

from tests.support.model_server import adding_wherever

TURNS = [
    {"text": "drop the upload, our kiosks have no camera", "label": "durable"},
    {"text": "直して。価格は常に整数で扱う", "label": "durable"},
    {"text": "look at it, our kiosks are frozen", "label": "transient", "repo": "a/b"},
    {"text": "hm, our kiosks again", "label": "unsure"},
]


def test_it_scores_the_configured_model_in_a_home_of_its_own(home, product, server, pytestconfig):
    (home / "turns.jsonl").write_text("\r\n".join(map(json.dumps, TURNS)), encoding="utf-8-sig")
    server.otherwise = adding_wherever("our kiosks")
    files = [product.data / "config.toml", home / "turns.jsonl"]
    command = [sys.executable, "-m", "benchmarks.model_turns", *files]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "rules and model  asserted: precision 0.50, recall 0.50" in done.stdout
    assert [path.name for path in product.data.iterdir()] == ["config.toml"]
