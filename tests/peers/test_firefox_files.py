"""Every way that Marian's models are published gives the same, and every bad file says why."""

import json
import os
import shutil
import struct
import tarfile
import zipfile

import marian_files
import numpy as np
import pytest
from marian_files import gzipped, tar_of
from marian_seeded import SPLIT, Seeded, translate, vocabulary, write

MODEL, VOCABULARY = "model.ende.intgemm.alphas.bin", "vocab.ende.spm"
SHORTLIST, CONFIG = "lex.50.50.ende.s2t.bin", "config.intgemm8bitalpha.yml"


@pytest.fixture(scope="module")
def model():
    return Seeded(36, 70, (2, 2), [vocabulary("en", "de")], heads=3)


@pytest.fixture
def files(model):
    return model.files()


def config(models=(MODEL,), vocabs=(VOCABULARY, VOCABULARY), shortlist=(SHORTLIST, False)):
    lists = {"models": models, "vocabs": vocabs, "shortlist": shortlist}
    settings = {"relative-paths": True} | {key: list(value) for key, value in lists.items()}
    return marian_files.yaml_of(settings).encode()


def compressed(files):
    return {f"{name}.gz": gzipped(data) for name, data in files.items()}


def within(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def refusal(tenure, path, *options):
    result = tenure.run("translate", "-m", path, *options, "a cat", check=False)
    assert result.returncode != 0 and result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("form", ["plain", "gzipped", "both", "misnamed"])
def test_mozillas_folder(tenure, tmp_path, model, files, form):
    forms = {
        "plain": files | {"qualityModel.ende.bin": b"?", f"._{MODEL}": b"?"},
        "gzipped": compressed(files),
        "both": files | compressed(files),
        "misnamed": {f"{name}.gz": data for name, data in files.items()},
    }
    model.check(tenure, write(tmp_path, forms[form]))


def test_a_models_own_file_picks_it_from_many(tenure, tmp_path, model, files):
    other = Seeded(8, 8, (1, 1), [vocabulary("en"), vocabulary("de")], heads=2, **SPLIT)
    write(tmp_path, compressed(files) | other.files("enja") | {"lex.50.50.deen.s2t.bin": b"?"})
    model.check(tenure, tmp_path / f"{MODEL}.gz")
    other.check(tenure, tmp_path / "model.enja.intgemm.alphas.bin")
    assert f"several models ({MODEL}.gz, model.enja.intgemm.alphas.bin)" in refusal(
        tenure, tmp_path
    )


def test_a_folder_of_models_names_them(tenure, tmp_path, files):
    write(tmp_path / "en-de", files)
    assert "holds some (en-de)" in refusal(tenure, tmp_path)
    both = tar_of(within("a", files) | within("b", files))
    assert f"(a/{MODEL}, b/{MODEL})" in refusal(tenure, write(tmp_path, {"x.tar": both}) / "x.tar")


def test_a_vocabulary_may_be_named_for_the_other_direction(tenure, tmp_path, model, files):
    files["vocab.deen.spm"] = files.pop(VOCABULARY)
    model.check(tenure, write(tmp_path, files))
    assert "source language is English" in refusal(tenure, tmp_path, "-f", "de")


def test_a_configuration_chooses_among_files(tenure, tmp_path, model, files):
    named = dict(zip(["weights.bin", "list.bin", "pieces.spm"], files.values(), strict=True))
    text = config(["./weights.bin"], ["/train/pieces.spm"] * 2, ["list.bin"])
    model.check(tenure, write(tmp_path, dict.fromkeys(files, b"?") | named | {CONFIG: text}))


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_translatelocallys_archive(tenure, tmp_path, model, files, form):
    members = within("./" + "long-é" * 13, files | {CONFIG: config(), f"._{CONFIG}": b"?"})
    write(tmp_path, {"ende.tar.gz": gzipped(tar_of(members | {"README": b"?"}, form))})
    model.check(tenure, tmp_path / "ende.tar.gz")
    assert os.listdir(tmp_path) == ["ende.tar.gz"]


def test_no_path_leads_out_of_the_folder(tenure, tmp_path, files):
    write(tmp_path, {VOCABULARY: files.pop(VOCABULARY)})
    for path in (f"../{VOCABULARY}", tmp_path / VOCABULARY):
        folder = write(tmp_path / "model", files | {CONFIG: config(vocabs=[path, path])})
        assert f"{CONFIG}: it names {VOCABULARY}, which is not in" in refusal(tenure, folder)
    write(tmp_path, {"link.tar": tar_of(files | {VOCABULARY: str(tmp_path / VOCABULARY)})})
    assert "there is no vocabulary" in refusal(tenure, tmp_path / "link.tar")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
def test_npz(tenure, tmp_path, model, files, save, order):
    weights = {name: np.asarray(value, order=order) for name, value in model.stored.items()}
    weights["decoder_ff_logit_out_b"] = weights["decoder_ff_logit_out_b"][0]
    write(tmp_path, {"vocab.spm": files[VOCABULARY], "model.npz.optimizer.npz": b"?"})
    marian_files.write_npz(tmp_path / "model.npz", model.settings, weights, save)
    model.check(tenure, tmp_path, shortlist=False)
    model.check(tenure, tmp_path / "model.npz", shortlist=False)


def test_model_bin_is_not_always_ctranslate2s(tenure, tmp_path, model, files):
    files["model.bin"] = files.pop(MODEL)
    model.check(tenure, write(tmp_path, files))


def with_text_shortlist(model, files):
    """It also has unlikely tokens, which the configuration cuts off."""
    pieces = model.reference.source
    longer = [
        each + [id for id in range(300, 330) if id not in each] for each in model.shortlist.lists
    ]
    text = marian_files.Shortlist(0, longer).text(pieces, pieces) + "\nunheard ▁a 0.9\n"
    del files[SHORTLIST]
    files["lex.s2t.gz"] = gzipped(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return files | {"config.yml": config(shortlist=["lex.s2t.gz", model.shortlist.common, 5])}


def test_a_shortlist_in_text(tenure, tmp_path, model, files):
    model.check(tenure, write(tmp_path, with_text_shortlist(model, files)))


def test_a_shortlist_may_stop_before_the_vocabulary(tenure, tmp_path):
    model = Seeded(8, 8, (1, 1), [vocabulary("en", "de")], heads=2)
    lists = model.shortlist.lists
    lists[200:] = [[]] * len(lists[200:])
    short = marian_files.Shortlist(model.shortlist.common, lists[:200]).binary()
    model.check(tenure, write(tmp_path, model.files() | {SHORTLIST: short}))


@pytest.mark.parametrize("shortlist", ["binary", "text"])
def test_prepared_files(tenure, tmp_path, model, files, shortlist):
    source = with_text_shortlist(model, dict(files)) if shortlist == "text" else files
    folder = write(tmp_path / "source", source)
    at_int8 = translate(tenure, folder, precision="int8")
    for precision in ("f32", "int8"):
        tenure.run("convert", folder, "-o", tmp_path / precision, "--precision", precision)
    shutil.rmtree(folder)
    tenure.run("convert", tmp_path / "int8", "-o", tmp_path / "again.bin")
    model.check(tenure, tmp_path / "f32")
    for name in ("f32", "int8", "again.bin"):
        assert translate(tenure, tmp_path / name, precision="int8") == at_int8
    assert "target language is German" in refusal(tenure, tmp_path / "int8", "-t", "fr")
    stored = (tmp_path / "int8").read_bytes()
    assert struct.unpack_from("<Q", stored, 8) == (2,)
    assert stored.count(files[VOCABULARY]) == 1 and b" NULL " not in stored


@pytest.mark.parametrize("named", ["", MODEL], ids=["folder", "file"])
def test_the_cache_follows_every_file(tenure, tmp_path, model, files, named):
    def packs():
        log = tenure.run("translate", "-m", tmp_path / named, "--verbose", "a").stderr
        return "packing the weights" in log

    files |= {CONFIG: config(), "metadata.json": b"{}", "model_info.json": b"{}"}
    write(tmp_path, files)
    assert packs()
    write(tmp_path, {"notes.txt": b"?"})
    assert not packs()
    for name in files:
        os.utime(tmp_path / name, (1, 1))
        assert packs(), name
    (tmp_path / "metadata.json").unlink()
    assert packs()


def test_a_warm_open_reads_only_the_cache(tenure, tmp_path, model, files):
    model.check(tenure, write(tmp_path, files))
    for path in tmp_path.iterdir():
        before = path.stat()
        path.write_bytes(bytes(before.st_size))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    model.check(tenure, tmp_path)


def described(name, **fields):
    return {name: json.dumps(fields).encode()}


@pytest.mark.parametrize(
    ("pair", "more", "taken", "refused"),
    [
        ("enpt", {}, "en pt-BR", "pt en"),
        ("de-fr", {}, "German fra", "de en"),
        ("enzh", {}, "en zh-CN", "en zh-TW"),
        ("enzh_hant", {}, "en zh-TW", "en zh-Hans"),
        ("hbsen", {}, "hr en", "sl en"),
        (
            "enzh",
            described("metadata.json", sourceLanguage="en", targetLanguage="zh_hant"),
            "en zh-Hant",
            "en zh-Hans",
        ),
        ("tiny", described("model_info.json", src="Czech", trg="English"), "cs en", "sk en"),
        (
            "tiny",
            described("model_info.json", src="English", trg="Chinese (Traditional)"),
            "en zh-HK",
            "en zh-CN",
        ),
        (
            "iten",
            described("model_info.json", srcTags={"it": "", "ro": ""}, trgTag="en"),
            "ro en",
            "ro it",
        ),
        ("base", {}, "ja ko", "ja nonsense"),
    ],
)
def test_languages(tenure, tmp_path, model, pair, more, taken, refused):
    folder = write(tmp_path, model.files(pair) | more)
    source, target = taken.split()
    assert translate(tenure, folder, source=source, target=target) == translate(tenure, folder)
    source, target = refused.split()
    assert " language " in refusal(tenure, folder, "-f", source, "-t", target)


def test_an_unusual_script_is_listed(tenure, tmp_path, model):
    output = tenure.run("languages", "-m", write(tmp_path, model.files("enzh_hant"))).stdout
    assert "Chinese (Traditional)" in output and "zh-hant" in output.lower()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("type", "s2s"),
        ("dec-cell", "gru"),
        ("layer-normalization", True),
        ("right-left", True),
        ("ulr", True),
        ("lemma-dim-emb", 16),
        ("lemma-dependency", "re-embedding"),
        ("factors-dim-emb", 8),
        ("transformer-decoder-autoreg", "average-attention"),
        ("transformer-decoder-ffn-depth", 3),
        ("transformer-ffn-depth", 1),
        ("transformer-heads", 5),
        ("transformer-no-affine", True),
        ("transformer-no-projection", True),
        ("transformer-postprocess", "da"),
        ("transformer-postprocess-emb", "nd"),
        ("transformer-postprocess-top", "n"),
        ("transformer-preprocess", "n"),
        ("transformer-rnn-projection", True),
        ("transformer-tied-layers", [1, 1]),
        ("transformer-train-position-embeddings", True),
    ],
)
def test_a_setting_that_changes_the_arithmetic_is_refused(
    tenure, tmp_path, model, files, key, value
):
    files[MODEL] = marian_files.binary(model.settings | {key: value}, model.weights)
    message = refusal(tenure, write(tmp_path, files))
    assert f"{MODEL}/special:model.yml: " in message and key in message


