"""What CTranslate2 computes at f32, in the shape of the program's JSON."""

import json

import ctranslate2

TOKENIZER_FILES = ["*.model", "*.spm", "*vocab.json", "merges.txt", "tokenizer*.json"]


class Converted:
    """A transformers checkpoint after CTranslate2's converter, with its tokenizer's files."""

    def __init__(self, source, folder, quantization="float32"):
        files = [path.name for pattern in TOKENIZER_FILES for path in source.glob(pattern)]
        converter = ctranslate2.converters.TransformersConverter(str(source), copy_files=files)
        converter.convert(str(folder), quantization=quantization, force=True)
        self.folder = folder
        self.translator = ctranslate2.Translator(
            str(folder), compute_type="float32", intra_threads=1
        )
        self.pieces = json.loads((folder / "shared_vocabulary.json").read_text(encoding="utf-8"))
        self.ids = {piece: index for index, piece in reversed(list(enumerate(self.pieces)))}

    def spelled(self, sequences):
        return [[self.pieces[token] for token in tokens] for tokens in sequences]

    def generate(self, sources, prefixes=None, **options):
        """For each source, its hypotheses from best to worst: tokens and score."""
        results = self.translator.translate_batch(
            self.spelled(sources),
            self.spelled(prefixes) if prefixes and any(prefixes) else None,
            return_scores=True,
            return_end_token=True,
            max_batch_size=1,
            **options,
        )
        return [
            [
                {"tokens": [self.ids[piece] for piece in pieces], "score": score}
                for pieces, score in zip(result.hypotheses, result.scores, strict=True)
            ]
            for result in results
        ]

    def token_scores(self, sources, targets):
        """Each target ends in the end token, which CTranslate2 adds by itself."""
        targets = [tokens[:-1] for tokens in targets]
        results = self.translator.score_batch(self.spelled(sources), self.spelled(targets))
        return [result.log_probs for result in results]
