"""The page in headless Chromium."""

from urllib.parse import quote

import pytest

from claude_memory.client.operations import call_service
from tests.support.devices import Devices
from tests.support.web_client import Site

pytestmark = pytest.mark.browser

HOSTILE = '<script>window.hacked=1</script><img src=x onerror="window.hacked=1">'


def statuses(product):
    return {fact["object"]: fact["status"] for fact in product.facts()}


def test_search_as_you_type_leads_to_the_message(product, page, visit, expect):
    talk = product.transcript().say("Why is 🛒 checkout slow?").run("make profile")
    talk.reply("The checkout asks Elasticsearch once for each line.")
    product.transcript("blog").say("Add a checkout for stickers")
    visit("sessions")
    expect(page.locator("a.session")).to_have_count(2)

    page.keyboard.press("/")
    box = page.get_by_role("searchbox", name="Search every conversation")
    box.press_sequentially("checkout")
    expect(page.locator("mark")).to_have_text(["checkout"] * 3)
    page.get_by_label("Project").select_option(str(product.project()))
    expect(page.locator("mark")).to_have_count(2)
    page.get_by_label("Said by").select_option("assistant")
    expect(page.locator("mark")).to_have_count(1)
    box.fill("elast")
    expect(page.locator("mark")).to_have_text("Elasticsearch")

    assert "token" not in page.url
    page.reload()
    page.locator("mark").click()
    expect(page.locator(".turn[aria-current]")).to_contain_text("once for each line")
    expect(page.get_by_text("make profile")).to_be_hidden()
    page.get_by_text("1 tool call").click()
    expect(page.get_by_text("make profile")).to_be_visible()


def test_a_fact_opens_to_its_history_and_its_receipt(product, page, visit, expect):
    product.transcript(days_ago=9).say("We use MySQL. Never push to main.")
    talk = product.transcript().say("We switched from MySQL to PostgreSQL. Move the reports.")
    talk.reply("The reports are moved.")
    visit("facts")
    expect(page.locator("a.fact")).to_have_count(2)
    page.get_by_role("searchbox").fill("postgres")
    expect(page.locator("a.fact")).to_have_count(1)
    page.locator("a.fact").click()

    expect(page.locator(".period")).to_contain_text(["replaced by PostgreSQL", "Holds since"])
    expect(page.locator(".receipt mark")).to_contain_text("We switched from MySQL to PostgreSQL")
    expect(page.locator(".receipt")).to_contain_text("The reports are moved.")

    page.keyboard.press("e")
    page.get_by_label("The fact's text").fill("We use PostgreSQL 16")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("PostgreSQL 16")
    page.keyboard.press("u")
    expect(page.locator("h1")).to_contain_text("We switched")
    page.get_by_role("link", name="Open conversation").click()
    expect(page.locator(".turn[aria-current]")).to_contain_text("Move the reports.")


def test_a_conflict_is_settled_and_the_settling_undone(product, page, visit, expect):
    product.transcript(days_ago=9).say("We deploy to Fly.io.")
    product.transcript().say("We deploy to Render.")
    visit("inbox")
    expect(page.locator(".case blockquote")).to_contain_text(["Fly.io", "Render"])

    page.keyboard.press("2")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert statuses(product) == {"Fly.io": "superseded", "Render": "active"}

    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Undone")
    assert statuses(product) == {"Fly.io": "active", "Render": "disputed"}
    page.get_by_role("button", name="Keep this one").first.click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert statuses(product) == {"Fly.io": "active", "Render": "superseded"}


def test_proposals_and_requests_are_decided_from_the_keyboard(product, page, visit, expect):
    kept = product.json("remember", "We use Django")["fact"]
    visit("inbox")
    agent = {"folder": str(product.project()), "is_agent": True}
    call_service("corrections.forget", {"id": kept["id"]}, agent)
    guesses = [
        {"predicate": "uses_tool", "object": name, "quote": name, "strength": "inferred"}
        | {"confidence": 0.9 - place / 10}
        for place, name in enumerate(["Redis", "Docker", "Celery", "Terraform"])
    ]
    call_service("corrections.store_extraction", {"facts": guesses}, agent)
    expect(page.locator(".count")).to_have_text("5")
    expect(page.locator(".case")).to_have_count(5)

    def press(key, on):
        expect(page.locator(".case[aria-current]")).to_contain_text(on)
        page.keyboard.press(key)

    press("j", "asks to forget")
    for key, name, done in (("a", "Redis", "Approved"), ("r", "Docker", "Rejected")):
        press(key, name)
        expect(page.locator("#toast")).to_contain_text(done)
    press("p", "Celery")
    expect(page.locator("#toast")).to_contain_text("Promoted")
    press("e", "Terraform")
    page.get_by_label("The fact's text").fill("We use Ansible")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Edited")
    press("a", "asks to forget")
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    active = {fact["object"]: fact["scope"] for fact in product.facts("active")}
    assert active == {"Redis": "project", "Celery": "global", "Ansible": "project"}


