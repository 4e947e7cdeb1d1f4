"""Fine-tuning as a transformers script does it: padded batches, clipping and fused Adam."""

import torch
from common import at_precision, load_model
from reference import batch_inputs


class Contestant:
    def __init__(
        self,
        folder,
        threads,
        device,
        precision,
        rate,
        tokens=0,
        clip=5,
        lora=None,
        compiled=False,
        graphs=False,
    ):
        self.model = load_model(folder, threads, device, precision).train()
        if tokens > self.model.config.vocab_size:
            self.model.resize_token_embeddings(tokens, mean_resizing=False)
        if lora:
            from peft import LoraConfig, get_peft_model  # only this race needs it

            config = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear", **lora)
            self.model = get_peft_model(self.model, config)
        self.trained, self.clip = [weight for weight in self.model.parameters() if weight.requires_grad], clip
        mode = "reduce-overhead" if graphs else None
        self.forward = torch.compile(self.model, dynamic=True, mode=mode) if compiled else self.model
        self.optimizer = torch.optim.Adam(self.trained, lr=rate, fused=True)
        self.device, self.precision, self.graphs = device, at_precision(device, precision), graphs

    def inputs(self, pairs):
        # Each shape is a CUDA graph of its own, so there must be few.
        tensors = batch_inputs(self.model, pairs, multiple=8 if self.graphs else 1)
        if self.device == "cpu":
            return tensors
        return {name: ids.pin_memory().to(self.device, non_blocking=True) for name, ids in tensors.items()}

    def step(self, pairs):
        if self.graphs:
            torch.compiler.cudagraph_mark_step_begin()
        with self.precision:
            loss = self.forward(**self.inputs(pairs), use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.trained, self.clip, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach().clone()

    def run(self, batches):
        """The losses are read at the end, so that no step waits for the card."""
        return torch.stack([self.step(pairs) for pairs in batches]).tolist()
