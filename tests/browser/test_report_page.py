import csv

import pytest

import byname
from byname.formats.posts import read_records
from byname.report.page import write_report
from tests.analyst.conftest import EMOJI, SCRIPT

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def report(page, tmp_path):
    def open_report(model, posts, **options):
        write_report(model, read_records(posts), tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    return open_report


def test_the_charts_show_the_counts_of_tag(report, model, posts):
    page = report(model, posts)
    page.get_by_role("button", name="Brand").click()
    drawn = page.evaluate("Chart.getChart(document.querySelector('canvas')).data.datasets[0].data[0]")
    found = [mention.product or "" for mentions in model.tag_many(posts) for mention in mentions]
    assert drawn == sum(product.startswith("Velmora") for product in found)
    expect(page.locator(".tile", has_text="mentions").locator("b")).to_have_text(str(len(found)))


def test_markup_in_a_post_or_title_stays_text(report, model, posts):
    page = report(model, posts, title="<b>Bikes</b>")
    page.fill("#search", "solene")
    page.get_by_role("link", name="Velmora Solenne GT").first.click()
    expect(page.locator(".post", has_text="post script").locator(".text")).to_have_text(SCRIPT)
    expect(page.locator("h1")).to_have_text("<b>Bikes</b>")


def test_a_mention_after_emoji_is_marked_in_the_right_place(report, model, posts):
    page = report(model, posts)
    page.fill("#search", "rocks")
    post = page.locator(".post", has_text="post emoji")
    expect(post.locator(".text")).to_have_text(EMOJI)
    expect(post.locator("mark")).to_have_text("Brennix Fjordline 2")


def test_a_table_sorts_and_downloads_with_formulas_made_inert(report):
    posts = ["my =Acme Bolt 9 is here", "an Orba Dash 2, and one more Orba Dash 2"]
    page = report(byname.learn(posts, ["=Acme Bolt 9", "Orba Dash 2"]), posts)
    page.get_by_role("link", name="Products").click()
    page.locator("th").get_by_role("button", name="Product").click()
    expect(page.locator("tbody a")).to_have_text(["=Acme Bolt 9", "Orba Dash 2"])
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [(row["Product"], row["Mentions"]) for row in rows] == [
        ("Orba Dash 2", "2"),
        ("'=Acme Bolt 9", "1"),
    ]


@pytest.mark.parametrize("kind", ["products", "entities", "no mentions"])
def test_every_view_fits_a_phone(kind, report, model, posts, labelled):
    if kind == "entities":
        model, posts = byname.train(labelled, method="filters"), ["I met Oriel Vance in Tarsk today"]
    page = report(model, ["nothing here"] if kind == "no mentions" else posts)
    page.set_viewport_size({"width": 360, "height": 700})
    for view in "all", "compared", "unknown", "subject/0", "group/0", "overview":
        page.evaluate("view => { location.hash = view; draw(); }", view)
        expect(page.locator(".card").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    if kind == "entities":
        expect(page.locator("tbody td:not(.number)")).to_have_text(["Tarsk LOC", "Oriel Vance PER"])
