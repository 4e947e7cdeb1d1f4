"""The ids that transformers gives prompts. Reads a list of jobs as JSON, and writes their results.

A job names a `folder`, and has `chats` for its chat template or `texts` for its tokenizer alone.
"""

import json
import sys

from transformers import AutoTokenizer


def run(job):
    tokenizer = AutoTokenizer.from_pretrained(job["folder"])
    if "texts" in job:
        return tokenizer(job["texts"]).input_ids
    return [
        tokenizer.apply_chat_template(
            chat,
            add_generation_prompt=chat[-1]["role"] == "user",
            enable_thinking=False,
            date_string="26 Jul 2024",
        )["input_ids"]
        for chat in job["chats"]
    ]


if __name__ == "__main__":
    json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
