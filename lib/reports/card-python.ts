// The Python of a model card: the rules of `sentence-codec.ts`, with only the parts that one model needs.
import { showsAnswerUnder } from '../datasets/masking.ts';
import { MARKERS } from '../domain/marked-text.ts';
import type { Spec } from '../domain/spec.ts';
import { NAMES, PLAIN_LETTERS } from '../models/pretrained/stand-ins.ts';
import { MAX_TOKENS } from '../models/pretrained/text-encoder.ts';
import { continuePrompt, generateFromPrompt, prompting } from './card-prompt.ts';

type Settings = Pick<Spec, 'masking' | 'case' | 'beams' | 'maxNewTokens'>;

/** What a model's stored files say of it. */
export interface FolderKind {
  prompted?: boolean;
  decoderOnly?: boolean;
  adapter?: boolean;
}

const quoted = (texts: readonly string[]): string => texts.map((text) => JSON.stringify(text)).join(', ');

function loading({ prompted, decoderOnly, adapter }: FolderKind): string {
  const task = decoderOnly ? 'CausalLM' : 'Seq2SeqLM';
  const whole = `model = AutoModelFor${task}.from_pretrained(folder)`;
  const either = `if (folder / "adapter_config.json").exists():
    from peft import AutoPeftModelFor${task}

    model = AutoPeftModelFor${task}.from_pretrained(str(folder), dtype=torch.float32).merge_and_unload()
    model.generation_config = GenerationConfig.from_pretrained(folder)
else:
    ${whole}`;
  return `import json${prompted ? '\nimport string' : ''}
import unicodedata
from pathlib import Path

import regex
import torch
from tokenizers import Tokenizer
from transformers import AutoModelFor${task}${adapter ? ', GenerationConfig' : ''}

folder = Path(".")
${adapter ? either : whole}
positions = getattr(model.config, "max_position_embeddings", float("inf"))`;
}

const ADDED_PLACEHOLDERS = `map(ids_of.get, [${quoted([MARKERS.answer, MARKERS.answers, MARKERS.separator, MARKERS.entity])}])`;
const PLAIN_PLACEHOLDERS = '-1, -2, -3, -4  # the model reads and writes them as plain text';

const tokens = (
  placeholders: string,
): string => String.raw`# Without its added tokens, so that text which spells "</s>" or "${MARKERS.answer}" stays text.
described = json.loads((folder / "tokenizer.json").read_bytes())
added = {token["id"]: token for token in described["added_tokens"]}
vocabulary = described["model"]["vocab"]
is_sentencepiece = isinstance(vocabulary, list)
if is_sentencepiece:
    described["model"]["vocab"] = [[f" {at}", 0.0] if at in added else piece for at, piece in enumerate(vocabulary)]
tokenizer = Tokenizer.from_str(json.dumps({**described, "added_tokens": []}))

ids_of = {token["content"]: at for at, token in added.items()}
# Sources and templates are lists of strings, with the id of a placeholder between each two.
ANSWER, ANSWERS, SEPARATOR, ENTITY = ${placeholders}


def single_spaced(text):
    return regex.sub(r"[\t-\r\p{Z}\ufeff]+", " ", text).strip(" ")


def encode(pieces):
    ids = []
    for at, (text, placeholder) in enumerate(zip(pieces[::2], [*pieces[1::2], None])):
        normal = text.rstrip(" ") if placeholder else text
        if tokenizer.normalizer:
            # As in training, accents join their letters, and U+0085 is unknown and not a space.
            normal = tokenizer.normalizer.normalize_str(unicodedata.normalize("NFC", normal).replace("\x85", "\uffff"))
        words = [word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normal)]
        if is_sentencepiece and words and at > 0 and not text.startswith(" "):
            words[0] = words[0].removeprefix("▁")
        if placeholder == ENTITY and text.endswith(" "):
            words.append("▁" if is_sentencepiece else "Ġ")
        ids += [token.id for word in words for token in tokenizer.model.tokenize(word)]
        ids += [placeholder] if placeholder else []
    return ids


def decode(ids):
    pieces, tokens = [], []
    for token in ids:
        if token in (ANSWER, ANSWERS, SEPARATOR, ENTITY):
            pieces += [tokenizer.decoder.decode(tokens), token]
            tokens = [""]  # keeps the space before the next word
        elif token not in added:
            tokens.append(tokenizer.id_to_token(token))
        elif not added[token]["special"]:
            tokens.append(added[token]["content"])
    return [*pieces, tokenizer.decoder.decode(tokens)]`;

const SUBJECT = String.raw`def mask_subject(question, subject):
    """Wherever it stands as whole words, in any case."""
    unspaced = r"\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    letter = rf"(?![{unspaced}\U00010000-\U0010ffff])[\p{{L}}\p{{M}}\p{{N}}]"
    edge = f"(?!(?<={letter}){letter}|(?<=[0-9])[.,][0-9]|(?<=[0-9][.,])[0-9])"
    text, phrase = (part.lower().translate(str.maketrans("‘’“”–—", "''\"\"--")) for part in (question, subject))
    places = [at for at, character in enumerate(question) for _ in character.lower()] + [len(question)]
    pieces, end = [], 0
    for match in regex.finditer(edge + regex.escape(phrase) + edge, text) if phrase else []:
        pieces += [question[end : places[match.start()]], ENTITY]
        end = places[match.end()]
    return [*pieces, question[end:]]`;

