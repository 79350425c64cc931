"""Reading conversations in Chromium, and what the page says of its own state."""

import signal
from datetime import date, timedelta

import pytest

from tests.support.web_client import Site

pytestmark = pytest.mark.browser

ANSWER = f"""\
## Result

It is **fixed**. See [the docs](https://example.com/docs).

| Name | {"Wide" * 40} |
|---|---|
| a | b |

1. Run it:

   ```sh
   make {"target " * 40}
   ```
"""
TRICKS = """\
<b onclick="window.hacked=1">bold</b> [one](javascript:window.hacked=1) [two](JaVaScRiPt:alert(1))
[three](data:text/html,x) [four](/api/events) ![five](https://example.com/pixel.png) <javascript:1>
"""


def test_markdown_is_rendered_and_scrolls_sideways(product, page, visit, expect):
    talk = product.transcript().say("Fix it").reply(ANSWER)
    page.set_viewport_size({"width": 360, "height": 700})
    visit(f"sessions/{talk.id}")
    words = page.locator(".markdown")
    expect(words.locator("h2")).to_have_text("Result")
    expect(words.locator("strong")).to_have_text("fixed")
    expect(words.locator("a")).to_have_attribute("href", "https://example.com/docs")
    for wide in (words.locator(".table"), words.locator("li pre")):
        assert wide.evaluate("element => element.scrollWidth > element.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_links_and_images_in_markdown_are_harmless(product, page, visit, expect):
    talk = product.transcript().say("Fix it").reply(TRICKS)
    visit(f"sessions/{talk.id}")
    expect(page.locator(".markdown")).to_contain_text('<b onclick="window.hacked=1">')
    expect(page.locator(".markdown :is(b, img)")).to_have_count(0)
    expect(page.locator(".markdown a")).to_have_text(["five"])


def test_sessions_stand_under_their_days_with_recaps_and_a_filter(product, page, visit, expect):
    product.transcript(days_ago=300).say("Add the first invoice")
    talk = product.transcript().say("Round the totals")
    talk.run('git commit -m "Round totals to cents"', "[main 1a2b3c4] Round totals to cents")
    visit("sessions")
    expect(page.locator("main section > h2")).to_have_count(2)
    expect(page.locator(".recap").first).to_contain_text("1a2b3c4 Round totals to cents")
    page.get_by_label("To", exact=True).fill(str(date.today() - timedelta(days=100)))
    expect(page.locator("a.session .title")).to_have_text(["Add the first invoice"])


def test_a_hits_excerpt_shows_no_markdown_but_keeps_code(product, page, visit, expect):
    answer = "## Zeppelins\n\n🎈 A **zeppelin** is [late](https://a.b): `zeppelin(**k)`, a/**/b"
    product.transcript().say("Why?").reply(answer)
    visit("search?q=zeppelin")
    hit = page.locator(".excerpt")
    expect(hit).to_have_text("Zeppelins 🎈 A zeppelin is late: zeppelin(**k), a/**/b")
    expect(hit.locator("mark")).to_have_text(["Zeppelins", "zeppelin", "zeppelin"])
    expect(hit.locator("code mark")).to_have_count(1)


def test_a_hit_opens_at_its_marked_words_under_the_sessions_title(product, page, visit, expect):
    talk = product.transcript().say("Tidy the shop").title("Tidying")
    talk.reply("Nothing here.\n\n" * 150 + "The **zeppelins** are late.")
    visit("search?q=zeppelin")
    page.locator("mark").click()
    expect(page.locator(".turn[aria-current] mark")).to_have_text("zeppelins")
    expect(page.locator(".turn[aria-current] mark")).to_be_in_viewport()
    expect(page).to_have_title("Tidying · claude-memory")


@pytest.mark.parametrize("way", ["back", "link", "reload"])
def test_going_back_or_reloading_keeps_the_place_and_filters(product, page, visit, expect, way):
    for number in range(20):
        product.transcript().say(f"Check invoice number {number} again")
    visit("search?q=invoice&role=user")
    last = page.locator("a.row").nth(19)
    last.scroll_into_view_if_needed()
    if way == "reload":
        page.reload()
    else:
        last.click()
        expect(page.locator(".turn")).to_be_visible()
        page.go_back() if way == "back" else page.get_by_role("link", name="← Search").click()
    expect(last).to_be_in_viewport()
    expect(page.get_by_label("Said by")).to_have_value("user")


def test_jumping_to_the_latest_lands_on_it_and_follows(product, page, visit, expect):
    talk = product.transcript()
    for number in range(1, 251):
        talk.reply(f"Step {number}.")
    visit(f"sessions/{talk.id}")
    page.get_by_role("link", name="Jump to the latest").click()
    expect(page.get_by_text("Step 250.")).to_be_in_viewport()
    for number in range(251, 261):
        talk.reply(f"Step {number}.")
    expect(page.get_by_text("Step 260.")).to_be_in_viewport()


def test_a_link_to_a_message_that_is_gone_says_so(product, page, visit, expect):
    talk = product.transcript().say("Tidy the shop")
    visit(f"sessions/{talk.id}?message=0123456789abcdef")
    expect(page.get_by_role("alert")).to_contain_text("That message is gone")


def test_a_hung_service_is_not_live_and_the_notice_stays_in_view(product, page, expect):
    talk = product.transcript().say("Go").reply("A line.\n\n" * 100)
    service = product.serve()
    page.set_viewport_size({"width": 360, "height": 400})
    page.goto(f"{Site(product.run('ui', '--no-open', '--port', 0)).address}#/sessions/{talk.id}")
    expect(page.locator(".connection")).to_have_text("Live")
    expect(page.locator(".markdown")).to_be_visible()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    service.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator(".connection")).to_contain_text("does not answer")
        expect(page.locator(".connection")).to_be_in_viewport()
    finally:
        service.send_signal(signal.SIGCONT)
    expect(page.locator(".connection")).to_have_text("Live")


def test_a_revoked_token_is_not_live(product, page, visit, expect):
    site = visit("facts")
    expect(page.locator(".connection")).to_have_text("Live")
    (product.data / "http-token").unlink()
    product.run("ui", "--no-open", "--port", site.port)
    expect(page.locator(".connection")).to_contain_text("The token is out of date")


def test_results_that_wait_for_an_edit_are_not_live(product, page, visit, expect):
    fact = product.json("remember", "We use MySQL")["fact"]
    visit(f"facts/{fact['id']}")
    page.get_by_role("button", name="Edit").click()
    product.run("forget", fact["id"])
    expect(page.locator(".connection")).to_have_text("Paused while you edit")


def test_a_source_whose_root_is_missing_is_a_problem(product, page, visit, expect):
    product.configure('[[sources]]\nname = "mine"\nformat = "pi"\nroot = "~/nowhere"')
    product.transcript().say("Tidy the shop")
    site = visit("facts")
    page.goto(f"{site.origin}/#/health")
    expect(page.locator(".row", has_text="nowhere")).to_contain_text("has a problem")
    expect(page.get_by_role("alert")).to_contain_text("does not exist")


def test_an_empty_page_names_init(page, visit, expect):
    visit("facts")
    expect(page.locator(".empty")).to_contain_text("run claude-memory init")
