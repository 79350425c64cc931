"""A team in Chromium: sharing a fact, and a teammate's facts."""

import pytest

from tests.support.team import checkout, hear, join_offline, remember, row

pytestmark = pytest.mark.browser


@pytest.fixture
def shop(product, home):
    folder = checkout(product.project())
    join_offline(home)
    return folder


# These come before `page`, whose event loop leaves no room for operations in this process.
@pytest.fixture
def own_facts(shop):
    return remember(shop, "Never deploy on Fridays."), remember(shop, "I prefer tabs.")


@pytest.fixture
def held_rival(product, shop):
    product.configure("[team]\nreview = true")
    remember(shop, "We use MySQL.")
    hear(row("<b>alice</b>", "We use PostgreSQL.", text="We use <img src=x> PostgreSQL."))


def test_a_fact_is_shared_and_taken_back_and_a_preference_cannot_be(
    product, own_facts, page, visit, expect
):
    rule, taste = own_facts
    site = visit(f"facts/{rule}")
    page.get_by_role("button", name="Share with the team").click()
    expect(page.locator(".badge", has_text="shared")).to_be_visible()
    assert [fact["id"] for fact in product.json("share")["facts"]] == [rule]
    page.get_by_role("button", name="Unshare").click()
    expect(page.locator("#toast")).to_contain_text("Taken back")
    assert product.json("share")["facts"] == []
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Unshare")).to_be_visible()

    page.goto(f"{site.address}#/facts/{taste}")
    expect(page.locator("h1")).to_contain_text("tabs")
    expect(page.get_by_role("button", name="Share with the team")).to_have_count(0)
    page.goto(f"{site.address}#/health")
    expect(page.locator("main")).to_contain_text("git.example/acme/shop")
    expect(page.locator("main")).to_contain_text("the team is waiting for the server")


def test_a_teammates_fact_is_reviewed_under_their_name_and_stays_text(
    held_rival, page, visit, expect
):
    visit("inbox")
    card = page.locator(".case")
    expect(card).to_contain_text("Shared by <b>alice</b>")
    expect(card.get_by_role("button")).to_have_count(2)
    card.get_by_role("button", name="Approve").click()
    expect(card).to_contain_text("disputes it")
    expect(card.locator(".side").first).to_contain_text("You")
    card.get_by_role("link", name="We use <img src=x> PostgreSQL.").click()
    expect(page.locator(".badge", has_text="from <b>alice</b>")).to_be_visible()
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)
