"""Checkpoints of every family with seeded random weights, written by transformers.

transformers' own initialisation has unit norms, zero biases and nearly uniform attention, under
which many mistakes change nothing. These have none of that, and sizes that fill no vector.
"""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

import tokenizer_files
import torch
import toy_language
import transformers
from harness import DATA, ntrex

PIECES = 700
NLLB_TAGS = ["fra_Latn", "eng_Latn", "zho_Hant", "deu_Latn"]  # not sorted, as in the real one


@functools.cache
def text(language):
    """Sentences in "en" or "de"."""
    if (DATA / "ntrex").exists():
        return ntrex({"en": "eng", "de": "deu"}[language], 300)
    return toy_language.corpus(300)[language]


def both():
    return [*text("en"), *text("de"), toy_language.ALPHABET]


@torch.no_grad()
def randomise(model, sharpness=3.0):
    """`sharpness` is about the standard deviation of the logits."""
    config = model.config
    t5 = config.model_type in ("t5", "mt5")
    for name, value in model.named_parameters():
        if not value.requires_grad:  # Marian's sinusoids
            continue
        if "norm" in name and name.endswith("weight"):
            # With mixed signs, a tied output layer does not just repeat the last token.
            value.uniform_(0.6, 1.4).mul_(torch.randn_like(value).sign())
        elif value.dim() == 1:
            value.normal_(0, 0.1)
        elif "relative_attention_bias" in name:
            value.normal_(0, 1.5)
        elif "embed_positions" in name:
            value.normal_(0, 0.7)
        elif any(part in name for part in ("shared", "embed_tokens", "lm_head")):
            scaled_output = t5 and config.tie_word_embeddings
            value.normal_(0, sharpness * (1 if scaled_output else config.d_model**-0.5))
        else:
            gain = 1.0
            if name.endswith(("q_proj.weight", ".q.weight")):
                gain = 2.0 * (config.d_kv**-0.5 if t5 else 1)
            value.normal_(0, gain * value.shape[1] ** -0.5)
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_(0, 1)
    if config.model_type == "marian":
        model.final_logits_bias[0, config.pad_token_id] = 0
        for table in (model.model.encoder.embed_tokens, model.model.decoder.embed_tokens):
            table.weight[config.pad_token_id] = 0
    if config.model_type == "m2m_100":
        # As in a trained model, <pad> must not be chosen: transformers gives it no position.
        model.get_output_embeddings().weight[config.pad_token_id] = 0
    return model


def shape(width, heads, inner, **more):
    return {
        "d_model": width,
        "encoder_layers": 3,
        "decoder_layers": 2,
        "encoder_attention_heads": heads,
        "decoder_attention_heads": heads,
        "encoder_ffn_dim": inner,
        "decoder_ffn_dim": inner + 6,
        "max_position_embeddings": 512,
        "scale_embedding": True,
        **more,
    }


def t5_shape(width, heads, head_size, inner, **more):
    return {
        "d_model": width,
        "num_heads": heads,
        "d_kv": head_size,
        "d_ff": inner,
        "num_layers": 3,
        "num_decoder_layers": 2,
        "decoder_start_token_id": 0,
        **more,
    }


GATED = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}


def nllb(folder):
    tokenizer = tokenizer_files.nllb(folder, both(), PIECES, NLLB_TAGS)
    return transformers.M2M100Config(vocab_size=len(tokenizer) + 2, **shape(64, 4, 130))


def m2m100(folder):
    tokenizer = tokenizer_files.m2m100(folder, both(), PIECES)
    size = len(tokenizer.encoder) + len(tokenizer.lang_code_to_id) + tokenizer.num_madeup_words
    return transformers.M2M100Config(vocab_size=size, **shape(42, 3, 77))


def marian(folder, tags=(), separate=False, **more):
    tokenizer = tokenizer_files.marian(folder, text("en"), text("de"), PIECES, tags, separate)
    return transformers.MarianConfig(
        vocab_size=len(tokenizer.encoder),
        pad_token_id=tokenizer.pad_token_id,
        decoder_start_token_id=tokenizer.pad_token_id,
        share_encoder_decoder_embeddings=not separate,
        **shape(50, 5, 99, **{"activation_function": "swish", **more}),
    )


def t5(folder, kind=transformers.T5Config, **sizes):
    return kind(vocab_size=len(tokenizer_files.t5(folder, both(), PIECES)) + 5, **sizes)


