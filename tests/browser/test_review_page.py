import json

import pytest

import byname
from tests.analyst.conftest import EMOJI, SCRIPT

expect = pytest.importorskip("playwright.sync_api").expect


def press(page, key):
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")
    page.keyboard.press(key)


@pytest.mark.parametrize(("text", "name"), [(SCRIPT, "Velmora Solenne GT"), (EMOJI, "Brennix Fjordline 2")])
def test_pasted_text_is_linked_and_stays_text(page, served, text, name):
    page.goto(served)
    page.fill("textarea", text)
    expect(page.locator(".reading mark")).to_have_text(name)
    expect(page.locator(".reading")).to_have_text(text)
    expect(page.locator(".badge.good")).to_contain_text(name)


def test_one_key_decides_a_name_and_another_undoes_it(page, served, folder):
    page.goto(f"{served}/#review")
    heading = page.locator("h2.large")
    name = heading.inner_text()
    expect(page.locator(".post mark").first).to_be_visible()
    press(page, "r")
    expect(heading).not_to_have_text(name)
    assert [one[:2] for one in byname.load(folder).corrections] == [(name, "reject")]
    press(page, "u")
    expect(heading).to_have_text(name)
    assert byname.load(folder).corrections == ()

    press(page, "o")
    page.locator("dialog input").fill("pikk")
    page.keyboard.press("Enter")
    expect(heading).not_to_have_text(name)
    assert [one[:3] for one in byname.load(folder).corrections] == [(name, "reassign", "Okkaro Pikkolo")]
    page.get_by_role("link", name="Corrections").click()
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_text("None yet.")).to_be_visible()


class TestSpotCheck:
    @pytest.fixture
    def posts_file(self, tmp_path):
        post = {"id": "p", "text": "😀😀 Okkaro Pikkolo <script>window.ran = 1</script> or the bluebird"}
        (tmp_path / "one.jsonl").write_text(json.dumps(post))
        return tmp_path / "one.jsonl"

    def test_a_missed_name_after_emoji_is_saved_at_its_offsets(self, page, served, tmp_path):
        page.goto(f"{served}/#check")
        page.locator(".reading").evaluate(
            "({lastChild: text}) => getSelection().setBaseAndExtent(text, text.length - 9, text, text.length)"
        )
        press(page, "m")
        page.locator("dialog input").fill("cs3")
        page.keyboard.press("Enter")
        expect(page.locator(".reading mark")).to_have_text(["Okkaro Pikkolo", "bluebird"])
        press(page, "Enter")
        expect(page.locator("aside")).to_contain_text("1 of 2 true links")
        post = json.loads((tmp_path / "key.jsonl").read_text())
        assert [(post["text"][one["start"] : one["end"]], one["product"]) for one in post["mentions"]] == [
            ("Okkaro Pikkolo", "Okkaro Pikkolo"),
            ("bluebird", "Velmora Corvane S3"),
        ]


def test_the_api_docs_need_no_network(page, served):
    page.goto(f"{served}/docs")
    expect(page.get_by_text("/api/tag/batch")).to_be_visible()
