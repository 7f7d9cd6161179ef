"""Languages in the program, the server and the sidecar: lists, pairs and detection."""

import json
import shutil
import unicodedata

import pytest
from program import GERMAN, MARIAN, NLLB, SOURCES, T5, Program
from server import HELLO, serving

AUTO = ("translate", "-m", NLLB, "-f", "auto", "-t", "de", "--precision", "f32", "--verbose")
FRENCH = "Le chat dort dans la maison pendant que les enfants jouent dans le jardin."
IN_GERMAN = "Die Katze schläft im Haus, während die Kinder im Garten spielen und die Sonne scheint."
UNCHANGED = "der  Katze sieht ein Hund. the cat."
ONE_LANGUAGE = [("de", "German"), ("deu", "de-DE"), ("en-US", "en-GB"), ("ko", "kor_Hang")]


def test_the_list_of_languages(tenure):
    listed = [
        json.loads(line) for line in tenure.run("languages", NLLB, "--json").output.splitlines()
    ]
    german = {"code": "de", "name": "German", "model_code": "deu_Latn"}
    assert german | {"source": True, "target": True} in listed
    names = [language["name"].lower() for language in listed]
    assert names == sorted(names)
    rows = tenure.run("languages", "-m", NLLB).output.splitlines()
    assert len(rows) == len(listed) and "de        deu_Latn   from, to  German" in rows


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (FRENCH, "fr"),
        (f"\n\n\x1b {FRENCH}", "fr"),
        ("Die Katze schläft im Haus, während die Kinder im Garten spielen.", "de"),
        ("這隻貓在房子裡睡覺，孩子們在花園裡玩耍。", "zh-Hant"),
    ],
)
def test_the_language_is_detected(tenure, text, code):
    assert f"the text is in '{code}'" in tenure.run(*AUTO, given=text).messages


def test_detection_gives_what_naming_gives(tenure):
    assert tenure.lines(*AUTO) == GERMAN


def test_markup_is_not_taken_for_language(tenure):
    page = f"<script>{' '.join(SOURCES * 9)}</script><p class='the big red house'>{FRENCH}"
    assert "is in 'fr'" in tenure.run(*AUTO, "--format", "html", page).messages


def test_a_language_that_the_model_lacks_is_named(tenure):
    message = tenure.run(*AUTO, "猫は家の中で寝ています。", status=1).messages
    assert "--from auto: the text seems to be in Japanese (ja)" in message


def test_a_model_that_names_no_languages_gets_any(tenure):
    assert (
        "is in 'he'" in tenure.run(*AUTO, "-m", T5, "החתול ישן בבית בזמן שהילדים משחקים").messages
    )


def test_no_words_are_no_language(tenure):
    assert "too little text" in tenure.run(*AUTO, "12 + 3", status=1).messages


def test_a_model_with_one_source_checks_the_text(tenure):
    command = ("translate", "-m", MARIAN, "-t", "de")
    assert tenure.lines(*command, "-f", "auto") == tenure.lines(*command, "-f", "en")
    for text, name in [(FRENCH, "French"), ("Это не так", "Russian"), ("дом", "Russian")]:
        refused = tenure.run(*command, "-f", "auto", text, status=1)
        assert not refused.output and f"seems to be in {name}" in refused.messages
    assert tenure.run(*command, "-f", "auto", "12 + 3").output == "12 + 3\n"
    assert tenure.run(*command, "-f", "auto", IN_GERMAN).output == IN_GERMAN + "\n"
    unsure = tenure.run(*command, "-f", "auto", "Tu password no es correcta")
    assert "'en', which is a guess" in unsure.messages


def test_a_file_in_two_languages_is_refused(tenure, english_to_german):
    mixed = f"{FRENCH}\n{IN_GERMAN}\n" * 4
    assert "in both 'de' and 'fr'" in tenure.run(*AUTO, given=mixed, status=1).messages
    reply = english_to_german.upload("a.txt", mixed.encode(), source="auto")
    assert reply.status == 400 and "in both" in reply.json["error"]
    assert "is in 'fr'" in tenure.run(*AUTO, given=f"{FRENCH}\n" * 9 + IN_GERMAN).messages


def marian_for(tmp_path, source, target):
    folder = shutil.copytree(MARIAN, tmp_path / f"{source}-{target}")
    path = folder / "tokenizer_config.json"
    named = {"source_lang": source, "target_lang": target}
    path.write_text(json.dumps(json.loads(path.read_text()) | named))
    return folder