def madlad(folder):
    tokenizer = tokenizer_files.madlad(folder, both(), PIECES, ["<2de>", "<2en>", "<2fr>"])
    sizes = t5_shape(40, 2, 32, 96, pad_token_id=1, eos_token_id=2, **GATED)
    return transformers.T5Config(vocab_size=len(tokenizer), **sizes)


def bart(folder):
    tokenizer = tokenizer_files.bart(folder, both(), PIECES)
    sizes = shape(45, 3, 101, scale_embedding=False, normalize_before=False)
    return transformers.BartConfig(vocab_size=len(tokenizer), forced_bos_token_id=0, **sizes)


def mbart(folder, fifty, **more):
    tokenizer = tokenizer_files.mbart(folder, both(), PIECES, fifty)
    # transformers ignores these two keys, but CTranslate2's converter goes by them.
    kind = "MBart50Tokenizer" if fifty else "MBartTokenizer"
    sizes = shape(48, 2, 90, normalize_before=True, tokenizer_class=kind, **more)
    return transformers.MBartConfig(vocab_size=len(tokenizer), **sizes)


@dataclasses.dataclass(frozen=True)
class Variant:
    """How a family is built, and how transformers is told to go from English to German."""

    configure: Callable
    task: str = ""  # text before the source
    tags: tuple = ()  # the tokenizer's source and target languages
    first: str | None = None  # the forced first token
    start: str | None = None  # the decoder's start token, if it is not the configuration's
    languages: bool = True  # whether the program is told the languages
    safetensors: bool = True


TASK = "translate English to German: "
VARIANTS = {
    "nllb": Variant(nllb, tags=("eng_Latn", "deu_Latn"), first="deu_Latn", safetensors=False),
    "m2m100": Variant(m2m100, tags=("en", "de"), first="__de__", safetensors=False),
    "marian": Variant(marian, safetensors=False),
    "marian-tagged": Variant(
        functools.partial(marian, tags=[">>fra<<", ">>deu<<"], activation_function="relu"),
        task=">>deu<< ",
    ),
    "marian-separate": Variant(functools.partial(marian, separate=True)),
    "t5-1.0": Variant(functools.partial(t5, **t5_shape(36, 3, 12, 70)), task=TASK),
    "t5-1.1": Variant(
        functools.partial(
            t5,
            relative_attention_num_buckets=16,
            relative_attention_max_distance=40,
            **t5_shape(64, 4, 16, 83, **GATED),
        ),
        task=TASK,
    ),
    "mt5": Variant(
        functools.partial(t5, kind=transformers.MT5Config, **t5_shape(47, 3, 11, 65, **GATED)),
        languages=False,
    ),
    "madlad": Variant(madlad, task="<2de> "),
    "bart": Variant(bart, first="<s>", languages=False),
    "mbart-25": Variant(
        functools.partial(mbart, fifty=False), tags=("en_XX", "de_DE"), start="de_DE"
    ),
    "mbart-50": Variant(
        functools.partial(mbart, fifty=True, activation_function="relu", decoder_start_token_id=2),
        tags=("en_XX", "de_DE"),
        first="de_DE",
    ),
}


class Checkpoint:
    """A variant on disk, with transformers' model and tokenizer for it."""

    def __init__(self, folder: Path, variant: Variant):
        self.folder, self.variant = folder, variant
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        if variant.tags:
            self.tokenizer.src_lang, self.tokenizer.tgt_lang = variant.tags
        ids = self.tokenizer.convert_tokens_to_ids
        self.first = [ids(variant.first)] if variant.first else []
        self.start = ids(variant.start) if variant.start else None
        self.languages = {"source": "en", "target": "de"} if variant.languages else {}

    def source_ids(self, line):
        return self.tokenizer(self.variant.task + line).input_ids

    def target_ids(self, line):
        """What the decoder would generate for `line`, the end token included."""
        ids = self.tokenizer(text_target=line).input_ids
        return ids[:-1] if self.variant.start else ids  # mBART-25 moves its tag to the start

    def generation_options(self):
        options = {"forced_bos_token_id": self.first[0]} if self.first else {}
        return options | ({"decoder_start_token_id": self.start} if self.start else {})


def write(folder, variant, sharpness=3.0):
    config = variant.configure(folder)
    torch.manual_seed(1)
    with transformers.modeling_utils.no_init_weights():
        model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    model.tie_weights()
    if config.model_type == "marian":
        for stack in (model.model.encoder, model.model.decoder):
            stack.embed_positions._init_weight()
        model.generation_config.bad_words_ids = [[config.pad_token_id]]
        model.generation_config.renormalize_logits = True
    randomise(model, sharpness).save_pretrained(folder, safe_serialization=variant.safetensors)
