"""A toy task: English to German or French, word for word.

Some words have several translations, so a trained model has real choices for a search to make.
"""

import random
import string

# English: German choices, French choices. Earlier choices are likelier.
ARTICLES = {"the": ("der die das", "le la"), "a": ("ein eine", "un une"), "my": ("mein", "mon")}
ADJECTIVES = {
    "big": ("große riesige", "grand gros"),
    "small": ("kleine", "petit"),
    "red": ("rote", "rouge"),
    "old": ("alte", "vieux âgé"),
    "green": ("grüne", "vert"),
}
NOUNS = {
    "cat": ("Katze Kater", "chat"),
    "dog": ("Hund", "chien"),
    "bird": ("Vogel", "oiseau"),
    "house": ("Haus", "maison"),
    "child": ("Kind", "enfant"),
    "car": ("Auto Wagen", "voiture"),
    "tree": ("Baum", "arbre"),
    "book": ("Buch", "livre"),
}
VERBS = {
    "sees": ("sieht", "voit"),
    "likes": ("mag liebt", "aime"),
    "finds": ("findet", "trouve"),
    "hears": ("hört", "entend"),
}
LINKS = {"and": ("und", "et"), "but": ("aber doch", "mais")}
ADVERBS = {"today": ("heute", "maintenant"), "often": ("oft häufig", "souvent")}
WORDS = ARTICLES | ADJECTIVES | NOUNS | VERBS | LINKS | ADVERBS
ALPHABET = " ".join(string.ascii_letters + string.digits + ".,:!?'-äöüßéâ")

SENTENCES = [
    "the cat.",
    "a big dog!",
    "the cat sees a dog.",
    "my child likes the red car.",
    "a bird hears the old tree often.",
    "the small dog finds my book today.",
    "my green house?",
    "a child sees a child.",
    "the dog likes the cat and a bird.",
    "the old cat hears a small bird but my dog sees the house.",
    "a red book and a green book.",
    "my big car finds the tree and the child likes a cat often!",
]


def english(generator):
    def pick(words, chance=1.0):
        return [generator.choice(list(words))] if generator.random() < chance else []

    def thing():
        return pick(ARTICLES) + pick(ADJECTIVES, 0.45) + pick(NOUNS)

    def clause():
        return thing() + (pick(VERBS) + thing() + pick(ADVERBS, 0.3)) * (generator.random() < 0.7)

    words = clause() + (pick(LINKS) + clause()) * (generator.random() < 0.3)
    return " ".join(words) + generator.choice("....!?")


def translation(sentence, language, generator):
    words = []
    for word in sentence[:-1].split():
        choices = WORDS[word][["de", "fr"].index(language)].split()
        words += generator.choices(choices, [5, 3, 2][: len(choices)])
    return " ".join(words) + sentence[-1]


def corpus(count, seed=0):
    """Parallel sentences by language."""
    generator = random.Random(seed)
    text = {"en": [english(generator) for _ in range(count)]}
    for language in ("de", "fr"):
        text[language] = [translation(line, language, generator) for line in text["en"]]
    return text
