"""Marian's transformer, with an SSRU or self-attention in its decoder, stated in NumPy at f64.

Weights go by Marian's names, and a matrix is [inputs, outputs]. The searches follow transformers'
rules, and give hypotheses in the shape of the program's JSON.
"""

import numpy as np

END, UNKNOWN = 0, 1
ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "swish": lambda x: x * sigmoid(x),
    "gelu": lambda x: x * sigmoid(1.702 * x),
}


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


def log_softmax(x):
    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def positions(count, width):
    half = width // 2
    angles = np.arange(count)[:, None] * 10000.0 ** (-np.arange(half) / (half - 1))
    return np.concatenate([np.sin(angles), np.cos(angles)], 1)


class Model:
    def __init__(self, settings, weights):
        self.settings, self.width = settings, settings["dim-emb"]
        self.weights = {name: np.asarray(value, np.float64) for name, value in weights.items()}

    def table(self, side):
        return self.weights["Wemb" if "Wemb" in self.weights else f"{side}_Wemb"]

    def affine(self, x, prefix, suffix):
        return x @ self.weights[f"{prefix}_W{suffix}"] + self.weights[f"{prefix}_b{suffix}"]

    def norm(self, x, prefix):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return self.weights[f"{prefix}_ln_scale"] * x + self.weights[f"{prefix}_ln_bias"]

    def heads(self, x, prefix, suffix):
        x = self.affine(x, prefix, suffix)
        return x.reshape(len(x), self.settings["transformer-heads"], -1).transpose(1, 0, 2)

    def keys_and_values(self, x, prefix):
        return self.heads(x, prefix, "k"), self.heads(x, prefix, "v")

    def attend(self, x, prefix, keys, values):
        """The block's output, and each head's weights."""
        scores = self.heads(x, prefix, "q") @ keys.transpose(0, 2, 1) / np.sqrt(keys.shape[-1])
        weights = np.exp(log_softmax(scores))
        mixed = (weights @ values).transpose(1, 0, 2).reshape(x.shape)
        return self.norm(x + self.affine(mixed, prefix, "o"), f"{prefix}_Wo"), weights

    def feed_forward(self, x, prefix):
        activation = ACTIVATIONS[self.settings["transformer-ffn-activation"]]
        hidden = activation(self.affine(x, prefix, "1"))
        return self.norm(x + self.affine(hidden, prefix, "2"), f"{prefix}_ffn")

    def encode(self, source):
        """Each decoder layer's keys and values for the source."""
        x = np.sqrt(self.width) * self.table("encoder")[source] + positions(len(source), self.width)
        for i in range(1, self.settings["enc-depth"] + 1):
            prefix = f"encoder_l{i}_self"
            x, _ = self.attend(x, prefix, *self.keys_and_values(x, prefix))
            x = self.feed_forward(x, f"encoder_l{i}_ffn")
        layers = range(1, self.settings["dec-depth"] + 1)
        return [self.keys_and_values(x, f"decoder_l{i}_context") for i in layers]

    def look_back(self, x, layer, past):
        """The decoder's first block. What it keeps is the SSRU's cell, or the inputs so far."""
        if self.settings["transformer-decoder-autoreg"] == "self-attention":
            past = x if past is None else np.concatenate([past, x])
            prefix = f"{layer}_self"
            return self.attend(x, prefix, *self.keys_and_values(past, prefix))[0], past
        forget = sigmoid(self.affine(x, f"{layer}_rnn", "f"))
        cell = forget * (0 if past is None else past)
        cell = cell + (1 - forget) * (x @ self.weights[f"{layer}_rnn_W"])
        return self.norm(x + np.maximum(cell, 0), f"{layer}_rnn_ffn"), cell

    def step(self, memory, tokens, state):
        """The logits after `tokens`, the next state, and the alignment head's weights."""
        x = positions(len(tokens) + 1, self.width)[-1:]
        if tokens:
            x = x + np.sqrt(self.width) * self.table("decoder")[tokens[-1]]
        kept = []
        for i, (keys, values) in enumerate(memory, 1):
            x, past = self.look_back(x, f"decoder_l{i}", state[i - 1] if state else None)
            kept.append(past)
            x, weights = self.attend(x, f"decoder_l{i}_context", keys, values)
            x = self.feed_forward(x, f"decoder_l{i}_ffn")
        output = self.weights.get("decoder_ff_logit_out_Wt", self.table("decoder"))
        logits = x @ output.T + self.weights.get("decoder_ff_logit_out_b", 0)
        return logits[0], kept, weights[0, 0]


