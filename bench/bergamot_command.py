"""Bergamot with Firefox's settings. As a command, it translates a file on one worker:

    bergamot_command.py MODULE_FOLDER MODEL_FOLDER text|html FILE

That command's start is timed, so this imports nothing that a new Python does not have already.
"""

import posix
import sys

SETTINGS = """
beam-size: 1
normalize: 1.0
word-penalty: 0
max-length-break: 128
max-length-factor: 2.0
mini-batch-words: 1024
workspace: 128
skip-cost: true
gemm-precision: int8shiftAlphaAll
ssplit-mode: sentence
quiet: true
quiet-translation: true
"""


def configuration(folder: str, html: bool) -> str:
    """Firefox always asks for the alignment, but only HTML needs it, so plain text is spared it."""
    paths = {name.split(".")[0]: f"{folder}/{name}" for name in posix.listdir(folder)}
    model, vocabulary, shortlist = (paths[k].replace("'", "''") for k in ("model", "vocab", "lex"))
    files = f"models: ['{model}']\nvocabs: ['{vocabulary}', '{vocabulary}']\n"
    files += f"shortlist: ['{shortlist}', false]"
    return files + SETTINGS + ("alignment: soft\n" if html else "")


class Translator:
    def __init__(self, module_folder: str, folder: str, workers: int, html: bool = False) -> None:
        sys.path.insert(0, module_folder)
        import _bergamot

        self.module = _bergamot
        self.service = _bergamot.Service(_bergamot.ServiceConfig(numWorkers=workers, cacheSize=0))
        self.model = self.service.modelFromConfig(configuration(folder, html))
        self.options = _bergamot.ResponseOptions(qualityScores=False, HTML=html)

    def translate(self, texts: list[str]) -> list[str]:
        found = self.service.translate(self.model, self.module.VectorString(texts), self.options)
        return [response.target.text for response in found]


def main() -> None:
    module_folder, folder, kind, path = sys.argv[1:]
    translator = Translator(module_folder, folder, 1, kind == "html")
    with open(path, encoding="utf-8") as file:
        lines = [line.rstrip("\n") for line in file]
    sys.stdout.buffer.write("".join(text + "\n" for text in translator.translate(lines)).encode())
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
