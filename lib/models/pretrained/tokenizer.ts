import { Tokenizer } from '@huggingface/tokenizers';
import { singleSpaced } from '../../datasets/text.ts';
import { type MarkedText, type Marker, MARKERS } from '../../domain/marked-text.ts';
import { InvalidInputError, messageOf } from '../../platform/errors.ts';

interface AddedToken {
  id: number;
  content: string;
  special: boolean;
  lstrip?: boolean;
  rstrip?: boolean;
}

interface TokenizerJson {
  added_tokens?: AddedToken[];
  model: { vocab: [piece: string, score: number][] | Record<string, number> };
}

/** The stages of the library's tokenizer, whose own declarations do not resolve under Node's module rules. */
interface Stages {
  normalizer: ((text: string) => string) | null;
  pre_tokenizer: ((text: string, options: object) => string[]) | null;
  model: ((words: string[]) => string[]) & {
    vocab: string[];
    tokens_to_ids: Map<string, number>;
    unk_token_id: number;
  };
  post_processor: ((tokens: string[], pair: null, addsSpecial: boolean) => { tokens: string[] }) | null;
  decoder: (tokens: string[]) => string;
}

/** SentencePiece starts each word with this, also the first. */
const WORD_START = '▁';
const CACHED_WORDS = 200_000;

function plainStages(json: TokenizerJson): Stages {
  // A piece with a space can never match, so text that spells `</s>` stays text.
  const added = new Set(json.added_tokens?.map(({ id }) => id));
  const { vocab } = json.model;
  const plain = Array.isArray(vocab)
    ? vocab.map((entry, id) => (added.has(id) ? [` ${id}`, entry[1]] : entry))
    : vocab;
  return new Tokenizer({ ...json, added_tokens: [], model: { ...json.model, vocab: plain } }, {}) as Stages;
}

/** A checkpoint's tokenizer, with the markers added after its last token, unless they are plain text to its model. */
export class MarkedTokenizer {
  /** One more than the highest id. */
  readonly size: number;
  readonly markerIds: Record<Marker, number>;
  /** The markers that the checkpoint did not have. */
  readonly newMarkers: Marker[] = [];
  private readonly json: TokenizerJson;
  private readonly stages: Stages;
  private readonly isSentencePiece: boolean;
  private readonly added: Map<number, AddedToken>;
  private readonly addedBySpelling: Map<string, AddedToken>;
  private readonly anyAdded: RegExp;
  private readonly markerOfId: Map<number, Marker>;
  private readonly cache = new Map<string, number[]>();
  private readonly writable = new Map<string, boolean>();

  constructor(json: object, name: string, { addsMarkers = true } = {}) {
    this.json = json as TokenizerJson;
    try {
      this.stages = plainStages(this.json);
    } catch (error) {
      throw new InvalidInputError(`the tokenizer.json of ${name} cannot be used: ${messageOf(error)}`);
    }
    this.isSentencePiece = Array.isArray(this.json.model.vocab);
    const added = this.json.added_tokens ?? [];
    this.added = new Map(added.map((token) => [token.id, token]));
    this.addedBySpelling = new Map(added.map((token) => [token.content, token]));
    this.anyAdded = anyOf([...this.addedBySpelling.keys()]);
    let size = added.reduce((count, { id }) => Math.max(count, id + 1), this.stages.model.vocab.length);
    const markers = (addsMarkers ? (Object.keys(MARKERS) as Marker[]) : []).map((marker) => {
      const known = added.find(({ content }) => content === MARKERS[marker]);
      if (!known) this.newMarkers.push(marker);
      return [marker, known?.id ?? size++] as const;
    });
    this.size = size;
    this.markerIds = Object.fromEntries(markers) as Record<Marker, number>;
    this.markerOfId = new Map(markers.map(([marker, id]) => [id, marker]));
  }

  /** The rows that the checkpoint must have. Special tokens at the end need none: bart-large-cnn has no `<mask>`. */
  get requiredRows(): number {
    let rows = this.size - this.newMarkers.length;
    while (this.added.get(rows - 1)?.special) rows--;
    return rows;
  }

  /** Without start and end tokens. The ids hold the spacing round each marker, but for a space before the separator. */
  encode(text: MarkedText): number[] {
    const pieces = joinStrings(text);
    return pieces.flatMap((piece, index) => {
      if (typeof piece !== 'string') return [this.markerIds[piece.marker]];
      const next = pieces[index + 1] as { marker: Marker } | undefined;
      const trimmed = next ? piece.trimEnd() : piece;
      const spaced = next && next.marker !== 'separator' && trimmed !== piece;
      const space = spaced ? this.encodeWord(this.isSentencePiece ? WORD_START : 'Ġ') : [];
      return [...this.encodeText(trimmed, index > 0 && !/^\s/.test(piece)), ...space];
    });
  }

