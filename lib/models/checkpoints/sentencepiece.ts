// Google's mT5 and T5 1.1 come without a tokenizer.json. This makes the one that transformers would.
import { readFile } from 'node:fs/promises';
import protobuf from 'protobufjs/light.js';
import { InvalidInputError } from '../../platform/errors.ts';

/** What is read of sentencepiece_model.proto. */
const MODEL = protobuf.Root.fromJSON({
  nested: {
    Piece: {
      fields: { text: { id: 1, type: 'string' }, score: { id: 2, type: 'float' } },
    },
    Trainer: { fields: { algorithm: { id: 3, type: 'int32' } } },
    Normalizer: { fields: { characterMap: { id: 2, type: 'bytes' } } },
    Model: {
      fields: {
        pieces: { id: 1, type: 'Piece', rule: 'repeated' },
        trainer: { id: 2, type: 'Trainer' },
        normalizer: { id: 3, type: 'Normalizer' },
      },
    },
  },
}).lookupType('Model');

interface Model {
  pieces: { text: string; score: number }[];
  trainer: { algorithm: number } | null;
  normalizer: { characterMap: Uint8Array } | null;
}

const UNIGRAM = 1;
const SPECIAL_TOKENS = ['<pad>', '</s>', '<unk>'];
const METASPACE = { type: 'Metaspace', replacement: '▁', prepend_scheme: 'always', split: true };

function parse(bytes: Uint8Array): Model | null {
  try {
    return MODEL.decode(bytes) as unknown as Model;
  } catch {
    return null;
  }
}

/** The content of a tokenizer.json. Like transformers', it never falls back on bytes. */
export async function readSentencePiece(path: string): Promise<Record<string, unknown>> {
  const model = parse(await readFile(path));
  const isUnigram = (model?.trainer?.algorithm || UNIGRAM) === UNIGRAM;
  if (
    !model?.normalizer ||
    !isUnigram ||
    SPECIAL_TOKENS.some((text, id) => model.pieces[id]?.text !== text)
  ) {
    throw new InvalidInputError(
      `${path} is not a whole SentencePiece model of T5's kind; write a tokenizer.json beside it with ` +
        "transformers' AutoTokenizer and save_pretrained",
    );
  }
  const characterMap = Buffer.from(model.normalizer.characterMap).toString('base64');
  const ended = (id: string): object[] => [
    { Sequence: { id, type_id: 0 } },
    { SpecialToken: { id: '</s>', type_id: 0 } },
  ];
  const flags = { special: true, single_word: false, lstrip: false, rstrip: false, normalized: false };
  return {
    version: '1.0',
    truncation: null,
    padding: null,
    added_tokens: SPECIAL_TOKENS.map((content, id) => ({ id, content, ...flags })),
    normalizer: characterMap ? { type: 'Precompiled', precompiled_charsmap: characterMap } : null,
    pre_tokenizer: { type: 'Sequence', pretokenizers: [{ type: 'WhitespaceSplit' }, METASPACE] },
    post_processor: {
      type: 'TemplateProcessing',
      single: ended('A'),
      pair: [...ended('A'), ...ended('B')],
      special_tokens: { '</s>': { id: '</s>', ids: [1], tokens: ['</s>'] } },
    },
    decoder: METASPACE,
    model: { type: 'Unigram', unk_id: 2, vocab: model.pieces.map(({ text, score }) => [text, score]) },
  };
}
