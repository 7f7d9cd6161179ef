"""The two trained Firefox models: their scores, their token ids, and their other layouts."""

import gzip
import json
import tarfile

import pytest
import sentencepiece
from harness import data_path, ntrex, split_lines


def test_f32_scores_are_numpys(tenure, report, trained):
    lines = split_lines(data_path("firefox/enpt-expected.jsonl").read_text(encoding="utf-8"))
    cases = list(map(json.loads, lines))
    sources = [case["source"] for case in cases]
    results = tenure.translate(trained("enpt"), sources, no_shortlist=True)
    differences = []
    for result, case in zip(results, cases, strict=True):
        assert (result["text"], result["tokens"]) == (case["text"], case["tokens"])
        scores = zip(result["token_scores"], case["token_scores"], strict=True)
        differences += [abs(ours - theirs) for ours, theirs in scores]
    report(f"{len(differences)} tokens are the same, their scores within {max(differences):.1e}")
    assert max(differences) < 1e-3


@pytest.mark.parametrize(
    ("pair", "language"), [("enpt", "eng"), ("pten", "por-BR"), ("enpt", "jpn")]
)
def test_token_ids_are_sentencepieces(tenure, trained, pair, language):
    pieces = sentencepiece.SentencePieceProcessor(str(trained(pair) / f"vocab.{pair}.spm"))
    lines = ntrex(language)
    assert tenure.tokenize(trained(pair), lines) == [[*ids, 0] for ids in pieces.encode(lines)]


def test_every_layout_gives_the_same(tenure, tmp_path, trained):
    folder, lines = trained("pten"), ntrex("por-BR", 50)
    (tmp_path / "mozilla").mkdir()
    for path in folder.glob("*.pten.*"):
        (tmp_path / "mozilla" / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    with tarfile.open(tmp_path / "pten.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(folder, "pten")
    tenure.run("convert", folder, "-o", tmp_path / "prepared")
    published = sum(path.stat().st_size for path in folder.iterdir())
    assert (tmp_path / "prepared").stat().st_size < 1.02 * published

    options = {"precision": "int8", "source": "pt", "target": "en"}
    expected = tenure.translate(folder, lines, **options)
    for name in ("mozilla", "pten.tar.gz", "prepared"):
        assert tenure.translate(tmp_path / name, lines, **options) == expected


def test_labels_gain_and_lose_nothing(tenure, trained):
    same = ["Joey Hess", "<b>Colin</b> Watson", "arm64", "v8.0.0", "-I", "  -A,  --accept=LIST"]
    same += ["A", "I", "B C F P R V"]
    labels = {text: text for text in same} | {"Hello": "Olá", "Next »": "Próximo »"}
    result = tenure.run("translate", "-m", trained("enpt"), lines=labels)
    assert split_lines(result.stdout) == list(labels.values())
