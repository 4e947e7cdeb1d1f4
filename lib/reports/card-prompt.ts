// The Python of a prompted model's card: the rules of `lib/models/prompts`.
import { MARKERS } from '../domain/marked-text.ts';
import { MAX_TOKENS } from '../models/pretrained/text-encoder.ts';

const ESCAPING = String.raw`
    # A row's own "[answer]" reaches the model as "[\answer]".
    of_row = [own for piece, own in pieces for _ in piece]
    text = SPELLING.sub(lambda found: "[\\" + found[0][1:] if any(of_row[slice(*found.span())]) else found[0], text)`;

const PLACEHOLDERS = String.raw`pieces, end = [""], 0
    for found in SPELLING.finditer(line):
        pieces[-1] += line[end : found.start()] + ("[" + found[0][2:] if found[1] else "")
        pieces += [] if found[1] else [ENTITY if found[2].lower() == "entity" else ANSWER, ""]
        end = found.end()
    pieces[-1] += line[end:]
    return pieces`;

export const prompting = (masks: boolean): string =>
  String.raw`prompting = json.loads((folder / "prompting.json").read_bytes())
SPELLING = regex.compile(r"\[(\\*)(answers?|entity)\]", regex.IGNORECASE)


def ask(question, answer):
    """The template, with these pieces in its slots."""
    slots = {"question": question, "answer": answer, None: []}
    spelt, pieces = {ANSWER: "${MARKERS.answer}", ENTITY: "${MARKERS.entity}"}, []
    for written, slot, *_ in string.Formatter().parse(prompting["template"]):
        pieces += [(written, False), *((spelt.get(piece, piece), piece not in spelt) for piece in slots[slot])]
    text = "".join(piece for piece, _ in pieces)${masks ? ESCAPING : ''}
    return text.strip()


def messages_for(question, asked):
    key = question.lower().rstrip(" ?.!？。")
    shots = [prompting["spare"] if shot["key"] == key else shot for shot in prompting["shots"]]
    return [*(text for shot in shots for text in (shot["asked"], shot["sentence"])), asked]


def read(ids):
    line = single_spaced(regex.match(r"[\t-\r\p{Z}\ufeff]*([^\n\r]*)", decode(ids)[0])[1])
    ${masks ? PLACEHOLDERS : 'return [line]'}`;

const TEXT = `text = "".join(map("".join, zip(prompting["layout"]["frame"], [*messages, ""])))`;

export const generateFromPrompt = (beams: number, cap: number): string => `def generate(messages):
    config = model.generation_config
    ${TEXT}
    opening = [] if config.forced_bos_token_id is None else [config.forced_bos_token_id]
    ids = torch.tensor([opening + encode([text]) + [config.eos_token_id]])
    if ids.shape[1] > min(${MAX_TOKENS}, positions):
        raise ValueError(f"the prompt has {ids.shape[1]} tokens, which is too many for the model")
    limits = {"num_beams": ${beams}, "max_new_tokens": min(${cap}, positions)}
    return read(model.generate(ids, attention_mask=torch.ones_like(ids), **limits)[0].tolist())`;

export const continuePrompt = (beams: number, cap: number): string =>
  String.raw`whole_tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
# An output ends with its turn or its line.
stops = {at for at, token in added.items() if token["special"] and token["content"] != described["model"].get("unk_token")}
stops |= {at for at in range(tokenizer.get_vocab_size()) if regex.search("[\n\r]", tokenizer.decode([at]))}
stops |= set(torch.tensor(model.generation_config.eos_token_id).flatten().tolist())


def generate(messages):
    for token in added.values():
        if any(token["content"] in message for message in messages):
            raise ValueError(f"the text spells {token['content']}, which transformers would not take as text")
    ${TEXT}
    ids = torch.tensor([whole_tokenizer.encode(text, add_special_tokens=False).ids])
    length = ids.shape[1]
    if length >= positions:
        raise ValueError(f"the prompt has {length} tokens, and the model takes {positions} with its output")
    limits = {"num_beams": ${beams}, "max_new_tokens": min(${cap}, positions - length), "eos_token_id": sorted(stops)}
    return read(model.generate(ids, attention_mask=torch.ones_like(ids), **limits)[0, length:].tolist())`;