class Sentence:
    """One source. `allowed` is its shortlist, outside which the softmax has nothing."""

    def __init__(self, model, source, allowed=None):
        self.model, self.memory = model, model.encode(source)
        self.allowed, self.steps = allowed, {}

    def step(self, tokens):
        tokens = tuple(tokens)
        if tokens not in self.steps:
            state = self.step(tokens[:-1])[1] if tokens else None
            self.steps[tokens] = self.model.step(self.memory, tokens, state)
        return self.steps[tokens]

    def logits(self, tokens):
        logits = self.step(tokens)[0]
        if self.allowed is None:
            return logits.copy()
        return np.where(np.isin(np.arange(len(logits)), self.allowed), logits, -np.inf)

    def token_scores(self, tokens):
        return [log_softmax(self.logits(tokens[:i]))[token] for i, token in enumerate(tokens)]

    def attended(self, tokens):
        return [int(self.step(tokens[:i])[2].argmax()) for i in range(len(tokens))]


def steer(scores, tokens, min_length=0, repetition_penalty=1, no_repeat_ngram=0, suppress=()):
    for token in set(tokens):
        scores[token] *= repetition_penalty if scores[token] < 0 else 1 / repetition_penalty
    size = no_repeat_ngram
    for start in range(len(tokens) - size + 1 if size else 0):
        if tokens[start : start + size - 1] == tokens[len(tokens) - size + 1 :]:
            scores[tokens[start + size - 1]] = -np.inf
    scores[[UNKNOWN, *suppress, *[END] * (len(tokens) < min_length)]] = -np.inf
    return scores


def greedy(sentence, max_length, prefix=(), **steering):
    """A prefix's tokens score 0, and are no part of the mean."""
    tokens = list(prefix)
    while len(tokens) < max_length and END not in tokens:
        tokens.append(int(steer(sentence.logits(tokens), tokens, **steering).argmax()))
    chosen = sentence.token_scores(tokens)[len(prefix) :]
    scores = [0.0] * len(prefix) + chosen
    return [{"tokens": tokens, "token_scores": scores, "score": float(np.mean(chosen))}]


def beam_search(sentence, beam, max_length, prefix=(), length_penalty=1, **steering):
    def normalised(scores):
        return sum(scores) / (len(scores) - len(prefix)) ** length_penalty

    live, finished = [(list(prefix), [0.0] * len(prefix))], []
    while live:
        candidates = []
        for tokens, scores in live:
            row = steer(log_softmax(sentence.logits(tokens)), tokens, **steering)
            best = np.argsort(-row, kind="stable")[: 2 * beam]
            candidates += [([*tokens, int(token)], [*scores, row[token]]) for token in best]
        candidates.sort(key=lambda candidate: -sum(candidate[1]))
        live = []
        for rank, (tokens, scores) in enumerate(candidates[: 2 * beam]):
            if tokens[-1] != END and len(tokens) < max_length:
                live += [(tokens, scores)] * (len(live) < beam)
            elif rank < beam:
                score = normalised(scores)
                finished.append({"tokens": tokens, "token_scores": scores, "score": score})
        finished = sorted(finished, key=lambda hypothesis: -hypothesis["score"])[:beam]
        if live and len(finished) == beam and normalised(live[0][1]) <= finished[-1]["score"]:
            break
    return finished


def search(sentence, beam, max_length, **options):
    if beam == 1:
        return greedy(sentence, max_length, **options)
    return beam_search(sentence, beam, max_length, **options)