def test_new_turns_and_facts_arrive_without_a_reload(product, page, visit, expect):
    talk = product.transcript().say("Start on the orders").run("make test")
    visit(f"sessions/{talk.id}")
    page.get_by_text("1 tool call").click()

    talk.reply("This has only just been said")
    expect(page.get_by_text("This has only just been said")).to_be_visible()
    expect(page.get_by_text("make test")).to_be_visible()

    page.get_by_role("link", name="Facts").click()
    expect(page.get_by_text("No facts yet")).to_be_visible()
    talk.say("We use PostgreSQL.")
    expect(page.locator("a.fact")).to_contain_text("PostgreSQL")


def test_the_page_says_when_the_service_is_gone_and_resumes(product, page, expect):
    service = product.serve()
    site = Site(product.run("ui", "--no-open", "--port", 0))
    page.goto(site.address)
    expect(page.locator(".connection")).to_have_text("Live")
    product.stop(service)
    expect(page.locator(".connection")).to_contain_text("does not answer")

    product.run("remember", "We use SQLite")
    product.serve()
    expect(page.locator("a.fact")).to_contain_text("SQLite")
    expect(page.locator(".connection")).to_have_text("Live")
    page.goto("about:blank")
    page.goto(f"{site.origin}/#/facts")
    expect(page.locator("a.fact")).to_contain_text("SQLite")


def test_a_long_session_is_paged(product, page, visit, expect):
    talk = product.transcript()
    for number in range(1, 251):
        talk.reply(f"Step {number}.")
    visit("sessions")
    page.locator("a.session").click()
    expect(page.locator(".turn")).to_have_count(200)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".turn").first).to_contain_text("Step 201.")
    expect(page.locator(".pager").first).to_contain_text("201–250 of 250")


def test_markup_stays_text_and_fits_a_narrow_window_in_every_view(product, page, visit, expect):
    folder = product.project("<img src=x onerror=alert(1)>")
    talk = product.transcript(folder, branch=HOSTILE).say(f"{HOSTILE} {'wide' * 100}")
    talk.run(f"echo {HOSTILE}").reply(f"```html\n{HOSTILE}\n```\nand `{HOSTILE}`")
    talk.say("We use MySQL. Our database is SQLite.")
    fact = product.json("remember", f"Never write {HOSTILE}", cwd=folder)["fact"]
    page.set_viewport_size({"width": 360, "height": 700})
    site = visit("facts")

    brief = f"brief?project={quote(str(folder))}"
    lists = ["facts", "inbox", "search?q=hacked", "sessions", brief]
    for view in [*lists, f"facts/{fact['id']}", f"sessions/{talk.id}"]:
        page.goto("about:blank")
        page.goto(f"{site.origin}/#/{view}")
        expect(page.locator("main")).to_contain_text("onerror=")
        expect(page.locator("main")).to_contain_text("<script>window.hacked=1</script>")
        assert page.locator("main script, main img").count() == 0
        assert page.evaluate("window.hacked") is None
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


@pytest.fixture
def laptop(home, monkeypatch):
    """Another device, which has sent two segments. It cannot run beside the browser's loop."""
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: HOSTILE)
        devices = Devices(home, patch)
        devices.join("laptop")
        for word in ("red", "blue"):
            devices.say("laptop", word)
            devices.sync("laptop")
    return devices


def test_health_shows_each_device_and_its_lag(laptop, product, page, visit, expect):
    late = laptop.files()[-1]
    whole = late.read_bytes()
    late.write_bytes(whole[:20])
    product.run("sync", "setup", laptop.remote, stdin=laptop.key)
    visit("health")
    rows = page.locator("section", has_text="Devices").locator(".row")
    expect(rows).to_contain_text(["this one", HOSTILE])
    expect(rows).to_contain_text(["up to date", "1 behind"])
    late.write_bytes(whole)
    expect(rows).to_contain_text(["up to date", "up to date"])
    assert page.evaluate("window.hacked") is None