  /** The contents between the pieces of a frame. Only the frame can spell an added token. */
  encodeFramed(frame: readonly string[], contents: readonly string[]): number[] {
    const sections = [''];
    for (const [at, piece] of frame.entries()) {
      const [first, ...rest] = piece.split(this.anyAdded);
      sections.push(sections.pop()! + first!, ...rest);
      sections.push(sections.pop()! + (contents[at] ?? ''));
    }
    const tokenAt = (at: number): AddedToken | undefined => this.addedBySpelling.get(sections[at] ?? '');
    return sections.flatMap((section, at) => {
      if (at % 2 === 1) return tokenAt(at)!.id;
      const opened = tokenAt(at - 1)?.rstrip ? section.trimStart() : section;
      return this.encodeText(tokenAt(at + 1)?.lstrip ? opened.trimEnd() : opened, false, at);
    });
  }

  /** The first special token that a text spells. */
  firstSpecialIn(text: string): number | undefined {
    const spelt = text.split(this.anyAdded).filter((_, at) => at % 2 === 1);
    return spelt.map((content) => this.addedBySpelling.get(content)!).find(({ special }) => special)?.id;
  }

  /** What this tokenizer puts before a text that stands alone, spelt out: special tokens, and maybe a space. */
  get opening(): string {
    const { tokens } = this.stages.post_processor?.([''], null, true) ?? { tokens: [''] };
    const special = tokens.slice(0, tokens.indexOf('')).join('');
    const spacesFirst = this.encodeText('a', false).join() !== this.encodeText('a', false, 1).join();
    return special && spacesFirst ? `${special} ` : special;
  }

  /** The tokens that end a turn or a line. */
  stopIds(): number[] {
    const { model, decoder } = this.stages;
    const special = [...this.added.values()].filter(
      (token) => token.special && token.id !== model.unk_token_id,
    );
    const breaks = model.vocab.flatMap((token, id) => (/[\n\r]/.test(decoder([token])) ? id : []));
    return [...special.map(({ id }) => id), ...breaks];
  }

  /** Special tokens are left out, the unknown token among them. Spaces are not tidied. */
  decode(ids: readonly number[]): MarkedText {
    const pieces: MarkedText[number][] = [];
    let tokens: string[] = [];
    const flush = (): void => {
      // Only the first token of a whole text loses its leading space.
      const text = this.stages.decoder(pieces.length > 0 ? ['', ...tokens] : tokens);
      if (text) pieces.push(text);
      tokens = [];
    };
    for (const id of ids) {
      const marker = this.markerOfId.get(id);
      const added = this.added.get(id);
      if (marker) {
        flush();
        pieces.push({ marker });
      } else if (!added?.special) tokens.push(added?.content ?? this.stages.model.vocab[id]!);
    }
    flush();
    return pieces;
  }

  hasUnknown(ids: readonly number[]): boolean {
    return ids.includes(this.stages.model.unk_token_id);
  }

  /** What is left of a text after a way through the vocabulary. */
  rewrite(text: string): string {
    const [written = ''] = this.decode(this.encode([text])) as string[];
    return written;
  }

  canWrite(text: string): boolean {
    let can = this.writable.get(text);
    if (can === undefined) {
      can = singleSpaced(this.rewrite(text)) === singleSpaced(text);
      if (this.writable.size < CACHED_WORDS) this.writable.set(text, can);
    }
    return can;
  }

  /** A tokenizer.json that holds the markers. */
  toJSON(): object {
    const markers = this.newMarkers.map((marker) => ({
      id: this.markerIds[marker],
      content: MARKERS[marker],
      single_word: false,
      lstrip: marker === 'separator',
      rstrip: false,
      normalized: false,
      special: false,
    }));
    return { ...this.json, added_tokens: [...this.added.values(), ...markers] };
  }

  /** `glued` text follows a marker without a space. Some tokenizers put a space before the first section alone. */
  private encodeText(text: string, glued: boolean, section = 0): number[] {
    if (text === '') return [];
    const { normalizer, pre_tokenizer: splitter } = this.stages;
    const normal = normalizer ? normalizer(text) : text;
    if (normal === '') return [];
    const words = splitter ? splitter(normal, { section_index: section }) : [normal];
    if (glued && this.isSentencePiece && words[0]?.startsWith(WORD_START)) words[0] = words[0].slice(1);
    return words.flatMap((word) => this.encodeWord(word));
  }

  private encodeWord(word: string): number[] {
    const { model } = this.stages;
    let ids = this.cache.get(word);
    if (!ids) {
      ids = model([word]).map((token) => model.tokens_to_ids.get(token) ?? model.unk_token_id);
      if (this.cache.size < CACHED_WORDS) this.cache.set(word, ids);
    }
    return ids;
  }
}

/** Splits a text at the longest of these that it spells, and keeps them. */
function anyOf(spellings: readonly string[]): RegExp {
  const escaped = spellings
    .toSorted((a, b) => b.length - a.length)
    .map((spelling) => spelling.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  return new RegExp(`(${escaped.join('|') || '(?!)'})`);
}

function joinStrings(text: MarkedText): MarkedText {
  const pieces: MarkedText[number][] = [];
  for (const piece of text) {
    const last = pieces.at(-1);
    if (typeof piece === 'string' && typeof last === 'string') pieces[pieces.length - 1] = last + piece;
    else if (piece !== '') pieces.push(piece);
  }
  return pieces;
}
