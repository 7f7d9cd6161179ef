"""Bringing a catalogue or a JSON table up to date, and giving it the target's plurals."""

import ctypes
import ctypes.util
import json
import re

import polib
import pytest
from document_readers import check_catalogue
from program import GERMAN, SOURCES, T5, TRANSLATE

DE = dict(zip(SOURCES, GERMAN, strict=True))
CAT, DOG, HOUSE = "the cat.", "a big dog!", "my green house?"
HEADER = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'


@pytest.fixture
def update(tenure, tmp_path):
    def run(kind, source, existing, *options, status=0):
        given, written = tmp_path / f"en.{kind}", tmp_path / f"de.{kind}"
        given.write_bytes(source.encode())
        written.write_bytes(existing.encode())
        result = tenure.run(*TRANSLATE, "-i", given, "-o", written, *options, status=status)
        output = written.read_bytes().decode()
        if status:
            assert output == existing and "--overwrite" in result.messages
        elif "--overwrite" not in options:
            tenure.run(*TRANSLATE, "-i", given, "-o", written, *options)
            assert written.read_bytes().decode() == output
        return result.messages if status else output

    return run


@pytest.mark.parametrize("style", [{}, {"indent": 4}, {"indent": "\t", "ensure_ascii": False}])
def test_a_table_keeps_its_translations(update, style):
    source = {"new": CAT, "open": DOG, "same": DOG, "empty": HOUSE, "null": CAT, "é": CAT}
    source |= {"menu": {"a": CAT, "b": DOG}, "list": [CAT, DOG], "none": {"a": CAT}, "n": 1}
    old = {"open": "Öffnen", "same": DOG, "empty": "", "null": None, "é": "Katze"}
    old |= {"menu": {"b": "Hund", "gone": "weg"}, "list": ["Mieze", ""], "none": {}, "n": 2}
    expected = {"new": DE[CAT]} | old | {"same": DE[DOG], "empty": DE[HOUSE], "null": DE[CAT]}
    expected |= {"menu": {"a": DE[CAT]} | old["menu"], "list": ["Mieze", DE[DOG]]}
    expected |= {"none": {"a": DE[CAT]}}
    text = json.dumps(source, indent=2)
    output = json.loads(update("json", text, json.dumps(old, **style)))
    assert output == expected and list(output) == list(source)
    fresh = json.loads(update("json", text, json.dumps(old), "--overwrite"))
    assert fresh["open"] == DE[DOG] and "gone" not in fresh["menu"]


def test_a_table_keeps_its_comments_and_its_layout(update):
    old = '\ufeff// Anna\r\n{\r\n\t/* a */ "a": "Katze", // ok\r\n\t"b": "Hund" // sure\r\n}\r\n'
    output = update("json", json.dumps({"a": CAT, "b": DOG, "c": HOUSE}), old)
    assert output == old.replace('"Hund" // sure', f'"Hund", // sure\r\n\t"c": "{DE[HOUSE]}"')


@pytest.mark.parametrize(
    ("kind", "source", "existing", "cause"),
    [
        ("json", '{"a": "the cat."}', '{"a": "Katze"', "de.json, line 1: not JSON"),
        ("json", '{"a": "the cat."}', '{\n"a": {"b": "Katze"}}', "line 2: this is an object"),
        ("json", '{"k": ["new", "a"]}', '{"k": ["eins"]}', 'the array in "k" has another length'),
        ("json", '{"k": [{"j": 1}, ["b"]]}', '{"k": [{"j": 1}, ["A", "B"]]}', 'array in "k" has'),
        ("json", '[{"k": "new"}, {"k": "a"}]', '[{"k": "eins"}]', "the array has another length"),
        ("arb", '{"@@locale": "en"}', '{"@@locale": "fr"}', "its @@locale is 'fr'"),
        ("po", 'msgid "a"\nmsgstr ""', "<<<<<<< ours", "de.po, line 1: not a gettext"),
        ("po", "", HEADER.format("fr") + 'msgid "a"\nmsgstr "un"', "its Language is 'fr'"),
    ],
)
def test_a_table_that_cannot_be_updated_is_left_alone(update, kind, source, existing, cause):
    assert cause in update(kind, source, existing, status=1)


def test_an_array_with_nothing_to_pair_may_have_another_length(update):
    source = {"@metadata": {"authors": ["Al", "Bo"]}, "sizes": [1, 2], "none": [], "new": [CAT]}
    old = {"@metadata": {"authors": ["Cy"]}, "sizes": [2], "none": ["weg"], "new": []}
    output = update("json", json.dumps(source), json.dumps(old))
    assert json.loads(output) == old | {"new": [DE[CAT]]}


