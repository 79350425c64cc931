"""Curating the memory in Chromium: facts, the brief, projects and the inbox."""

import pytest

from claude_memory.client.operations import call_service

pytestmark = pytest.mark.browser

TOOLS = ["Redis", "Docker", "Celery", "Terraform"]


def agent_in(product):
    return {"folder": str(product.project()), "is_agent": True}


def propose(product, names):
    guesses = [
        {"predicate": "uses_tool", "object": name, "quote": name, "strength": "inferred"}
        | {"confidence": 0.9 - place / 100}
        for place, name in enumerate(names)
    ]
    call_service("corrections.store_extraction", {"facts": guesses}, agent_in(product))


def objects(product, status):
    return sorted(fact["object"] for fact in product.facts(status))


@pytest.fixture
def inbox(product, page, visit, expect):
    visit("inbox")
    propose(product, TOOLS)
    expect(page.locator(".case")).to_have_count(4)


@pytest.fixture
def toast(page):
    return page.locator("#toast")


def test_a_fact_is_added_and_weighed(product, page, visit, expect, toast):
    visit(f"facts?project={product.project()}")
    page.get_by_label("A new fact").fill("Prices are whole cents")
    page.get_by_label("Its weight").select_option("3")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("a.fact")).to_contain_text("weight 3")

    page.locator("a.fact").click()
    page.get_by_label("Weight").select_option("1")
    expect(toast).to_contain_text("Set the weight")
    assert [fact["weight"] for fact in product.facts()] == [1]


def test_two_projects_of_one_name_are_told_apart_sorted_and_counted(product, page, visit, expect):
    for name in ("z/api", "a/blog", "m/api"):
        product.transcript(name).say("We use MySQL.")
    visit("facts")
    labels = ["api (m)", "api (z)", "blog"]
    expect(page.locator("main h2")).to_have_text(labels)
    counted = [f"{label} · 1 fact, 1 session" for label in labels]
    expect(page.locator(".projects option")).to_have_text(["All projects", *counted])


def test_a_suggested_project_is_merged_and_split_again(product, page, visit, expect, toast):
    product.transcript().say("Start on the orders")
    product.transcript(product.home / "worktrees/shop").say("Go on with the orders")
    visit("projects")
    page.get_by_role("button", name="Merge").click()
    page.get_by_text("1 joined folder").click()
    assert len(product.json("projects")["projects"]) == 1

    page.get_by_role("button", name="Split").click()
    expect(toast).to_contain_text("Split off")
    assert len(product.json("projects")["projects"]) == 2


def test_a_project_opens_on_the_brief_of_the_chosen_agent(product, page, visit, expect):
    product.configure("[brief]\ntokens = 150")
    (product.project() / "GEMINI.md").write_text("Never push to main.\n")
    product.transcript().say("Fix the total")
    product.run("remember", f"Always {'check the long rule twice and ' * 12}stop")
    product.run("remember", "Never push to main.")
    visit("projects")
    page.get_by_role("link", name="shop").click()
    expect(page.locator(".brief")).to_contain_text("Never push to main.")
    expect(page.locator("section")).to_contain_text(["Left out by the budget: 1"])
    expect(page.locator("main")).to_contain_text("No model has read 1 turn here. Ask your agent")

    page.get_by_label("Agent").select_option("gemini")
    expect(page.locator(".brief")).not_to_contain_text("Never push to main.")


def test_an_edit_keeps_the_receipts_and_the_conflict(product, page, visit, expect, toast):
    product.transcript(days_ago=9).say("We deploy to Fly.io.")
    product.transcript().say("We deploy to Render.")
    visit("facts")
    page.locator("a.fact").click()
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("The fact's text").fill("We deploy the shop to Fly.io.")
    page.keyboard.press("Enter")
    expect(toast).to_contain_text("Edited")
    expect(page.locator(".receipt")).to_contain_text("We deploy to Fly.io.")
    assert objects(product, "disputed") == ["Render"]


def test_restoring_the_old_wording_can_be_undone(product, page, visit, expect, toast):
    old = product.json("remember", "We use MySQL")["fact"]["id"]
    product.run("forget", old)
    visit(f"facts/{old}")
    page.get_by_role("button", name="Restore").click()
    expect(toast).to_contain_text("Restored")
    page.keyboard.press("u")
    expect(toast).to_contain_text("Undone")
    assert objects(product, "forgotten") == ["MySQL"]


