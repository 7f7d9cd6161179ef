"""The page, in headless Chromium."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from program import GERMAN, PATIENCE, SOURCES, Program
from server import serving

MARKUP = '<img src=x onerror="document.title=1"><b>&amp;'
expect.set_options(timeout=PATIENCE * 250)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[offline])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = ("-f", "en", "-t", "de", "--char-limit", 500, "--upload-limit", 1)
    with serving(Program(tmp_path_factory.mktemp("home")), *options) as running:
        yield running


@pytest.fixture
def page(browser, server):
    """Fails on a script's error, a breach of the page's policy, or a request to another host."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        page.goto(server.url)
        expect(chosen(page, "target")).to_have_text("German")
        yield page
    assert not faults


def chosen(page, side):
    return page.locator(f"#{side}-picker .chosen")


def choose(page, side, name):
    page.click(f"#{side}-picker > button")
    page.get_by_role("option", name=name).first.click()


def translate(page, text, wanted):
    page.fill("#source", text)
    expect(page.locator("#translation")).to_have_text(wanted)


def drop(page, name, text):
    transfer = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.dispatch_event("#source", "dragover", {"dataTransfer": transfer})
    expect(page.locator("body")).to_have_class("dragging")
    page.dispatch_event("#source", "drop", {"dataTransfer": transfer})
    expect(page.locator("body")).not_to_have_class("dragging")
    return page.locator("#files li").first