def changed(model, change):
    return marian_files.binary_of_items(
        change(marian_files.items_of(model.settings, model.weights))
    )


def with_offsets(*offsets, targets=(2, 3)):
    header = struct.pack("<4Q", 1, 1, len(offsets), len(targets))
    body = np.array(offsets, "<u8").tobytes() + np.array(targets, "<u4").tobytes()
    return marian_files.with_checksum(header + body)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


# The file, what becomes of it given the model and its bytes, and the cause.
DAMAGE = [
    (MODEL, lambda _, data: data[:100], "truncated"),
    (MODEL, lambda _, data: data[:-9], "truncated"),
    (MODEL, lambda _, data: b"", "it is empty"),
    (MODEL, lambda _, data: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    (MODEL, lambda _, data: b"\x28\xb5\x2f\xfd" + data, "zstd"),
    (MODEL, lambda _, data: gzipped(data)[:-20], "truncated"),
    (MODEL, lambda _, data: flipped(gzipped(data), -6), "damaged"),
    (MODEL, lambda _, data: gzipped(bytes(20 << 20)), "inflates past the limit"),
    (MODEL, lambda _, data: struct.pack("<2Q", 1, 2**60) + data[16:], "list of tensors"),
    (MODEL, lambda m, _: changed(m, lambda items: items[1:]), "the tensor Wemb is missing"),
    (MODEL, lambda m, _: changed(m, lambda items: items[:-1]), "has no special:model.yml"),
    (MODEL, lambda m, _: changed(m, lambda items: [items[0], *items]), "Wemb is stored twice"),
    (MODEL, lambda m, _: changed(m, lambda i: [("Wpos", *i[0][1:]), *i]), "Wpos has no part"),
    (MODEL, lambda m, _: changed(m, lambda i: [("W", 0x1801, (1,), b"?"), *i]), "FBGEMM"),
    (MODEL, lambda m, _: changed(m, lambda i: [("W", 0x4101, (4,), b"????"), *i]), "too few"),
    (VOCABULARY, lambda _, data: data[:-3], "truncated"),
    (VOCABULARY, lambda *_: vocabulary("en", byte_fallback=False)[0], "170 pieces, but the model"),
    (SHORTLIST, lambda _, data: data[:-4], "truncated"),
    (SHORTLIST, lambda _, data: flipped(data, 4000), "fails its checksum"),
    (SHORTLIST, lambda *_: with_offsets(0, 2, 1), "out of order"),
    (SHORTLIST, lambda *_: with_offsets(0, 3), "out of order"),
    (SHORTLIST, lambda *_: with_offsets(0, 2, targets=(2, 420)), "target token 420"),
    (SHORTLIST, lambda *_: with_offsets(0, *[2] * 421), "source token 420"),
    (SHORTLIST, lambda *_: b"a b 0.5\na b 0,5\n", "line 2"),
    (SHORTLIST, lambda *_: b"unheard unseen 0.5\n", "none of the model's pieces"),
    (CONFIG, lambda *_: config(models=[MODEL, MODEL]), "ensemble"),
    (CONFIG, lambda *_: config(vocabs=["vocab.yml"] * 2), "SentencePiece vocabulary"),
    (CONFIG, lambda *_: b"models: [a", "line 1"),
    ("metadata.json", lambda *_: b'{"sourceLanguage": 1}', "sourceLanguage is not a string"),
]


@pytest.mark.parametrize(("name", "damage", "cause"), DAMAGE, ids=[case[2] for case in DAMAGE])
def test_a_bad_file_is_named_with_the_cause(tenure, tmp_path, model, files, name, damage, cause):
    files[name] = damage(model, files.get(name))
    message = refusal(tenure, write(tmp_path, files))
    assert f"{tmp_path / name}: " in message and cause in message


def test_half_of_a_split_vocabulary_is_not_taken_for_both(tenure, tmp_path, files):
    files["srcvocab.ende.spm"] = files.pop(VOCABULARY)
    assert "no target vocabulary" in refusal(tenure, write(tmp_path, files))


def test_archives_may_not_inflate_without_bound(tenure, tmp_path, files):
    with zipfile.ZipFile(tmp_path / "model.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Wemb.npy", bytes(20 << 20))
    write(tmp_path, {VOCABULARY: files[VOCABULARY]})
    assert "inflates past the limit" in refusal(tenure, tmp_path)
    nested = tar_of(files | {MODEL: gzipped(bytes(1 << 20)) * 2000})
    write(tmp_path, {"nested.tar.gz": gzipped(nested)})
    assert "inflates past the limit" in refusal(tenure, tmp_path / "nested.tar.gz")
