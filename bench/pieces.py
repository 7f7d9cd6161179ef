"""Text to pieces and back with SentencePiece, the lightest way to feed CTranslate2."""

import sentencepiece

NAMES = {"de": "German", "fr": "French", "ro": "Romanian"}
NLLB_TAGS = {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn", "ro": "ron_Latn"}
END = "</s>"


class Pieces:
    def __init__(self, folder: str, family: str) -> None:
        self.family = family
        files = {"marian": ["source.spm", "target.spm"], "t5": ["spiece.model"]}
        loaded = [
            sentencepiece.SentencePieceProcessor(model_file=f"{folder}/{name}")
            for name in files.get(family, ["sentencepiece.bpe.model"])
        ]
        self.source_model, self.target_model = loaded[0], loaded[-1]

    def tag(self, language: str) -> list[str]:
        return {"nllb": [NLLB_TAGS[language]], "m2m100": [f"__{language}__"]}.get(self.family, [])

    def source(self, text: str, target: str) -> list[str]:
        task = f"translate English to {NAMES[target]}: " if self.family == "t5" else ""
        return [*self.tag("en"), *self.source_model.encode(task + text, out_type=str), END]

    def target(self, text: str, target: str) -> list[str]:
        return [*self.tag(target), *self.target_model.encode(text, out_type=str)]

    def text(self, pieces: list[str], target: str) -> str:
        special = [*self.tag(target), END, "<unk>", "<pad>"]
        return str(self.target_model.decode([piece for piece in pieces if piece not in special]))
