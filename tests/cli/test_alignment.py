"""Alignment and tags, on a tiny model that translates word for word and was taught to align."""

import json
import re

import html5lib
import pytest
from document_readers import CHECKS
from harness import FIXTURES
from markdown_it import MarkdownIt
from program import TO_GERMAN, TRANSLATE
from test_documents import FORMATS, sample

ALIGNING = ("translate", "-m", FIXTURES / "tiny-firefox", *TO_GERMAN)
# Words drawn at random, and with them the places that the model attends to.
BABBLE = ("--temperature", "4", "--min-length", "24", "--max-length", "32", "--no-shortlist")
STARTS = [f"{a} {b}" for a in ("my", "a", "the") for b in ("big", "red", "small", "green")]


def pairs(source, result, kind):
    source, target = source.encode(), result["text"].encode()
    return [
        (source[slice(*each["source"])].decode(), target[slice(*each["target"])].decode())
        for each in result[kind]
    ]


def test_ranges_are_in_bytes_and_only_on_request(tenure):
    line = "é! <b>my</b> child likes the red car."
    found, blank = tenure.objects(*ALIGNING, "--align", "--n-best", "2", given=[line, ""])
    assert pairs(line, found, "sentences")[1] == (line[3:], "<b>mein</b> Kind mag der rote Auto.")
    assert pairs(line, found, "words")[-3:] == [("red", "rote"), ("car", "Auto"), (".", ".")]
    assert ("child", "Kind") in pairs(line, found["alternatives"][0], "words")
    assert blank["sentences"] == blank["words"] == []
    assert not {"sentences", "words"} & set(tenure.objects(*ALIGNING, given=[line])[0])


def test_a_model_that_does_not_align_gives_its_sentences(tenure):
    found = json.loads(tenure.run(*TRANSLATE, "--align", "1. the cat.").output)
    assert pairs("1. the cat.", found, "sentences") == [("the cat.", "der Katze.")]
    assert found["words"] == []


def test_the_sidecar_aligns_on_request(tenure):
    request = {"id": 1, "text": "the cat.", "align": True, "no_shortlist": True}
    output = tenure.run("serve", "--stdio", *ALIGNING[1:], given=json.dumps(request)).output
    assert pairs("the cat.", json.loads(output), "words")[1] == ("cat", "Katze")


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_keeps_its_structure(tenure, name):
    output = tenure.run(*ALIGNING, "--format", FORMATS[name], given=sample(name)).output
    CHECKS[FORMATS[name]](sample(name), output)
    assert "Katze" in output


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        (
            "text",
            "<p>the cat.</p><p>the <b>c</b>at.</p>",
            "<p>der Katze.</p><p>der <b>Ka</b>tze.</p>",
        ),
        ("html", "the <a id=c>cat<sup>[a]</sup></a>.", "der <a id=c>Katze<sup>[a]</sup></a>."),
        ("html", "the <b>cat. the</b> cat.", "der <b>Katze. der</b> Katze."),
        ("markdown", "**the [cat](u)**.<br>A", "**der [Katze](u)**.<br>"),
        ("json", '["the<br>cat."]', '["der<br> Katze."]'),
    ],
)
def test_markup_is_kept_from_the_model(tenure, kind, source, expected):
    assert tenure.run(*ALIGNING, "--format", kind, source).output.startswith(expected)


def elements(page):
    """Each paragraph's elements in their order: the path to each, and whether it has text."""

    def walk(element, path):
        for child in element:
            own = (*path, (child.tag, *child.attrib.values()))
            yield own, bool("".join(child.itertext()).strip())
            yield from walk(child, own)

    tree = html5lib.parse(page, namespaceHTMLElements=False)
    return [list(walk(paragraph, ())) for paragraph in tree.iter("p")]


@pytest.mark.parametrize(
    ("kind", "paragraph", "render"),
    [
        ("html", "<p>{} <b>old</b> <a href=u>cat <i>sees</i></a> a <u id=x>dog</u>.</p>", str),
        ("markdown", "{} **old** [cat *sees*](u) a _dog_.", MarkdownIt().render),
    ],
)
def test_elements_that_change_places_stay_whole(tenure, kind, paragraph, render):
    source = "\n\n".join(map(paragraph.format, STARTS))
    result = tenure.run(*ALIGNING, *BABBLE, "--format", kind, given=source)
    before, after = elements(render(source)), elements(render(result.output))
    assert list(map(sorted, after)) == list(map(sorted, before))
    assert after != before and "sees" not in result.output


def test_placeholders_keep_their_order_while_elements_move(tenure):
    table = [f"{start} <b>old</b> <u>cat</u> <i>sees %s</i> a <s>dog</s> %d." for start in STARTS]
    output = tenure.run(*ALIGNING, *BABBLE, "--format", "json", given=json.dumps(table)).output
    orders = {"".join(re.findall(r"<(\w)>[^<]+</\1>", text)) for text in json.loads(output)}
    assert {"".join(sorted(order)) for order in orders} == {"bisu"} and len(orders) > 1
    assert all(re.findall("%.", text) == ["%s", "%d"] for text in json.loads(output))


@pytest.mark.parametrize(
    ("kind", "sentence"),
    [
        ("text", '<a href="%s">old</a> <u>cat</u> <i id="{}">sees</i> a <s>dog</s> %d.'),
        ("html", '<a href="%s">old</a> <u>cat</u> <i id="{}">sees</i> a <s>dog</s> %d.'),
        ("markdown", "[old](%s) *cat* [sees]({}) a [dog](%d)."),
        ("html", '<a\nhref="%s"\n>old</a> <u>cat <code>{}</code></u> a <s>dog <img src=%d></s>.'),
    ],
)
def test_placeholders_inside_markup_keep_their_order(tenure, kind, sentence):
    frame = "<p>{} {}</p>" if kind == "html" else "{} {}"
    source = "\n\n".join(frame.format(start, sentence) for start in STARTS)
    output = tenure.run(*ALIGNING, *BABBLE, "--format", kind, given=source).output
    assert re.findall("%.|{}", output) == ["%s", "{}", "%d"] * len(STARTS)


def test_placeholders_inside_a_messages_tags_keep_their_order(tenure):
    table = [f'{start} <a href="%s">old</a> <u>cat</u> <i id="%d">sees</i>.' for start in STARTS]
    output = tenure.run(*ALIGNING, *BABBLE, "--format", "json", given=json.dumps(table)).output
    assert re.findall("%.", output) == ["%s", "%d"] * len(STARTS)


def test_code_that_follows_a_tag_is_kept_whole(tenure):
    result = tenure.objects(*ALIGNING, given=["the <b>`big cat`</b> sees a dog."])[0]
    assert "`big cat`" in result["text"] and "cat" not in result["segments"][0]