def sources_of(tenure, model):
    listed = map(json.loads, tenure.run("languages", model, "--json").output.splitlines())
    return {language["code"] for language in listed if language["source"]}


@pytest.mark.parametrize(
    ("group", "members"),
    [
        ("ROMANCE", {"fr", "es", "it", "ro"}),
        ("sh", {"bs", "hr", "sr"}),
        ("cat_oci_spa", {"ca", "oc", "es"}),
        ("fr+it", {"fr", "it"}),
    ],
)
def test_a_group_stands_for_its_members(tenure, tmp_path, group, members):
    model = marian_for(tmp_path, group, "de")
    assert members <= sources_of(tenure, model) and group not in sources_of(tenure, model)
    command = ("translate", "-m", model, "-t", "de", SOURCES[0], "-f")
    assert tenure.run(*command, min(members)).output.strip()
    assert f'one of "{group}"' in tenure.run(*command, "fi", status=1).messages


def test_mul_is_no_language(tenure, tmp_path):
    model = marian_for(tmp_path, "mul", "de")
    assert sources_of(tenure, model) == set()
    assert "is in 'fr'" in tenure.run(*AUTO, "-m", model, FRENCH).messages
    with serving(tenure, models=[model]) as server:
        assert [each["code"] for each in server.get("/languages").json] == ["de"]
        assert (
            server.translate(q="Hola amigo", source="auto")["detectedLanguage"]["language"] == "es"
        )


@pytest.mark.parametrize(
    ("own", "tag", "taken", "refused"),
    [
        ("pb", "pt-BR", ["pt-BR", "pt"], ["de", "pt-PT"]),
        ("zt", "zh-Hant", ["zh-TW", "Traditional Chinese"], ["de", "zh", "zh-Hans"]),
        ("zh", "zh", ["zh-CN", "zho_Hans"], ["zt", "zh-TW"]),
        ("kqn", "kqn", [], ["de"]),
    ],
)
def test_a_model_writes_only_its_own_target(tenure, tmp_path, own, tag, taken, refused):
    command = ("translate", "-m", marian_for(tmp_path, "en", own))
    page = tenure.run(*command, "--format", "html", '<html lang="en"><p>the cat.').output
    assert f'lang="{tag}"' in page
    for target in [own, *taken]:
        tenure.run(*command, "-t", target, SOURCES[0])
    for target in refused:
        assert "target language is" in tenure.run(*command, "-t", target, "a", status=1).messages
        tenure.run(*command, "-t", target, "--force-pair", SOURCES[0])


def test_a_model_s_tag_does_not_reach_a_page(tenure):
    command = ("translate", "-m", NLLB, "-f", "en", "--format", "html", '<html lang="en">the cat.')
    assert 'lang="fr"' in tenure.run(*command, "-t", "fr_XX").output


@pytest.mark.parametrize("model", [NLLB, MARIAN, T5], ids=lambda path: path.name)
@pytest.mark.parametrize(("source", "target"), ONE_LANGUAGE)
def test_one_language_comes_back_unchanged(tenure, model, source, target):
    done = tenure.run("translate", "-m", model, "-f", source, "-t", target, UNCHANGED)
    assert (done.output, done.messages) == (UNCHANGED + "\n", "")


@pytest.mark.parametrize("way", ["--stream", "--lines", "--format=srt", "--format=html"])
def test_it_is_unchanged_by_every_way_in(tenure, way):
    text = f"1\n00:00:01,000 --> 00:00:02,000\n{UNCHANGED}\nthe <b>cat</b>.\n"
    command = ("translate", "-m", NLLB, "-f", "deu", "-t", "German", "--format=text", way)
    assert tenure.run(*command, given=text).output == text
    assert tenure.run(*command, "--force-pair", given=text).output != text


def test_a_stream_loses_no_line_that_has_nothing_to_translate(tenure):
    command = ("translate", "-m", NLLB, "-f", "en", "-t", "de", "--stream")
    assert tenure.run(*command, "https://example.org/").output == "https://example.org/\n"