const standIns = (keepsCase: boolean): string => String.raw`def can_write(text):
    return single_spaced(decode(encode([text]))[0]) == single_spaced(text)


def split_words(text):
    """Words and what lies between them, in turn."""
    parts = [""]
    for character in text:
        in_word = unicodedata.category(character)[0] in "LMN" or not can_write(character)
        if in_word != (len(parts) % 2 == 1):
            parts.append("")
        parts[-1] += character
    return parts


def stand_ins_for(source):
    """A word that the vocabulary cannot write passes through the model as one that it can."""
    letters = "${Object.keys(PLAIN_LETTERS).join('')}"
    plain = str.maketrans(dict(zip(letters, "${Object.values(PLAIN_LETTERS).join(' ')}".split())))
    names = "${NAMES.map((name) => (keepsCase ? name : name.toLowerCase())).join(' ')}".split()
    words = dict.fromkeys(word for text in source[::2] for word in split_words(text)[::2] if word)
    taken, pairs, count = {word.lower() for word in words}, {}, 0
    for word in [word for word in words if not can_write(word)]:
        stand_in = regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", word)).translate(plain)
        while not regex.fullmatch("[A-Za-z0-9]{4,}", stand_in) or stand_in.lower() in taken:
            stand_in = names[count % len(names)] + str(count // len(names) or "")
            count += 1
        taken.add(stand_in.lower())
        pairs[word] = stand_in
    return pairs


def counterpart(word, pairs):
    known = word if word in pairs else next((known for known in pairs if known.lower() == word.lower()), None)
    if known is None:
        return word
    twin = pairs[known]
    if known[0] == word[0]:
        return twin
    return (twin[0].upper() if word[0].isupper() else twin[0].lower()) + twin[1:]


def swap(pieces, pairs):
    def swap_in(text):
        return "".join(part if at % 2 else counterpart(part, pairs) for at, part in enumerate(split_words(text)))

    return [piece if at % 2 else swap_in(piece) for at, piece in enumerate(pieces)]`;

const fill = (lower: string): string => String.raw`def fill(template, question, answer, subject):
    fillers = {ANSWER: answer, ANSWERS: answer, ENTITY: subject, SEPARATOR: ""}
    text, needs_space = "", False
    for piece in template:
        is_placeholder = piece in fillers
        written = fillers[piece] if is_placeholder else piece${lower}
        text += " " + written if is_placeholder and needs_space else written
        if written:
            needs_space = is_placeholder or bool(regex.match(r"[\p{L}\p{N},;]", written[-1]))
    # A model may have learnt to put its answer in brackets.
    if not {"[", "]"} & set(question + answer):
        text = text.replace("[", "").replace("]", "")
    return single_spaced(text)`;

const generate = ({
  beams,
  maxNewTokens,
}: Settings): string => `prefix = json.loads((folder / "verbalab.json").read_bytes())["sourcePrefix"]


def generate(source):
    config = model.generation_config
    opening = [] if config.forced_bos_token_id is None else [config.forced_bos_token_id]
    ids = opening + encode([prefix + source[0], *source[1:]])
    ids = torch.tensor([ids[: min(${MAX_TOKENS}, positions) - 1] + [config.eos_token_id]])
    limits = {"num_beams": ${beams}, "max_new_tokens": min(${maxNewTokens}, positions)}
    return decode(model.generate(ids, attention_mask=torch.ones_like(ids), **limits)[0].tolist())`;

const WITH_ANSWER = '[question + " ", SEPARATOR, " " + answer]';

const SOURCES: Record<Spec['masking'], string> = {
  answer: '[question]',
  none: WITH_ANSWER,
  target: WITH_ANSWER,
  'answer+entity': 'mask_subject(question, subject)',
};

/** The lines from a source to its template. `swapped` wraps a list of pieces that the model reads. */
function callOf({ masking }: Settings, prompted: boolean, carriesWords: boolean): string {
  const swapped = (pieces: string): string => (carriesWords ? `swap(${pieces}, pairs)` : pieces);
  const asked = `[ask(${showsAnswerUnder(masking) ? '[question], [answer]' : 'source, [ANSWER]'})]`;
  const call = `generate(${prompted ? `messages_for(question, *${swapped(asked)})` : swapped('source')})`;
  if (!carriesWords) return `template = ${call}`;
  return `pairs = stand_ins_for(source)
    template = swap(${call}, {stand_in: word for word, stand_in in pairs.items()})`;
}

export function cardPython(settings: Settings, kind: FolderKind = {}): string {
  const { masking, beams, maxNewTokens } = settings;
  const { prompted = false, decoderOnly = false } = kind;
  const keepsCase = settings.case === 'keep';
  const lower = keepsCase ? '' : '.lower()';
  const masksSubject = masking === 'answer+entity';
  // A language model's vocabulary writes any bytes.
  const carriesWords = (keepsCase || masking === 'target') && !decoderOnly;
  const verbalize = `def verbalize(question, answer, subject=""):
    question, answer, subject = (single_spaced(text${lower}) for text in (question, answer, subject))
    source = ${SOURCES[masking]}
    ${callOf(settings, prompted, carriesWords)}
    return fill(template, question, answer, subject)`;
  const generating = prompted
    ? [
        prompting(masking !== 'none'),
        (decoderOnly ? continuePrompt : generateFromPrompt)(beams, maxNewTokens),
      ]
    : [generate(settings)];
  return [
    `${loading(kind)}\n\n${tokens(prompted ? PLAIN_PLACEHOLDERS : ADDED_PLACEHOLDERS)}`,
    ...(masksSubject ? [SUBJECT] : []),
    ...(carriesWords ? [standIns(keepsCase)] : []),
    ...generating,
    fill(lower),
    verbalize,
    `print(verbalize("What is the capital of Ghana?", "Accra"${masksSubject ? ', "Ghana"' : ''}))`,
  ].join('\n\n\n');
}
