"""BERTScore with the bert-score package, at its default batch size."""

from bert_score import BERTScorer
from common import at_precision, prepare


class Contestant:
    def __init__(self, model, layer, threads, device, precision, **_):
        prepare(threads, precision)
        self.scorer = BERTScorer(model_type=model, num_layers=layer, device=device)
        self.precision = at_precision(device, precision)

    def run(self, examples):
        hypotheses = [example["hypothesis"] for example in examples]
        references = [example["references"][0] for example in examples]
        with self.precision:
            return [[value] for value in self.scorer.score(hypotheses, references)[2].tolist()]
