"""Entailment with transformers' text-classification pipeline."""

from common import at_precision, prepare
from transformers import pipeline

VERDICTS = ["entailment", "neutral", "contradiction"]


class Contestant:
    def __init__(self, model, revision, threads, device, precision, **_):
        prepare(threads, precision)
        self.classify = pipeline("text-classification", model, revision=revision, top_k=None, device=device)
        self.precision = at_precision(device, precision)
        # On a CPU, padding makes batches twice as slow as the default of 1.
        self.batch = 32 if device == "cuda" else 1

    def run(self, examples):
        pairs = [
            {"text": example["references"][0], "text_pair": example["hypothesis"]} for example in examples
        ]
        with self.precision:
            found = self.classify(pairs, truncation=True, batch_size=self.batch)
        scores = [{one["label"]: one["score"] for one in row} for row in found]
        return [[row[name] for name in VERDICTS] for row in scores]
