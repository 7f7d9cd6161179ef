"""Each command's results, against what transformers recorded for the tiny checkpoints."""

import json
import re
import shutil

import pytest
from program import (
    GERMAN,
    MARIAN,
    NLLB,
    SOURCES,
    T5,
    TO_GERMAN,
    TRANSLATE,
    cases,
    file_size_limit,
    text_of,
)
from safetensors.numpy import load_file, save_file

MODELS = pytest.mark.parametrize("model", [NLLB, MARIAN, T5], ids=lambda model: model.name)
TOKENIZER = json.loads((NLLB / "tokenizer.json").read_text(encoding="utf-8"))
PIECES = {id_: piece for piece, id_ in TOKENIZER["model"]["vocab"].items()}


@MODELS
@pytest.mark.parametrize(("search", "beam"), [("greedy", 1), ("beam4", 4)])
def test_translate(tenure, model, search, beam):
    command = ("translate", "-m", model, *TO_GERMAN, "--beam", beam)
    expected = [case[search] for case in cases(model)]
    assert tenure.lines(*command) == [best["text"] for best in expected]
    results = tenure.objects(*command, "--lines")
    for source, result, best in zip(SOURCES, results, expected, strict=True):
        assert result == {
            "text": best["text"],
            "score": pytest.approx(best["score"], abs=1e-3),
            "finish": "end",
            "flags": [],
            "segments": [source],
            "tokens": best["tokens"],
            "token_scores": pytest.approx(best["token_scores"], abs=1e-3),
        }


def test_a_pair_that_t5_does_not_list_is_refused_unless_forced(tenure, tmp_path):
    folder = shutil.copytree(T5, tmp_path / "t5")
    config = json.loads((folder / "config.json").read_text())
    config["task_specific_params"] = {"summarization": {}, "translation_en_to_de": {}}
    command = ("translate", "-m", folder, "-f", "English", "--json", "a dog.", "-t")
    (folder / "config.json").write_text(json.dumps(config))
    assert tenure.run(*command, "fr").messages == ""  # Flan's list is not its own
    config |= {"feed_forward_proj": "relu", "dense_act_fn": "relu", "is_gated_act": False}
    (folder / "config.json").write_text(json.dumps(config))
    weights = load_file(folder / "model.safetensors")
    save_file(
        {k.replace("wi_0", "wi"): v for k, v in weights.items() if "wi_1" not in k},
        folder / "model.safetensors",
    )
    assert tenure.run(*command, "deu").messages == ""
    refused = tenure.run(*command, "fr", status=1)
    assert not refused.output and "lists only en_to_de; if it was trained" in refused.messages
    forced = tenure.run(*command, "fr", "--force-pair")
    assert forced.output and not forced.messages


def test_a_guess_at_the_language_is_warned_of(tenure):
    assert "'en', which is a guess" in tenure.run(*TRANSLATE, "-f", "auto", "a dog.").messages


def test_a_prefix_keeps_the_white_space_around_a_line(tenure):
    prefix = GERMAN[0].split()[0]
    assert tenure.lines(*TRANSLATE, "--prefix", prefix, given=[f"  {SOURCES[0]}\t"]) == [
        f"  {GERMAN[0]}\t"
    ]


def test_text_as_an_argument(tenure):
    result = tenure.run(*TRANSLATE, "\n".join(SOURCES[:2]), given="ignored")
    assert (result.output, result.messages) == (text_of(GERMAN[:2]), "")
    assert tenure.run(*TRANSLATE, "").output == "\n"


def test_white_space_around_a_line_stays_unless_lines_is_given(tenure):
    line = f"\t {SOURCES[0]} "
    assert tenure.lines(*TRANSLATE, given=[line]) == [f"\t {GERMAN[0]} "]
    assert tenure.objects(*TRANSLATE, "--lines", given=[line])[0]["segments"] == [line]


def test_json_escapes_what_it_quotes(tenure):
    line = 'the "cat" \\ \x01 \u2028 猫.'
    assert tenure.objects(*TRANSLATE, "--lines", given=[line])[0]["segments"] == [line]


def test_pieces_in_and_out(tenure):
    case = cases()[2]
    source = " ".join(PIECES[id_] for id_ in case["input_ids"][1:-1])
    [line] = tenure.lines(*TRANSLATE, "--tokens", given=[source])
    assert line.endswith(" ".join(PIECES[id_] for id_ in case["greedy"]["tokens"][1:-1]))


