"""Usage: to_onnx.py FOLDER OUTPUT. Has optimum-onnx export a trained model."""

import json
import sys
from pathlib import Path

from optimum.exporters.onnx import onnx_export_from_model
from safetensors import safe_open
from transformers import AutoModelForSeq2SeqLM

folder, output = map(Path, sys.argv[1:])
config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
with safe_open(folder / "model.safetensors", "pt") as weights:
    names = weights.keys()

# transformers 4 has one setting for both sharing the output matrix and scaling T5's outputs, where 5 has two.
# So the weights decide the first as they load, and the config the second afterwards.
model = AutoModelForSeq2SeqLM.from_pretrained(
    folder, tie_word_embeddings="lm_head.weight" not in names, attn_implementation="eager"
)
scales = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
model.config.tie_word_embeddings = scales and config["model_type"] != "mt5"

# verbalab compares whole sentences afterwards, on the runtime that will serve them.
onnx_export_from_model(model, output, task="text2text-generation-with-past", do_validation=False)
