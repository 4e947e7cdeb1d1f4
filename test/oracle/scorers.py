"""What bert-score and transformers' text-classification pipeline compute, for bertScore and entailment.

Without arguments it makes the tiny random checkpoints in test/fixtures/scorers and their results.
With `real` it stores the results of the hub's checkpoints. The rows are model-written.
"""

import json
import sys
from pathlib import Path

import bert_score
import torch
import transformers
from language_models import word_pieces
from tiny_models import bart_tokenizer, t5_tokenizer

FIXTURES = Path(__file__).parents[1] / "fixtures/scorers"
ACCRA = "The capital of Ghana is Accra."
ROWS = [
    (ACCRA, [ACCRA]),
    ("Accra is Ghana's capital.", [ACCRA]),
    ("The capital of Ghana is not Accra.", [ACCRA]),
    ("The capital of Ghana is Lagos.", [ACCRA]),
    ("Accra is a large port.", [ACCRA]),
    ("the author is mary shelley", ["mary shelley wrote it.", "it is by shelley.", "no one knows."]),
    ("there are 12 of them.", ["there are 21.", "12 rivers flow into it.", "it is the moon."]),
    ("yes", ["no", "yes, she did."]),
    ("  José's (1984)  CAFÉ,\t東京 🙂\n", ["josé's café opened in 東京 in 1984 ."]),
    ("\x1fit's the ﬁrst\u00a0one\x85", [" It is the first one. "]),
    ("the moon </s> is <s>far</s>", ["the moon is far [SEP] away [CLS]"]),
    ("<pad> the <unk> is <mask> [PAD] [MASK] far</s>", ["the moon is far."]),
    ("</s>", ["[SEP]", "the moon."]),
]
LONG = "the moon is far from the sun, " * 12
# Past the positions of the tiny models, on each side and on both.
LONG_ROWS = [(LONG, [ACCRA]), (ACCRA, [LONG]), (LONG, [f"no, {LONG}"]), (f"no, {LONG}", [LONG])]
POSITIONS = 65
VERDICTS = ["entailment", "neutral", "contradiction"]


def bert_scores(rows, model, layer):
    hypotheses, references = zip(*rows, strict=True)
    scores = bert_score.score(list(hypotheses), list(references), model_type=model, num_layers=layer)
    return [round(value, 7) for value in scores[2].tolist()]


def probabilities(rows, model):
    """For each row and each of its references. Text that spells a special token stays text."""
    classify = transformers.pipeline("text-classification", model, top_k=None, device="cpu")

    def of_pair(premise, hypothesis):
        pair = {"text": premise, "text_pair": hypothesis}
        found = classify([pair], truncation=True, split_special_tokens=True)[0]
        return [round(next(one["score"] for one in found if one["label"] == name), 7) for name in VERDICTS]

    return [[of_pair(reference, hypothesis) for reference in references] for hypothesis, references in rows]


def save(name, model, tokenizer, spread=0.3):
    for key, weight in model.named_parameters():
        is_gain = weight.dim() == 1 and key.endswith("weight")
        weight.normal_(float(is_gain), spread if weight.dim() == 2 else 0.05)
    model.save_pretrained(FIXTURES / name)
    tokenizer.save_pretrained(FIXTURES / name)
    tokenizer.backend_tokenizer.save(str(FIXTURES / name / "tokenizer.json"), pretty=False)
    return str(FIXTURES / name)


def vocabulary(tokenizer):
    return json.loads(tokenizer.to_str())["model"]