def test_pieces_may_bring_their_own_tag_and_end_token(tenure, tmp_path):
    case = cases()[2]
    source = " ".join(PIECES[id_] for id_ in case["input_ids"][1:-1])
    tokens = case["greedy"]["tokens"]
    target = tmp_path / "target.txt"
    target.write_text(
        " ".join(["deu_Latn", *(PIECES[id_] for id_ in tokens[1:])]), encoding="utf-8"
    )
    for option in (("--prefix", "deu_Latn"), ("--score", target)):
        [result] = tenure.objects(*TRANSLATE, "--tokens", *option, given=[source])
        assert result["tokens"] == tokens


def test_white_space_of_any_script_is_copied(tenure):
    blanks = ["\u3000", "\u00a0\u200b ", "\u2003\u2060"]
    assert tenure.lines(*TRANSLATE, given=[*blanks, f"\u3000{SOURCES[0]}\u00a0"]) == [
        *blanks,
        f"\u3000{GERMAN[0]}\u00a0",
    ]


def test_n_best_widens_the_beam_and_prints_json(tenure):
    results = [json.loads(line) for line in tenure.lines(*TRANSLATE, "--n-best", 4)]
    for result, case in zip(results, cases(), strict=True):
        ranked = [result, *result["alternatives"]]
        assert result["tokens"] == case["beam4"]["tokens"]
        assert len({tuple(each["tokens"]) for each in ranked}) == 4
        assert ranked == sorted(ranked, key=lambda each: -each["score"])
        assert set(ranked[1]) == {"text", "score", "finish", "flags", "tokens"}


def test_a_cut_is_never_silent(tenure):
    given = [SOURCES[0], "", SOURCES[9]]
    result = tenure.run(*TRANSLATE, "--max-length", 8, given=text_of(given))
    assert re.findall(r"line (\d+): the translation was cut at 8 tokens", result.messages) == ["3"]
    results = tenure.objects(*TRANSLATE, "--max-length", 8, given=given)
    assert [each["finish"] for each in results] == ["end", "end", "length"]
    assert results[2]["tokens"] == cases()[9]["greedy"]["tokens"][:8]


def test_min_length_raises_the_default_maximum(tenure):
    [result] = tenure.objects(*TRANSLATE, "--min-length", 80, given=SOURCES[:1])
    assert len(result["tokens"]) > 80


def test_suppress_may_be_repeated(tenure):
    banned = cases()[0]["greedy"]["tokens"][1:3]
    options = [word for id_ in banned for word in ("--suppress", PIECES[id_])]
    for result in tenure.objects(*TRANSLATE, *options):
        assert not set(banned) & set(result["tokens"])


def test_sampling_options_imply_sampling_and_one_beam(tenure):
    command = ("translate", "-m", MARIAN, *TO_GERMAN)
    greedy = [case["greedy"]["text"] for case in cases(MARIAN)]
    assert tenure.lines(*command, "--top-k", 1) == greedy
    drawn = tenure.lines(*command, "--seed", 1)
    assert greedy != drawn != tenure.lines(*command, "--seed", 2)
    assert drawn == tenure.lines(*command, "--sample", "--seed", 1)


def test_prefixes(tenure, tmp_path):
    given = [SOURCES[0], "", SOURCES[0], SOURCES[0]]
    assert tenure.lines(*TRANSLATE, "--prefix", "das", given=given)[3].startswith("das ")
    (tmp_path / "prefixes").write_bytes(b"\xef\xbb\xbfdie\r\nunused\r\n\r\ndas")
    lines = tenure.lines(*TRANSLATE, "--prefix-file", tmp_path / "prefixes", given=given)
    assert (lines[0][:4], lines[1], lines[2], lines[3][:4]) == ("die ", "", GERMAN[0], "das ")


def test_score(tenure, tmp_path):
    (tmp_path / "german").write_text(text_of(["", *GERMAN]), encoding="utf-8")
    blank, *scores = tenure.lines(*TRANSLATE, "--score", tmp_path / "german", given=["", *SOURCES])
    expected = [case["greedy"]["score"] for case in cases()]
    assert blank == "" and [float(score) for score in scores] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("option", ["--score", "--prefix-file"])