@pytest.mark.parametrize("key", ["a", "r"], ids=["allow", "decline"])
def test_undoing_a_decision_brings_the_request_back(product, page, visit, expect, toast, key):
    kept = product.json("remember", "We use Django")["fact"]
    visit("inbox")
    call_service("corrections.forget", {"id": kept["id"]}, agent_in(product))
    expect(page.locator(".case[aria-current]")).to_be_visible()
    page.keyboard.press(key)
    page.keyboard.press("u")
    expect(toast).to_contain_text("Undone")
    expect(page.locator(".case")).to_contain_text("asks to forget")
    assert objects(product, "active") == ["Django"]


def test_a_promotion_is_undone(product, page, inbox, expect, toast):
    page.keyboard.press("p")
    page.keyboard.press("u")
    expect(toast).to_contain_text("Undone")
    assert objects(product, "proposed") == sorted(TOOLS)


def test_a_double_click_approves_one_card(product, page, inbox, expect, toast):
    page.get_by_role("button", name="Approve").first.dblclick(delay=50)
    expect(toast).to_contain_text("Approved")
    expect(page.locator(".case")).to_have_count(3)
    assert objects(product, "active") == ["Redis"]


def test_keys_pressed_during_a_save_go_where_they_were_meant(product, page, inbox, expect, toast):
    held = []
    page.route("**/api/corrections.approve", lambda route: held.append(route))
    page.keyboard.press("a")
    page.keyboard.press("e")
    page.keyboard.type(" for app")
    held.pop().continue_()
    expect(toast).to_contain_text("Approved")
    page.keyboard.type(" previews")
    expect(page.get_by_label("The fact's text")).to_have_value(
        next(f["text"] for f in product.facts() if f["object"] == "Docker") + " for app previews"
    )
    assert objects(product, "active") == ["Redis"]


def test_keys_act_on_cards_after_a_project_is_picked(product, page, inbox, expect, toast):
    picker = page.get_by_label("Project")
    picker.focus()
    picker.select_option(str(product.project()))
    page.wait_for_url("**project=*")
    expect(page.locator(".case[aria-current]")).to_be_visible()
    page.keyboard.press("j")
    page.keyboard.press("a")
    expect(toast).to_contain_text("Approved")
    expect(picker).to_have_value(str(product.project()))
    assert objects(product, "active") == ["Docker"]


def test_a_key_first_brings_its_card_back_into_view(product, page, inbox, expect):
    page.set_viewport_size({"width": 900, "height": 260})
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.keyboard.press("a")
    expect(page.locator(".case[aria-current]")).to_be_in_viewport()
    expect(page.locator(".case")).to_have_count(4)
    assert objects(product, "active") == []


def test_a_quote_is_shown_with_the_turn_before_it(product, page, visit, expect):
    product.transcript(days_ago=9).say("We deploy to Fly.io.")
    product.transcript().say("Ship it").reply("Where should it go?").say("We deploy to Render.")
    visit("inbox")
    expect(page.locator(".before")).to_have_text("Where should it go?")


def test_the_inbox_is_paged_filtered_and_rejected_in_bulk(product, page, visit, expect, toast):
    visit("inbox")
    propose(product, [f"Tool{'AB'[n % 2]}x{'q' * n}" for n in range(30)])
    expect(page.locator(".case")).to_have_count(25)
    page.locator(".pager").get_by_role("link", name="Next").click()
    expect(page.locator(".case")).to_have_count(5)
    page.get_by_role("searchbox").fill("toola")
    expect(page.locator(".case")).to_have_count(15)

    page.get_by_role("button", name="Reject all shown").click()
    expect(toast).to_contain_text("Rejected 15 proposals")
    assert {name[:5] for name in objects(product, "proposed")} == {"ToolB"}
    page.keyboard.press("u")
    expect(page.locator(".case")).to_have_count(15)


def test_a_draft_outlasts_a_reload(page, inbox, expect):
    page.keyboard.press("e")
    page.get_by_label("The fact's text").fill("Half a thou")
    page.reload()
    expect(page.get_by_label("The fact's text")).to_have_value("Half a thou")
