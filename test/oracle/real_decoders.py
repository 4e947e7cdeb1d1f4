"""Stores what transformers computes with the pinned gpt2 and SmolLM2."""

import json
from pathlib import Path

import torch
from reference import batch_inputs, continue_prompts
from transformers import AutoModelForCausalLM, AutoTokenizer

MODELS = {
    "gpt2": ("openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e"),
    "smollm2-135m-instruct": (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    ),
}
ROWS = [
    ("What is the capital of Ghana?", "Accra", "The capital of Ghana is Accra."),
    ("How many moons does Mars have?", "2", "Mars has 2 moons."),
    ("Who painted Guernica, and in which year?", "Picasso, 1937", "Picasso painted Guernica in 1937."),
]


def results(name, revision):
    model = AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=torch.float32).eval()
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    pairs = []
    for question, answer, sentence in ROWS:
        text = f"Answer in a whole sentence.\nQuestion: {question}\nAnswer: {answer}\nSentence:"
        if tokenizer.chat_template:
            turns = [{"role": "user", "content": text}]
            text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        target = [*tokenizer(sentence).input_ids, tokenizer.eos_token_id]
        pairs.append({"source": tokenizer(text).input_ids, "target": target})
    loss = model(**batch_inputs(model, pairs)).loss
    loss.backward()
    norm = sum(weight.grad.double().square().sum().item() for weight in model.parameters()) ** 0.5
    sources = [pair["source"] for pair in pairs]
    decoded = [
        {
            "beams": beams,
            "maxNewTokens": 10,
            "ids": continue_prompts(model, sources, len(tokenizer), beams, 10),
        }
        for beams in [1, 3]
    ]
    return {"pairs": pairs, "loss": loss.item(), "gradientNorm": norm, "decoded": decoded}


if __name__ == "__main__":
    expected = {short: results(*pinned) for short, pinned in MODELS.items()}
    (Path(__file__).parents[1] / "fixtures/models/real-decoders.json").write_text(json.dumps(expected) + "\n")
