"""The pages, in Debian's Chromium."""

import random
from datetime import date, timedelta

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def visit(browser, tmp_path, request):
    """Opens HTML. The test fails if the page logs anything, asks for anything, or is wider than the screen."""
    page = browser.new_context(viewport={"width": request.param, "height": 800}, offline=True).new_page()
    events = []
    for event in ["console", "pageerror", "dialog"]:
        page.on(event, lambda what: events.append(str(what)))
    page.on("request", lambda asked: events.append(asked.url))
    file = tmp_path / "page.html"

    def visit(html):
        file.write_text(html)
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param
        assert page.locator("img").count() == 0
        return page

    yield visit
    assert events == [file.as_uri()]
    page.context.close()


def shown(page, tag="*"):
    return page.locator(f"{tag}[data-kind]:visible").count()


def test_the_report_opens_on_its_problems_with_their_evidence(visit, report):
    page = visit(report("html"))
    assert page.locator("header .verdict").inner_text() == "ERROR"
    assert page.locator("details[open] summary .tag").all_text_contents() == [
        "could not run",
        *["failed"] * 3,
        "warned",
    ]
    failure = page.locator("details", has_text="is_positive")
    assert failure.locator("mark").all_text_contents() == ["-3"]
    for text in ["ask <b>@ops</b> {{7*7}}", "<img src=x onerror=alert(1)></td>{{7*7}}", "failing since 2024-03-01"]:
        assert text in failure.text_content()
    assert failure.locator("svg .band").count() == 1


def test_the_report_is_filtered_and_searched_by_keyboard(visit, report):
    page = visit(report("html"))
    for key in ["Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert shown(page) == 3
    page.keyboard.type("/MAX_length")
    assert shown(page) == 1
    page.keyboard.type(" nothing")
    assert page.get_by_role("status").inner_text() == "Nothing matches"
    page.get_by_role("searchbox").fill("")
    page.get_by_role("button", name="all").click()
    assert shown(page) == 9


def test_the_profile_has_a_card_for_each_column(visit, report, dq):
    page = visit(dq("profile", "t.csv", "--format", "html"))
    assert page.locator("article .bars").count() == 3
    page.get_by_role("button", name="integral").click()
    assert shown(page) == 2
    page.get_by_role("searchbox").fill("qty")
    assert shown(page) == 1


def test_the_diff_draws_old_over_new(visit, dq, tmp_path):
    for name, shift in [("old.csv", 0), ("new.csv", 300)]:
        (tmp_path / name).write_text("moved,same\n" + "".join(f"{n + shift},{n % 2}\n" for n in range(1000)))
    page = visit(dq("diff", "old.csv", "new.csv", "--format", "html"))
    page.get_by_role("button", name="drift").click()
    assert shown(page) == 1
    assert page.locator("article:visible svg path").count() == 2
    page.get_by_role("searchbox").fill("same")
    assert shown(page) == 0


def test_the_history_has_the_results_and_a_trend_for_each_rule(visit, report, dq):
    report("json")
    dq("check", "t.csv", "--rule", "size > 0", "--name", "other", "--repository", "h.db")
    page = visit(dq("history", "--format", "html"))
    assert (shown(page, "article"), shown(page, "tr")) == (10, 19)
    page.get_by_role("button", name="passed").click()
    assert shown(page, "tr") == 5
    page.get_by_role("searchbox").fill("100")
    assert (shown(page, "article:has(svg)"), shown(page, "tr")) == (1, 2)
    page.get_by_role("combobox").select_option("other")
    assert shown(page) == 0


def test_a_thousand_constraints_with_ninety_days_stay_small(dq, tmp_path):
    columns, noise = [f"column_{n}" for n in range(1000)], random.Random(1)
    rule = '{metric: mean, for_each: "*", assert: "between avg(last(1)) * 0.8 and avg(last(1)) * 1.2"}'
    (tmp_path / "dq.yaml").write_text(f"data: t.csv\nrepository: h.db\nchecks: [constraints: [{rule}]]")
    for day in range(91):
        (tmp_path / "t.csv").write_text(",".join(columns) + "\n" + ",".join(str(noise.gauss(100, 10)) for _ in columns))
        at = str(date(2024, 1, 1) + timedelta(day))
        page = dq("check", "--at", at, "--fail-on", "never", "--format", "html" if day == 90 else "prometheus")
    assert page.count('aria-label="91 runs') == 1000
    assert len(page.encode()) < 3_000_000
