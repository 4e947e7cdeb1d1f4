"""What verbalab does with a checkpoint, restated with transformers."""

import torch
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    GenerationConfig,
    PreTrainedTokenizerFast,
)

# In the order of their ids, each with the words that its embedding starts from.
MARKERS = {"[answer]": "answer", "[answers]": "answers", "[sep_answer]": "answer:", "[entity]": "entity"}
DROPOUT_RATES = ["dropout_rate", "dropout", "attention_dropout", "activation_dropout"]
DROPOUT_RATES += ["embd_pdrop", "attn_pdrop", "resid_pdrop"]


def add_markers(model, tokenizer):
    """Returns the number of tokens, markers included."""
    first = len(tokenizer)
    if first + len(MARKERS) > model.config.vocab_size:
        model.resize_token_embeddings(first + len(MARKERS), mean_resizing=False)
    matrices = [model.get_input_embeddings().weight, model.get_output_embeddings().weight]
    if hasattr(model, "final_logits_bias"):
        matrices.append(model.final_logits_bias[0])
    with torch.no_grad():
        for offset, words in enumerate(MARKERS.values()):
            ids = tokenizer(f" {words}", add_special_tokens=False).input_ids
            for matrix in matrices:
                matrix[first + offset] = matrix[ids].mean(0)
    return first + len(MARKERS)


def open_without_dropout(folder):
    """Returns the model, with its markers if it has an encoder, and the number of tokens."""
    config = AutoConfig.from_pretrained(folder)
    config.update({rate: 0.0 for rate in DROPOUT_RATES if hasattr(config, rate)})
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    if not config.is_encoder_decoder:
        return AutoModelForCausalLM.from_pretrained(folder, config=config, dtype=torch.float32), len(
            tokenizer
        )
    model = AutoModelForSeq2SeqLM.from_pretrained(folder, config=config)
    return model, add_markers(model, tokenizer)


def padded(sequences, value, multiple=1):
    width = -(-max(map(len, sequences)) // multiple) * multiple
    return torch.tensor([list(ids) + [value] * (width - len(ids)) for ids in sequences])


def source_inputs(model, sources, multiple=1):
    return {
        "input_ids": padded(sources, model.config.pad_token_id, multiple),
        "attention_mask": padded([[1] * len(ids) for ids in sources], 0, multiple),
    }


def batch_inputs(model, pairs, multiple=1):
    if not model.config.is_encoder_decoder:
        texts = [pair["source"] + pair["target"] for pair in pairs]
        labels = [[-100] * len(pair["source"]) + pair["target"] for pair in pairs]
        # No token sees the padding after it.
        return {"input_ids": padded(texts, 0, multiple), "labels": padded(labels, -100, multiple)}
    labels = padded([pair["target"] for pair in pairs], -100, multiple)
    return {**source_inputs(model, [pair["source"] for pair in pairs], multiple), "labels": labels}


def continue_prompts(model, prompts, tokens, beams, max_new_tokens, stops=()):
    """The ids after each prompt, up to and including the one that ends them, or the model's last position."""
    config = model.config
    ends = [*torch.tensor(config.eos_token_id).view(-1).tolist(), *stops]
    caps = [min(max_new_tokens, config.max_position_embeddings - len(prompt)) for prompt in prompts]
    outputs = {}
    for cap in set(caps):
        rows = [row for row, own in enumerate(caps) if own == cap]
        model.generation_config = GenerationConfig(
            eos_token_id=ends,
            pad_token_id=ends[0],
            suppress_tokens=list(range(tokens, config.vocab_size)) or None,
            num_beams=beams,
            max_new_tokens=cap,
        )
        ids = padded([prompts[row][::-1] for row in rows], ends[0]).flip(1)
        mask = padded([[1] * len(prompts[row]) for row in rows], 0).flip(1)
        written = model.eval().generate(input_ids=ids.to(model.device), attention_mask=mask.to(model.device))
        for row, new in zip(rows, written[:, ids.shape[1] :].tolist(), strict=True):
            outputs[row] = new[: next((at + 1 for at, token in enumerate(new) if token in ends), cap)]
    return [outputs[row] for row in range(len(prompts))]


def generate(model, sources, tokens, beams, max_new_tokens):
    """The ids after the start token, up to and including the end token."""
    config = model.config
    if not config.is_encoder_decoder:
        return continue_prompts(model, sources, tokens, beams, max_new_tokens)
    is_bart = config.model_type == "bart"
    model.generation_config = GenerationConfig(
        decoder_start_token_id=config.decoder_start_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
        forced_bos_token_id=config.bos_token_id if is_bart else None,
        forced_eos_token_id=config.eos_token_id if is_bart else None,
        suppress_tokens=list(range(tokens, config.vocab_size)) or None,
        num_beams=beams,
        max_new_tokens=max_new_tokens,
    )
    inputs = {name: ids.to(model.device) for name, ids in source_inputs(model, sources).items()}
    outputs = [row[1:] for row in model.eval().generate(**inputs).tolist()]
    end = config.eos_token_id
    return [ids[: ids.index(end) + 1] if end in ids else ids for ids in outputs]
