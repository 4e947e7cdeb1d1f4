import sys
from pathlib import Path

import torch
import transformers

sys.path.append(str(Path(__file__).parents[2] / "test/oracle"))

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def prepare(threads, precision):
    torch.set_num_threads(threads)
    torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")


def load_model(folder, threads, device, precision):
    prepare(threads, precision)
    has_encoder = transformers.AutoConfig.from_pretrained(folder).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if has_encoder else transformers.AutoModelForCausalLM
    return kind.from_pretrained(folder, dtype=torch.float32).to(device)


def at_precision(device, precision):
    return torch.autocast(device, torch.bfloat16, enabled=precision == "bf16")


def in_batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]