@pytest.mark.parametrize(("count", "shorter"), [(2, "beside"), (4, "standard input")])
def test_a_file_beside_the_input_must_have_as_many_lines(tenure, tmp_path, option, count, shorter):
    (tmp_path / "beside").write_text(text_of(GERMAN[:count]), encoding="utf-8")
    result = tenure.run(
        *TRANSLATE, option, tmp_path / "beside", given=text_of(SOURCES[:3]), status=1
    )
    assert f"{shorter} ends after line {min(count, 3)}" in result.messages


@pytest.mark.parametrize("option", ["--score", "--prefix-file"])
def test_blank_lines_at_the_end_of_either_file_need_no_fellow(tenure, tmp_path, option):
    def run(given, beside):
        (tmp_path / "beside").write_text(text_of(beside), encoding="utf-8")
        return tenure.lines(*TRANSLATE, option, tmp_path / "beside", given=given)

    clean = run(SOURCES[:2], GERMAN[:2])
    assert run(SOURCES[:2], [*GERMAN[:2], "", " "]) == clean
    assert run([*SOURCES[:2], "", " "], GERMAN[:2]) == [*clean, "", " "]


def test_streaming_prints_the_same_text(tenure):
    given = [*SOURCES, "", f"  {SOURCES[0]} "]
    assert tenure.lines(*TRANSLATE, "--stream", given=given) == [*GERMAN, "", f"  {GERMAN[0]} "]


def test_verbose_and_profile_go_to_standard_error(tenure):
    result = tenure.run(*TRANSLATE, "--verbose", "--profile", given=text_of(SOURCES))
    tokens = sum(len(case["greedy"]["tokens"]) for case in cases())
    assert result.output == text_of(GERMAN)
    assert f"{len(SOURCES)} sentences, {tokens} tokens" in result.messages.splitlines()[-1]
    shares = [float(share) for share in re.findall(r"([\d.]+)%$", result.messages, re.MULTILINE)]
    assert sum(shares) == pytest.approx(100, abs=1)


def test_no_cache_writes_nothing(tenure):
    assert tenure.lines(*TRANSLATE, "--no-cache", "--kernels", "portable") == GERMAN
    assert not list(tenure.home.iterdir())
    assert tenure.lines(*TRANSLATE) == GERMAN
    assert list((tenure.home / "packed").iterdir())


@MODELS
def test_tokenize(tenure, model):
    lines = tenure.lines("tokenize", "-m", model, "-f", "en", "-t", "de")
    assert lines == [" ".join(map(str, case["input_ids"])) for case in cases(model)]
    assert not list(tenure.home.iterdir())


@MODELS
def test_a_prepared_file_translates_as_its_source_does(tenure, tmp_path, model):
    prepared = tmp_path / "model.tenure"
    assert tenure.run("convert", model, "-o", prepared, "--precision", "f32").output == ""
    lines = tenure.lines("translate", "-m", prepared, *TO_GERMAN, "--beam", 4)
    assert lines == [case["beam4"]["text"] for case in cases(model)]
    assert json.loads(tenure.run("inspect", prepared, "--json").output)["format"] == "prepared"


def test_convert_on_a_full_disk_leaves_nothing(tenure, tmp_path):
    command = ("convert", NLLB, "-o", tmp_path / "model.tenure")
    messages = tenure.run(*command, status=1, preexec_fn=file_size_limit(4096)).messages
    assert "model.tenure" in messages and "too large" in messages
    assert not list(tmp_path.iterdir())


def test_inspect(tenure):
    config = json.loads((MARIAN / "config.json").read_text())
    info = json.loads(tenure.run("inspect", MARIAN, "--json").output)
    assert (info["family"], info["format"], info["tokenizer"]) == ("marian", "pytorch", "unigram")
    assert (info["width"], info["heads"]) == (config["d_model"], config["encoder_attention_heads"])
    assert info["generation"]["beam"] == 4 and "memory" not in info
    assert re.search(r"\nfamily +marian\n(.*\n)*  beam +4\n", tenure.run("inspect", MARIAN).output)
    assert not list(tenure.home.iterdir())


def test_inspect_memory(tenure):
    info = json.loads(tenure.run("inspect", NLLB, "--memory", "--json").output)
    mapped = sum(entry["bytes"] for entry in info["memory"] if entry["kind"] == "mapped")
    assert info["precision"] == "int8" and mapped >= info["weights_bytes"] > 0
    assert re.search(r"\d+  mapped  ", tenure.run("inspect", NLLB, "--memory").output)
