"""Makes the tiny random checkpoints in test/fixtures/models, and what transformers computes with them.

Name some of t5, flan-t5, bart, mt5, gpt2, llama, qwen2 and qwen3 to make only those.
"""

import itertools
import json
import random
import re
import sys
from pathlib import Path

import torch
import transformers
from reference import batch_inputs, continue_prompts, generate, open_without_dropout
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers.models.t5.modeling_t5 import T5Attention

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "test/fixtures/models"
RECIPE = {"learningRate": 1e-3, "clipNorm": 0.5}
CHAT_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def corpus():
    rows = map(json.loads, (ROOT / "examples/data/sample/train.jsonl").read_text().splitlines())
    return [text.lower() for row in rows for text in row.values() if isinstance(text, str)]


def t5_tokenizer():
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    trainer = trainers.UnigramTrainer(
        vocab_size=300,
        special_tokens=["<pad>", "</s>", "<unk>"],
        unk_token="<unk>",
        initial_alphabet=list("[]():'"),
    )
    tokenizer.train_from_iterator(corpus(), trainer)
    return tokenizer


def byte_pairs(special_tokens):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=special_tokens,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
    )
    tokenizer.train_from_iterator(corpus(), trainer)
    return tokenizer


def bart_tokenizer():
    tokenizer = byte_pairs(["<s>", "<pad>", "</s>", "<unk>"])
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return tokenizer


def t5(tokenizer, layers=2, **settings):
    config = transformers.T5Config(
        vocab_size=tokenizer.get_vocab_size() + 12,
        d_model=16,
        d_kv=6,
        d_ff=32,
        num_heads=3,
        num_layers=layers,
        num_decoder_layers=2,
        relative_attention_num_buckets=8,
        relative_attention_max_distance=12,
        decoder_start_token_id=0,
        **settings,
    )
    return transformers.T5ForConditionalGeneration(config)


def flan_t5(tokenizer):
    model = t5(tokenizer, layers=3, feed_forward_proj="gated-gelu", tie_word_embeddings=False)
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    return model


def mt5(tokenizer):
    config = transformers.MT5Config(
        vocab_size=tokenizer.get_vocab_size() + 12,
        d_model=16,
        d_kv=4,
        d_ff=12,
        num_heads=2,
        num_layers=1,
        relative_attention_num_buckets=8,
        relative_attention_max_distance=12,
        tokenizer_class="T5Tokenizer",  # as on the hub
    )
    model = transformers.MT5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    return model


def bart(tokenizer):
    config = transformers.BartConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=16,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=24,
        max_position_embeddings=128,
        attention_dropout=0.1,
        activation_dropout=0.1,
    )
    return transformers.BartForConditionalGeneration(config)


def gpt2(tokenizer):
    config = transformers.GPT2Config(
        vocab_size=tokenizer.get_vocab_size(),
        n_embd=16,
        n_head=2,
        n_layer=2,
        n_inner=24,
        n_positions=512,
        bos_token_id=0,
        eos_token_id=0,
    )
    return transformers.GPT2LMHeadModel(config)


def llama_like(model_type, **settings):
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"num_key_value_heads": 2, "max_position_embeddings": 2048, "tie_word_embeddings": True}
    config = transformers.AutoConfig.for_model(model_type, **{**sizes, "eos_token_id": 2, **settings})
    return transformers.AutoModelForCausalLM.from_config(config)


def llama(tokenizer):
    # Of its four frequencies one stays, one is blended and two are slowed.
    rope = {"rope_type": "llama3", "rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 32}
    rope |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0}
    return llama_like(
        "llama", vocab_size=tokenizer.get_vocab_size(), head_dim=8, rope_parameters=rope, eos_token_id=[2, 0]
    )


def qwen2(tokenizer):
    rope = {"rope_type": "linear", "rope_theta": 50.0, "factor": 2.0}
    return llama_like("qwen2", vocab_size=tokenizer.get_vocab_size() + 12, rope_parameters=rope)


def qwen3(tokenizer):
    rows = tokenizer.get_vocab_size() + 12
    return llama_like("qwen3", vocab_size=rows, head_dim=6, num_key_value_heads=1, tie_word_embeddings=False)