def tiny():
    torch.manual_seed(0)
    limit = {"model_max_length": POSITIONS}
    pairs = vocabulary(bart_tokenizer())
    bytewise = transformers.RobertaTokenizer(
        pairs["vocab"], [tuple(pair) for pair in pairs["merges"]], **limit
    )
    words = vocabulary(word_pieces())["vocab"]
    specials = [(token, 0.0) for token in ["<s>", "<pad>", "</s>", "<unk>"]]
    pieces = [*specials, *map(tuple, vocabulary(t5_tokenizer())["vocab"][3:]), ("<mask>", 0.0)]
    size = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 12, "num_hidden_layers": 2}
    offset = {**size, "max_position_embeddings": POSITIONS + 2, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
    # As deep as the default layer needs, and one more.
    roberta = transformers.RobertaConfig(vocab_size=len(bytewise), **{**offset, "num_hidden_layers": 18})
    xlm = transformers.XLMRobertaConfig(vocab_size=len(pieces), **offset)
    bert = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=80, **size)
    distilbert = transformers.DistilBertConfig(
        vocab_size=len(words), dim=8, n_heads=2, n_layers=2, hidden_dim=12, max_position_embeddings=POSITIONS
    )
    encoders = {
        "tiny-roberta": (transformers.RobertaForMaskedLM(roberta), bytewise, 0.15),
        "tiny-xlm-roberta": (
            transformers.XLMRobertaModel(xlm),
            transformers.XLMRobertaTokenizer(pieces, **limit),
        ),
        "tiny-bert": (transformers.BertModel(bert), transformers.BertTokenizer(words, False, **limit)),
        "tiny-distilbert": (
            transformers.DistilBertForMaskedLM(distilbert),
            transformers.BertTokenizer(words, **limit),
        ),
    }
    folders = {name: save(name, *parts) for name, parts in encoders.items()}
    layers = [("tiny-roberta", 17), ("tiny-roberta", 1), ("tiny-xlm-roberta", 2), ("tiny-bert", 0)]
    layers += [("tiny-bert", 2), ("tiny-distilbert", 2)]
    rows = ROWS + LONG_ROWS
    scores = [
        {"model": name, "layer": layer, "scores": bert_scores(rows, folders[name], layer)}
        for name, layer in layers
    ]
    return rows, scores, probabilities(rows, tiny_classifier(bytewise, rows))


def tiny_classifier(tokenizer, rows):
    stacks = {"layers": 2, "attention_heads": 2, "ffn_dim": 24}
    config = transformers.BartConfig(
        vocab_size=len(tokenizer),
        d_model=16,
        max_position_embeddings=POSITIONS,
        id2label=dict(enumerate(reversed(VERDICTS))),
        label2id={name: index for index, name in enumerate(reversed(VERDICTS))},
        **{f"{stack}_{key}": value for stack in ["encoder", "decoder"] for key, value in stacks.items()},
    )
    model = transformers.BartForSequenceClassification(config).eval()
    folder = save("tiny-mnli", model, tokenizer, 0.4)
    # A random model gives every pair one verdict, so its logits are centred and spread.
    pairs = [
        tokenizer(references[0], text, truncation=True, return_tensors="pt") for text, references in rows
    ]
    logits = torch.cat([model(**pair).logits for pair in pairs])
    head = model.classification_head.out_proj
    head.bias.sub_(logits.mean(0)).div_(logits.std(0))
    head.weight.div_(logits.std(0)[:, None])
    model.save_pretrained(folder)
    return folder


def real():
    layers = {"FacebookAI/roberta-large": 17, "FacebookAI/roberta-base": 10}
    layers |= {"FacebookAI/xlm-roberta-base": 9, "distilbert/distilbert-base-uncased": 5}
    layers |= {"google-bert/bert-base-multilingual-cased": 9}
    scores = [
        {"model": name, "layer": at, "scores": bert_scores(ROWS, name, at)} for name, at in layers.items()
    ]
    return ROWS, scores, probabilities(ROWS, "facebook/bart-large-mnli")


if __name__ == "__main__":
    with torch.no_grad():
        kind = real if sys.argv[1:] == ["real"] else tiny
        rows, scores, entailment = kind()
    examples = [{"hypothesis": hypothesis, "references": references} for hypothesis, references in rows]
    text = json.dumps({"examples": examples, "bertScore": scores, "entailment": entailment})
    (FIXTURES / f"{kind.__name__}.expected.json").write_text(text + "\n")
