// Text to ids, as bert-score's `sent_encode` does it with transformers 5.
import { Tokenizer } from '@huggingface/tokenizers';
import { isSpace } from '../../../metrics/tokenizers.ts';
import { InvalidInputError, messageOf } from '../../../platform/errors.ts';
import { type ModelFiles, requiredFile } from '../../checkpoints/files.ts';
import { readJson } from '../../checkpoints/json-file.ts';
import type { EncoderConfig } from '../../families/bert/config.ts';
import { TOKENIZER_CONFIG } from './source.ts';

type Json = Record<string, unknown>;

/** The library's own declarations do not resolve under Node's module rules. */
interface Encoding {
  encode(text: string): { ids: number[] };
}

/** Python's `str.strip()`. */
function strip(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (start < end && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Where the two files disagree, transformers follows the settings. */
function withSettings(json: Json, settings: Json): Json {
  const normalizer = json.normalizer as Json | null;
  if (normalizer?.type !== 'BertNormalizer') return json;
  const {
    do_lower_case: lowercase = normalizer.lowercase,
    strip_accents: stripsAccents = normalizer.strip_accents,
    tokenize_chinese_chars: splitsChinese = normalizer.handle_chinese_chars,
  } = settings;
  return {
    ...json,
    normalizer: {
      ...normalizer,
      lowercase,
      strip_accents: stripsAccents,
      handle_chinese_chars: splitsChinese,
    },
  };
}

export class SentenceTokenizer {
  /** The tokens that open and close every sentence. */
  readonly frame: readonly number[];
  readonly maxLength: number;
  private readonly tokenizer: Encoding;
  private readonly lowercases: boolean;

  static async read(files: ModelFiles, config: EncoderConfig): Promise<SentenceTokenizer> {
    const settings = await files.fetch(TOKENIZER_CONFIG);
    const json = await readJson(await requiredFile(files, 'tokenizer.json'));
    return new SentenceTokenizer(files.name, config, json, settings ? await readJson(settings) : {});
  }

  private constructor(name: string, config: EncoderConfig, json: Json, settings: Json) {
    try {
      const settled = withSettings(json, settings);
      this.tokenizer = new Tokenizer(settled, {}) as Encoding;
      this.lowercases = (settled.normalizer as Json | null)?.lowercase === true;
      this.frame = this.tokenizer.encode('').ids;
      if (this.frame.length !== 2) throw new Error('it does not put a token before and after a sentence');
    } catch (error) {
      throw new InvalidInputError(`the tokenizer.json of ${name} cannot be used: ${messageOf(error)}`);
    }
    this.maxLength = Math.min(config.maxLength, Number(settings.model_max_length) || Infinity);
  }

  /** Text that spells a special token is that token. */
  encode(text: string): { ids: number[]; cut: boolean } {
    // At the end of a word JavaScript would make it a final sigma, and transformers does not.
    const { ids } = this.tokenizer.encode(strip(this.lowercases ? text.replaceAll('Σ', 'σ') : text));
    const cut = ids.length > this.maxLength;
    return { ids: cut ? [...ids.slice(0, this.maxLength - 1), ids.at(-1)!] : ids, cut };
  }
}