def randomize(model):
    """No weight keeps a value that would hide a mistake."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.dim() == 1:
                weight.normal_(1 if name.endswith("weight") else 0, 0.05)
            elif model.config.model_type == "bart":
                weight.normal_(0, 1 if "positions" in name else 0.5 if re.search("[qk]_proj", name) else 0.3)
            elif not model.config.is_encoder_decoder:
                weight.normal_(0, 0.3)
            else:
                weight.normal_(0, 0.2)
        model.get_output_embeddings().weight[model.config.eos_token_id] *= 2
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(0, 0.1)


def prompts(draw, count):
    """Most begin alike. One leaves their start early, one ends inside it, and one is a single token."""
    start = draw.choices(range(4, 300), k=11)
    usual = [start + draw.choices(range(4, 300), k=draw.randint(1, 18)) for _ in range(count - 3)]
    return [start[:4] + draw.choices(range(4, 300), k=30), *usual, start[:7], [299]]


def sources_for(model):
    draw = random.Random(0)
    if model.config.model_type == "gpt2":
        return [*prompts(draw, 23), draw.choices(range(4, 300), k=model.config.n_positions - 3)]
    if not model.config.is_encoder_decoder:
        return prompts(draw, 24)
    return [
        [*draw.choices(range(4, 300), k=draw.randint(1, 18)), model.config.eos_token_id] for _ in range(24)
    ]


def ends_at_many_lengths(model):
    """Most random models write one token for ever, which would leave the cache and the beams untested."""
    sources = sources_for(model)
    return all(
        len({len(ids) for ids in generate(model, sources, model.config.vocab_size, beams, 30)}) >= 6
        for beams in [1, 4]
    )


def write_expected(folder, seed):
    model, tokens = open_without_dropout(folder)
    draw = random.Random(seed)
    end = torch.tensor(model.config.eos_token_id).view(-1)[0].item()

    def sequence():
        return [*(draw.randrange(4, tokens) for _ in range(draw.randint(1, 18))), end]

    batches = [[{"source": sequence(), "target": sequence()} for _ in range(5)] for _ in range(3)]
    sources = sources_for(model)
    decoded = [
        {"beams": beams, "maxNewTokens": cap, "ids": generate(model, sources, tokens, beams, cap)}
        for beams, cap in [(1, 30), (1, 5), (2, 20), (4, 30), (4, 5)]
    ]
    if not model.config.is_encoder_decoder:
        batches = [
            [{"source": prompt, "target": sequence()} for prompt in prompts(draw, 6)] for _ in range(3)
        ]
        stops = list(range(10, 400, 9))
        for beams in [1, 3]:
            ids = continue_prompts(model, sources, tokens, beams, 20, stops)
            decoded.append({"beams": beams, "maxNewTokens": 20, "stops": stops, "ids": ids})
    tensors, losses, norms = {}, [], []
    optimizer = torch.optim.Adam(model.train().parameters(), lr=RECIPE["learningRate"])
    for step, pairs in enumerate(batches):
        inputs = batch_inputs(model, pairs)
        output = model(**inputs)
        optimizer.zero_grad()
        output.loss.backward()
        if step == 0:
            labels = inputs["labels"] if model.config.is_encoder_decoder else inputs["labels"].roll(-1, 1)
            tensors["logits"] = output.logits[labels >= 0].detach()
            tensors |= {f"gradient/{name}": weight.grad.clone() for name, weight in model.named_parameters()}
        losses.append(output.loss.item())
        norms.append(torch.nn.utils.clip_grad_norm_(model.parameters(), RECIPE["clipNorm"]).item())
        optimizer.step()
    tensors |= {f"trained/{name}": weight.detach() for name, weight in model.named_parameters()}
    save_file(tensors, FIXTURES / f"{folder.name}.expected.safetensors")
    expected = {"batches": batches, "losses": losses, "norms": norms, "sources": sources, "decoded": decoded}
    expected["parameters"] = [name for name, _ in model.named_parameters()]
    (FIXTURES / f"{folder.name}.expected.json").write_text(json.dumps({"recipe": RECIPE, **expected}) + "\n")


def write_buckets():
    distances = torch.arange(-200, 201)
    buckets = {
        stack: T5Attention._relative_position_bucket(distances, stack == "encoder").tolist()
        for stack in ["encoder", "decoder"]
    }
    (FIXTURES / "t5-buckets.json").write_text(json.dumps(buckets) + "\n")


def save(model, tokenizer, folder):
    kind = model.config.model_type
    if kind == "qwen2":
        model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="15KB")
    else:
        model.save_pretrained(folder)
    (folder / "generation_config.json").unlink()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    if not model.config.is_encoder_decoder:
        chat = {"eos_token": CHAT_TOKENS[2], "chat_template": CHAT_TEMPLATE}
        plain = {"bos_token": CHAT_TOKENS[0], "eos_token": CHAT_TOKENS[0]}
        settings = {"tokenizer_class": "PreTrainedTokenizerFast", **(plain if kind == "gpt2" else chat)}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings, indent=2) + "\n")


def main():
    torch.set_num_threads(1)
    unigram = t5_tokenizer()
    kinds = [
        ("t5", t5, unigram),
        ("flan-t5", flan_t5, unigram),
        ("bart", bart, bart_tokenizer()),
        ("mt5", mt5, unigram),
        *((make.__name__, make, byte_pairs(CHAT_TOKENS)) for make in [gpt2, llama, qwen2, qwen3]),
    ]
    for name, make, tokenizer in kinds:
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        for seed in itertools.count():
            torch.manual_seed(seed)
            model = make(tokenizer)
            randomize(model)
            if ends_at_many_lengths(model):
                break
        folder = FIXTURES / f"tiny-{name}"
        save(model, tokenizer, folder)
        write_expected(folder, seed)
    write_buckets()


if __name__ == "__main__":
    main()
