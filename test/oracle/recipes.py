"""Trains the tiny checkpoints with the parts of transformers' Trainer, and writes recipes.json."""

import json
from pathlib import Path

import torch
from reference import batch_inputs, open_without_dropout
from transformers import Trainer, get_scheduler
from transformers.trainer_pt_utils import LabelSmoother

FIXTURES = Path(__file__).parents[1] / "fixtures/models"
# An epoch is one batch, so the order of the examples does not matter.
SHARED = {"epochs": 4, "batchSize": 5, "learningRate": 1e-3, "clipNorm": 0.5, "weightDecay": 3, "dropout": 0}
RECIPES = {
    "tiny-mt5": {**SHARED, "schedule": "linear", "labelSmoothing": 0.1},
    "tiny-bart": {**SHARED, "schedule": "cosine", "labelSmoothing": 0.3},
}
SAMPLES = 6


def sample(tensor):
    """Evenly spaced values, from the first to the last."""
    values = tensor.detach().flatten()
    return [round(values[at * (len(values) - 1) // (SAMPLES - 1)].item(), 7) for at in range(SAMPLES)]


def train(name, recipe):
    model, _ = open_without_dropout(FIXTURES / name)
    inputs = batch_inputs(model, json.loads((FIXTURES / f"{name}.expected.json").read_text())["batches"][0])
    weights = dict(model.train().named_parameters())
    decaying = Trainer.get_decay_parameter_names(None, model)
    groups = [
        {"params": [weights[key] for key in weights if (key in decaying) == decays], "weight_decay": rate}
        for decays, rate in [(True, recipe["weightDecay"]), (False, 0)]
    ]
    optimizer = torch.optim.AdamW(groups, lr=recipe["learningRate"])
    scheduler = get_scheduler(recipe["schedule"], optimizer, 0, recipe["epochs"])
    result = {"recipe": recipe, "losses": [], "norms": []}
    for step in range(recipe["epochs"]):
        loss = LabelSmoother(recipe["labelSmoothing"])(model(**inputs), inputs["labels"])
        optimizer.zero_grad()
        loss.backward()
        if step == 0:
            result["gradients"] = {key: sample(weight.grad) for key, weight in weights.items()}
        result["losses"].append(loss.item())
        result["norms"].append(torch.nn.utils.clip_grad_norm_(model.parameters(), recipe["clipNorm"]).item())
        optimizer.step()
        scheduler.step()
    result["weights"] = {key: sample(weight) for key, weight in weights.items()}
    return {**result, "plainLoss": model.eval()(**inputs).loss.item()}


def rates(schedule, warmup, steps):
    name = "constant_with_warmup" if schedule == "constant" else schedule
    scheduler = get_scheduler(name, torch.optim.SGD([torch.zeros(1)], lr=1), warmup, steps)
    return {
        "schedule": schedule,
        "warmupSteps": warmup,
        "rates": list(map(scheduler.lr_lambdas[0], range(steps))),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    expected = {
        "trained": {name: train(name, recipe) for name, recipe in RECIPES.items()},
        "schedules": [
            rates(kind, warmup, 9) for kind in ["constant", "linear", "cosine"] for warmup in [0, 3, 12]
        ],
    }
    (FIXTURES / "recipes.json").write_text(json.dumps(expected) + "\n")