def test_scripts_are_translated_if_the_model_tells_them_apart(tenure, tmp_path):
    def tokens(model, source, target, status=0):
        command = ("translate", "--json", "-m", model, "-f", source, "-t", target, SOURCES[0])
        done = tenure.run(*command, status=status)
        return done.messages if status else json.loads(done.output)["tokens"]

    assert tokens(NLLB, "zh-Hans", "zh-Hant") and tokens(NLLB, "zh-TW", "Chinese")
    assert not tokens(NLLB, "zh-TW", "zho_Hant")
    assert "from the script Hant to Hans" in tokens(T5, "zh-Hant", "zh-Hans", status=1)
    brazilian = marian_for(tmp_path, "pt", "pb")
    assert tokens(brazilian, "pt", "pt-BR") and not tokens(brazilian, "pb", "pt-BR")
    with serving(tenure, models=[MARIAN, brazilian, NLLB]) as server:
        for source, target in [("por", "pb"), ("pt-PT", "pt-BR"), ("zh", "zt")]:
            assert server.translate(source=source, target=target)["translatedText"] != SOURCES[0]


def test_the_sidecar_has_the_same_rules(tenure):
    requests = [
        {"id": 0, "from": "de-DE", "to": "German"},
        {"id": 1, "from": "en", "to": "fr"},
        {"id": 2, "from": "en", "to": "fr", "force_pair": True},
    ]
    given = "".join(json.dumps(request | {"text": SOURCES[0]}) + "\n" for request in requests)
    output = tenure.run("serve", "--stdio", "-m", MARIAN, given=given).output
    replies = {reply.get("id"): reply for reply in map(json.loads, output.splitlines())}
    assert replies[0]["text"] == SOURCES[0] != replies[2]["text"]
    assert "target language is German" in json.dumps(replies[1]["error"])


@pytest.fixture(scope="module")
def english_to_german(tmp_path_factory):
    with serving(Program(tmp_path_factory.mktemp("home")), models=[MARIAN]) as running:
        yield running


@pytest.mark.parametrize(("source", "target"), ONE_LANGUAGE)
def test_the_server_returns_one_language_unchanged(english_to_german, source, target):
    reply = english_to_german.translate(q=UNCHANGED, source=source, target=target)
    assert reply == {"translatedText": UNCHANGED}


def test_the_server_refuses_a_pair_unless_forced(english_to_german):
    french = HELLO | {"target": "fr", "model": "tiny-marian"}
    assert english_to_german.post("/translate", french).status == 400
    assert english_to_german.post("/translate", french | {"force_pair": True}).status == 200
    assert english_to_german.post_form("/translate", french | {"force_pair": "true"}).status == 200
    assert english_to_german.post("/translate", HELLO | {"force_pair": "maybe"}).status == 400


@pytest.mark.parametrize("form", ["text", "html"])
def test_each_text_of_a_list_has_its_own_language(english_to_german, form):
    texts = [IN_GERMAN, "the small dog finds my book today.", "Wir sind nicht da.", "the cat."]
    reply = english_to_german.translate(q=texts, source="auto", format=form)
    assert [each["language"] for each in reply["detectedLanguage"]] == ["de", "en", "de", "en"]
    english = english_to_german.translate(q=texts[1::2], format=form)["translatedText"]
    assert reply["translatedText"] == [texts[0], english[0], texts[2], english[1]]
    detected = english_to_german.post("/detect", {"q": texts}).json
    assert detected == reply["detectedLanguage"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Tu password no es correcta", "es"),
        ("Dit is een test", "nl"),
        ("Bien que le train", "fr"),
        (unicodedata.normalize("NFD", "Astăzi plouă în oraș"), "ro"),
        ("DAS IST NICHT GUT", "de"),
        ("Это Anna Smith", "ru"),
        ("这个问题很难", "zh-Hans"),
        ("這個問題很難", "zh-Hant"),
        ("Tenureの使い方", "ja"),
        ("ئەمە دەقێکە بە زمانی کوردی نووسراوە بۆ تاقیکردنەوە", "ckb"),
        ("हम बाजार जात बानी आ रउआ कहाँ जात बानी", "bho"),
    ],
)
def test_a_few_words_show_their_language(english_to_german, text, code):
    assert english_to_german.post("/detect", {"q": text}).json[0]["language"] == code


@pytest.mark.parametrize("text", ["Tu", "No", "Hotel", "Taxi Hotel Pizza", "asdf qwer zxcv"])
def test_an_unsure_guess_says_so_and_is_made_among_those_served(english_to_german, text):
    assert english_to_german.post("/detect", {"q": text}).json[0]["confidence"] <= 50
    chosen = english_to_german.translate(q=text, source="auto")["detectedLanguage"]
    assert chosen["language"] == "en" and chosen["confidence"] <= 50
