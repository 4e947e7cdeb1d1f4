"""Greedy decoding with transformers' generate."""

from functools import partial

from common import at_precision, in_batches, load_model
from reference import continue_prompts, generate


class Contestant:
    def __init__(self, folder, threads, device, precision, tokens, batch, cap, by_length=False, stops=None):
        self.model = load_model(folder, threads, device, precision)
        self.precision = at_precision(device, precision)
        self.tokens, self.batch, self.cap, self.by_length = tokens, batch, cap, by_length
        self.generate = generate if stops is None else partial(continue_prompts, stops=stops)

    def run(self, sources):
        order = list(range(len(sources)))
        if self.by_length:
            order.sort(key=lambda row: len(sources[row]))
        outputs = {}
        for rows in in_batches(order, self.batch):
            with self.precision:
                ids = self.generate(self.model, [sources[row] for row in rows], self.tokens, 1, self.cap)
            outputs.update(zip(rows, ids, strict=True))
        return [outputs[row] for row in range(len(sources))]