def test_neither_a_copy_nor_text_replaces_a_table(tenure, update, tmp_path):
    assert "same language" in update("json", '["a"]', '["b"]', "-t", "en", status=1)
    tenure.run(*TRANSLATE, CAT, "-o", tmp_path / "de.json", status=2)
    assert (tmp_path / "de.json").read_text() == '["b"]'


def test_a_table_is_translated_in_place(tenure, tmp_path):
    path = tmp_path / "de.json"
    path.write_text(json.dumps({"a": CAT}))
    tenure.run(*TRANSLATE, "-i", path, "-o", path)
    assert json.loads(path.read_bytes()) == {"a": DE[CAT]}


def entry(text, translation="", before=""):
    return f'{before}msgid "{text}"\nmsgstr "{translation}"\n\n'


def plural(text, *forms):
    lines = "".join(f'msgstr[{i}] "{form}"\n' for i, form in enumerate(forms))
    return f'msgid "{text}"\nmsgid_plural "{DOG}"\n{lines}\n'


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_catalogue_keeps_its_translations_and_comments(update, line_end):
    contexts = ["menu", "empty", "fuzzy", "stale", "obsolete", "partial", "grown", "new"]
    name = {each: f'msgctxt "{each}"\n' for each in contexts}
    source = entry(CAT) + "".join(entry(CAT, "", name[each]) for each in contexts[:5])
    source += "".join(name[each] + plural(CAT, "", "") for each in ["partial", "grown"])
    source += entry(HOUSE, "", "#: a.c:1\n" + name["new"])
    kept = '# Anna\n#. note\nmsgid ""\n"the "\n"cat."\nmsgstr "Mieze"\n\n'
    kept += entry(CAT, "Kater", name["menu"]) + entry("gone", "weg")
    kept += entry(CAT, "Kitz", "#, fuzzy\n" + name["fuzzy"])
    old = HEADER.format("de_AT") + kept + entry(CAT, "", "# later\n" + name["empty"])
    old += entry(CAT, "Hund", '# odd\n#, fuzzy\n#| msgid "the dog."\n' + name["stale"])
    old += name["partial"] + plural(CAT, "eine", "") + entry(CAT, "allein", name["grown"])
    old += f'# old\n#~ msgctxt "obsolete"\n#~ msgid "{CAT}"\n#~ msgstr "alt"\n\n'
    old += '#~ msgid "dead"\n#~ msgstr "tot"'
    output = update("po", source, old.replace("\n", line_end))
    assert output.count("\n") == output.count(line_end)
    output = output.replace(line_end, "\n")
    catalogue = check_catalogue(output, output)
    assert kept in output and catalogue.metadata["Language"] == "de_AT"
    found = {
        each.msgctxt: (each.msgstr or list(each.msgstr_plural.values()), each.fuzzy, each.tcomment)
        for each in catalogue
        if each.msgctxt
    }
    assert found == {
        "menu": ("Kater", False, ""),
        "fuzzy": ("Kitz", True, ""),
        "empty": (DE[CAT], True, "later"),
        "stale": (DE[CAT], True, "odd"),
        "partial": (["eine", DE[DOG]], True, ""),
        "grown": ([DE[CAT], DE[DOG]], True, 'msgstr "allein"'),
        "obsolete": ("alt", False, "old"),
        "new": (DE[HOUSE], True, ""),
    }
    assert [each.msgstr for each in catalogue.obsolete_entries()] == ["tot"]
    assert "Mieze" not in update("po", source, old, "--overwrite")


def test_an_entry_whose_plural_changed_is_translated_again(update):
    old = HEADER.format("de") + plural(CAT, "Mieze", "Miezen").replace(DOG, "the cats.")
    [read] = polib.pofile(update("po", plural(CAT, "", ""), old))
    assert (read.msgid_plural, read.fuzzy) == (DOG, True) and "Miezen" in read.tcomment
    assert read.msgstr_plural == {0: DE[CAT], 1: DE[DOG]}


@pytest.mark.parametrize(("earlier", "expected"), [("the dog.", DE[CAT]), (CAT, "Hund")])
def test_a_fuzzy_entry_is_translated_again_if_its_source_changed(tenure, earlier, expected):
    source = entry(CAT, "Hund", f'#, fuzzy\n#| msgctxt "a"\n#| msgid ""\n#| "{earlier}"\n')
    [read] = polib.pofile(tenure.run(*TRANSLATE, "--format", "po", given=source).output)
    assert (read.msgstr, read.fuzzy) == (expected, True)


def translate_table(tenure, table, *options):
    result = tenure.run(*TRANSLATE, "--format", "json", *options, given=json.dumps(table, indent=1))
    return json.loads(result.output), result.messages