def test_typing_copying_swapping_and_clearing(page, server):
    translate(page, SOURCES[2], GERMAN[2])
    page.click("#copy")
    expect(page.locator("#status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == GERMAN[2]

    page.click("#swap")
    expect(page.locator("#source")).to_have_value(GERMAN[2])
    back = server.translate(q=GERMAN[2], source="de", target="en")["translatedText"]
    expect(page.locator("#translation")).to_have_text(back)
    page.click("#clear")
    expect(page.locator("#translation")).to_be_empty()
    expect(page.locator("#copy")).to_be_disabled()

    page.reload()
    expect(chosen(page, "source")).to_have_text("German")
    expect(chosen(page, "target")).to_have_text("English")


def test_the_keyboard_is_enough(page, server):
    expect(page.locator("#source")).to_be_focused()
    page.keyboard.type(SOURCES[0])
    for key in ["Control+Enter", "Shift+Tab", "Enter"]:
        page.keyboard.press(key)
    page.keyboard.type("chin")
    expect(page.get_by_role("option")).to_have_text(["Chinese", "Chinese (Traditional)"])
    for key in ["ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(chosen(page, "target")).to_have_text("Chinese (Traditional)")

    page.keyboard.press("Enter")
    page.keyboard.type("zzz")
    expect(page.get_by_role("option")).to_have_count(0)
    for key in ["Enter", "Escape"]:
        page.keyboard.press(key)
    expect(page.locator("#target-picker > button")).to_be_focused()

    page.keyboard.press("Space")
    page.keyboard.type("francais\n")
    expect(page.locator("#translation")).to_have_text(
        server.translate(target="fr")["translatedText"]
    )
    expect(page.locator("#translation")).to_have_attribute("lang", "fr")


def test_the_detected_language_is_shown_and_can_be_swapped(page):
    choose(page, "source", "Detect language")
    expect(page.locator("#swap")).to_be_disabled()
    translate(page, SOURCES[5], GERMAN[5])
    expect(chosen(page, "source")).to_have_text("English (detected)")
    page.click("#swap")
    expect(chosen(page, "target")).to_have_text("English")


def test_markup_stays_text(page):
    elements = page.locator("img, b").count()
    page.fill("#source", f"`{MARKUP}`")
    expect(page.locator("#translation")).to_contain_text(MARKUP)

    expect(drop(page, f"{MARKUP}.txt", SOURCES[0]).locator(".name")).to_have_text(f"{MARKUP}.txt")
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    page.route("**/translate*", lambda route: route.fulfill(status=400, json={"error": MARKUP}))
    expect(drop(page, "a.txt", SOURCES[0]).locator(".state")).to_have_text(MARKUP)
    assert page.locator("img, b").count() == elements
    page.fill("#source", SOURCES[0])
    expect(page.get_by_role("alert")).to_have_text(MARKUP)
    assert page.locator("img, b").count() == elements and page.title() == "Tenure"


def test_a_stale_reply_is_never_shown(page):
    # The replies arrive when the test says, even those that the page has given up on.
    page.evaluate(
        """() => {
            window.replies = [];
            window.fetch = () => new Promise((resolve) => replies.push(resolve));
        }"""
    )

    def ask(text):
        page.fill("#source", text)
        page.keyboard.press("Control+Enter")
        page.evaluate("new Promise((resolve) => setTimeout(resolve))")

    def answer(index, text):
        page.evaluate(
            """async ([index, translatedText]) => {
                replies[index]({ ok: true, json: async () => ({ translatedText }) });
                await new Promise((resolve) => setTimeout(resolve));
            }""",
            [index, text],
        )
        return page.locator("#translation").text_content()

    for text in ["one", "two", "three"]:
        ask(text)
    assert [answer(0, "eins"), answer(2, "drei"), answer(1, "zwei")] == ["", "drei", "drei"]
    ask("four")
    assert page.locator("#translation").text_content() == ""
    page.click("#clear")
    assert answer(3, "vier") == ""


def test_files(page, tmp_path):
    row = drop(page, "Grüße.json", json.dumps({"greeting": SOURCES[0]}))
    expect(row).to_contain_text("Translated into German")
    page.route("**/download_file/*", lambda route: route.abort())  # as if it had expired
    with page.expect_download() as started:
        row.get_by_role("link").click()
    page.unroute("**/download_file/*")
    assert started.value.suggested_filename == "Grüße_de.json"
    assert json.loads(started.value.path().read_text(encoding="utf-8")) == {"greeting": GERMAN[0]}
    row.get_by_role("button", name="Remove").click()
    expect(page.locator("#files li")).to_have_count(0)

    expect(drop(page, "a.exe", "MZ")).to_contain_text("cannot be translated")
    expect(drop(page, "a.txt", "a" * (2 << 20))).to_contain_text("larger than 1 MiB")
    (path := tmp_path / "chosen.txt").write_text(SOURCES[0])
    with page.expect_file_chooser() as chooser:
        page.click("#choose-file")
    chooser.value.set_files(path)
    expect(page.locator("#files li").first).to_contain_text("Translated into German")


def test_doubtful_lines_are_listed(page, tmp_path):
    text = f"the cat.\n{SOURCES[3]}\n\n{SOURCES[3]}\n"
    with serving(Program(tmp_path), "-f", "en", "-t", "de", "--max-length", 7) as cutting:
        page.goto(cutting.url)
        expect(chosen(page, "target")).to_have_text("German")
        page.fill("#source", text)
        expect(page.locator("#warnings")).to_have_text("May be badly translated: lines 2, 4.")
        expect(drop(page, "a.txt", text)).to_contain_text("May be badly translated: lines 2, 4.")
        page.fill("#source", "the cat.")
        expect(page.locator("#translation")).to_have_text("der Katze.")
        expect(page.locator("#warnings")).to_be_hidden()


def test_a_long_text_and_a_lost_server_are_explained(page):
    page.fill("#source", "a" * 501)
    expect(page.get_by_role("alert")).to_contain_text("too long")
    page.route("**/translate", lambda route: route.abort())
    page.fill("#source", SOURCES[0])
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")


def test_right_to_left_text(page):
    page.route("**/translate", lambda route: route.fulfill(json={"translatedText": "שלום עולם."}))
    translate(page, "مرحبا بالعالم.", "שלום עולם.")
    for pane in ["#source", "#translation"]:
        expect(page.locator(pane)).to_have_css("direction", "rtl")


def test_the_panes_stack_on_a_narrow_screen(page):
    def boxes():
        return [page.locator(pane).bounding_box() for pane in ["#source", "#translation"]]

    left, right = boxes()
    assert right["x"] >= left["x"] + left["width"]
    page.set_viewport_size({"width": 320, "height": 640})
    choose(page, "target", "Chinese (Traditional)")
    address = "https://example.org/" + "a" * 200
    translate(page, address, address)
    drop(page, "a" * 100 + ".txt", SOURCES[0])
    page.click("#target-picker > button")
    upper, lower = boxes()
    assert lower["y"] >= upper["y"] + upper["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_dark_mode_follows_the_system(page):
    def brightness(name):
        colour = page.evaluate("(name) => getComputedStyle(document.body)[name]", name)
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    assert brightness("color") < 64 and brightness("backgroundColor") > 192
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 192 and brightness("backgroundColor") < 64


def test_it_asks_for_the_key_when_there_is_one(page, tenure):
    expect(page.get_by_label("API key")).to_be_hidden()
    with serving(tenure, "-f", "en", "-t", "de", "--api-key", "sesame") as server:
        page.goto(server.url)
        page.fill("#source", SOURCES[0])
        expect(page.get_by_role("alert")).to_contain_text("needs an API key")
        for key, pane, wanted in [
            ("wrong", "#error", "Invalid API key"),
            ("sesame", "#translation", GERMAN[0]),
        ]:
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator(pane)).to_have_text(wanted)
        expect(drop(page, "a.txt", SOURCES[0]).get_by_role("link")).to_be_visible()
