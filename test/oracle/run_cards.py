"""Runs the code of model cards. Reads a list of jobs as JSON, and writes their results.

A job has a card's `code`, the `folder` to run it in, and `calls` of its `verbalize`. Where a call has
`written` ids, they take the place of the model's. A result is the ids that the model got, and the sentence.
"""

import contextlib
import io
import json
import sys

import torch


def run(job):
    card = {}
    with contextlib.chdir(job["folder"]), contextlib.redirect_stdout(io.StringIO()):
        exec(job["code"], card)
    generate = card["model"].generate

    def answer(call):
        result = {}

        def watched(ids, **settings):
            result["ids"] = ids[0].tolist()
            return torch.tensor([call["written"]]) if "written" in call else generate(ids, **settings)

        card["model"].generate = watched
        text = card["verbalize"](**call["asked"])
        return {**result, "text": text}

    return [answer(call) for call in job["calls"]]


if __name__ == "__main__":
    torch.set_num_threads(1)  # other tests run beside this one
    json.dump([run(job) for job in json.loads(sys.stdin.buffer.read())], sys.stdout)