def categories_in_icu(language):
    library = ctypes.util.find_library("icui18n")
    if not library:
        pytest.skip("ICU's library, which knows CLDR's plurals, is absent")
    icu, status = ctypes.CDLL(library), ctypes.c_int()
    version = re.search(r"\d+$", library)[0]

    def call(name, result, *arguments):
        function = getattr(icu, f"{name}_{version}")
        function.restype = result
        return function(*arguments, ctypes.byref(status))

    rules = ctypes.c_void_p(call("uplrules_open", ctypes.c_void_p, language.encode()))
    words = ctypes.c_void_p(call("uplrules_getKeywords", ctypes.c_void_p, rules))
    return {
        w.decode() for w in iter(lambda: call("uenum_next", ctypes.c_char_p, words, None), None)
    }


@pytest.mark.parametrize("language", ["de", "fr", "ro", "ru", "ar", "he", "lv", "sl", "ga", "ja"])
def test_messages_get_the_plurals_of_the_target(tenure, language):
    icu = f"{{n, plural, offset:1 =0 {{{HOUSE}}} one {{{CAT}}} other {{{DOG}}}}}"
    table = {"icu": icu, "item_one": CAT, "item_other": DOG, "rails": {"one": CAT, "other": DOG}}
    table |= {"kind_other": CAT, "other": CAT}
    output, messages = translate_table(tenure, table, "-m", T5, "-t", language, "--force-pair")
    wanted = categories_in_icu(language) | {"one"}
    branches = dict(re.findall(r"(=?\w+) \{(.*?)\}", output["icu"]))
    assert set(branches) == wanted | {"=0"} and set(output["rails"]) == wanted
    assert set(output) == set(table) | {f"item_{each}" for each in wanted}
    for added in wanted - {"one"}:
        assert branches[added] == branches["other"] == output[f"item_{added}"]
    if language in {"ro", "ru"}:
        assert all(f"line {line}: a passage may be badly" in messages for line in (2, 4, 7))


def test_one_file_is_not_twenty_one_files(tenure):
    table = {"icu": "{n, plural, one {1} other {#}}", "a_one": "1", "a_other": "{{count}}"}
    assert translate_table(tenure, table)[0] == table
    output, _ = translate_table(tenure, table, "-m", T5, "-t", "ru", "--force-pair")
    assert output["icu"] == "{n, plural, =1 {1} one {#} few {#} many {#} other {#}}"
    assert output["a_one"] == "{{count}}"


def test_reviewed_plurals_stay(update):
    source = json.dumps({"n_one": CAT, "n_other": DOG})
    old = {"n_one": "un", "n_many": "des millions", "n_other": "des"}
    assert json.loads(update("json", source, json.dumps(old), "-t", "fr")) == old
    assert json.loads(update("json", source, '{"n_other": "des"}', "-t", "fr"))["n_many"] == "des"


def test_arb_names_its_language(tenure):
    output, _ = translate_table(tenure, {"@@locale": "en", "dir": "ltr"}, "-t", "de-CH")
    assert output == {"@@locale": "de_CH", "dir": "ltr"}


def test_only_the_message_of_an_extension_is_translated(tenure):
    notes = {"description": DOG, "placeholders": {"a": {"content": DOG, "example": DOG}}}
    output, _ = translate_table(tenure, {"a": {"message": CAT} | notes})
    assert output == {"a": {"message": DE[CAT]} | notes}
    output, _ = translate_table(tenure, {"a": {"message": CAT, "description": DOG}, "b": CAT})
    assert output["a"]["description"] == DE[DOG]


def test_each_passage_that_came_back_unchanged_is_listed(tenure, tmp_path):
    (tmp_path / "terms").write_text("the big cat\nNew York\n")
    table, glossary = ["the big cat", "New York"] * 25, ("--glossary", tmp_path / "terms")
    for options, count in [((), 20), (("--verbose",), 25)]:
        _, messages = translate_table(tenure, table, *glossary, *options)
        lines = re.findall(r"line (\d+): a passage was left untranslated", messages)
        assert lines == [str(2 + 2 * i) for i in range(count)] and "25 passages" in messages
    messages = tenure.run(*TRANSLATE, *glossary, given="New York\n\nthe big cat\n").messages
    assert re.findall(r"line (\d+): the line was left", messages) == ["3"]


def test_a_date_pattern_is_not_listed_as_untranslated(tenure):
    table = ["MMM d, yyyy", "dd MMMM yyyy", "dddd, MMMM Do", "yyyyMMdd HHmmss"]
    assert translate_table(tenure, table) == (table, "")
    assert tenure.run(*TRANSLATE, given="\n\n".join(table)).messages == ""
