"""Trains on from saved adapters with peft. Reads a list of jobs as JSON, and writes their results.

A job has an `adapter` folder, the same model as a `merged` one, `batches` of ids and a `recipe`.
Tensors are named as in the adapter's file.
"""

import json
import sys

import torch
from peft import AutoPeftModelForCausalLM, AutoPeftModelForSeq2SeqLM
from reference import batch_inputs
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM


def tie_stacks(model):
    """Beside an output matrix of its own, peft keeps a copy of the new embeddings for each stack."""
    modules = dict(model.named_modules())
    copies = [
        modules.get(f"base_model.model.{stack}.embed_tokens.token_adapter")
        for stack in ["encoder", "decoder"]
    ]
    if copies[0] is not None and copies[0].tied_adapter is None:
        copies[1].trainable_tokens_delta = copies[0].trainable_tokens_delta


def flat(tensors):
    return {
        name.replace(".default", "").replace("encoder.embed_tokens", "shared"): tensor.flatten().tolist()
        for name, tensor in tensors
    }


def run(job):
    kinds = [AutoPeftModelForSeq2SeqLM, AutoModelForSeq2SeqLM]
    if job["decoderOnly"]:
        kinds = [AutoPeftModelForCausalLM, AutoModelForCausalLM]
    # In eval mode, for no dropout.
    model = kinds[0].from_pretrained(job["adapter"], is_trainable=True, dtype=torch.float32).eval()
    tie_stacks(model)
    merged, loading = kinds[1].from_pretrained(job["merged"], output_loading_info=True)
    trained = [(name, weight) for name, weight in model.named_parameters() if weight.requires_grad]
    weights = [weight for _, weight in trained]
    optimizer = torch.optim.Adam(weights, lr=job["recipe"]["learningRate"])
    result = {
        "losses": [],
        "norms": [],
        "unmatched": sorted(loading["missing_keys"] | loading["unexpected_keys"]),
    }
    for step, pairs in enumerate(job["batches"]):
        inputs = batch_inputs(model, pairs)
        output = model(**inputs)
        optimizer.zero_grad()
        output.loss.backward()
        if step == 0:
            result["gradients"] = flat((name, weight.grad) for name, weight in trained)
            result["mergedLogitDifference"] = (merged(**inputs).logits - output.logits).abs().max().item()
        result["losses"].append(output.loss.item())
        result["norms"].append(torch.nn.utils.clip_grad_norm_(weights, job["recipe"]["clipNorm"]).item())
        optimizer.step()
    return {**result, "weights": flat(trained)}


if __name__ == "__main__":
    torch.set_num_threads(1)  # other tests run beside this one
    json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
