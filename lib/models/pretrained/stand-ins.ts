// A word that a vocabulary cannot write passes through the model as one that it can: "Škoda" as "Skoda".
import { masksAnswer, showsAnswer } from '../../datasets/masking.ts';
import { foldAccents } from '../../datasets/text.ts';
import type { ModelInput } from '../../domain/example.ts';
import type { MarkedText } from '../../domain/marked-text.ts';

export interface Alphabet {
  /** What is left of a text after a way through the vocabulary. */
  rewrite(text: string): string;
  canWrite(text: string): boolean;
}

const LETTER = /[\p{L}\p{M}\p{N}]/u;

/** Letters that Unicode does not take apart. */
export const PLAIN_LETTERS: Record<string, string> = Object.fromEntries(
  'æae đd ðd ħh ıi łl øo œoe þth ÆAe ĐD ÐD ĦH ŁL ØO ŒOe ÞTh'
    .split(' ')
    .map((pair) => [pair[0], pair.slice(1)]),
);

/** A shorter one may be a word that the model writes of its own accord, as "As" for "Ås". */
const PLAIN_ENOUGH = /^[A-Za-z0-9]{4,}$/;

export const NAMES = ['Zorban', 'Kelmir', 'Vandok', 'Tarlun', 'Bexmor', 'Dulvin', 'Norpek', 'Galtor'];

function madeUpName(index: number): string {
  return NAMES[index % NAMES.length]! + (Math.floor(index / NAMES.length) || '');
}

function plainSpelling(word: string): string {
  return foldAccents(word.normalize('NFKD')).replace(/./gu, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

const stringsOf = (text: MarkedText): string[] => text.filter((piece) => typeof piece === 'string');

/** Words and what lies between them, in turn. A sign that cannot be written is part of its word, as in "C♯". */
function splitWords(text: string, alphabet: Alphabet): string[] {
  const parts = [''];
  for (const character of text) {
    const inWord = LETTER.test(character) || !alphabet.canWrite(character);
    if (inWord === (parts.length % 2 === 1)) parts[parts.length - 1] += character;
    else parts.push(character);
  }
  return parts;
}

function wordsOf(texts: readonly string[], alphabet: Alphabet): string[] {
  return texts.flatMap((text) => splitWords(text, alphabet).filter((word, at) => word && at % 2 === 0));
}

/** The word of `pairs` for `word`. One that opens a sentence, or no longer does, has changed its first letter. */
function counterpart(word: string, pairs: ReadonlyMap<string, string>): string {
  const exact = pairs.get(word);
  if (exact) return exact;
  const other = [...pairs].find(([known]) => known.toLowerCase() === word.toLowerCase());
  if (!other) return word;
  const [known, twin] = other;
  if (known[0] === word[0]) return twin;
  return twin.replace(/^./u, (first) => (/^\p{Lu}/u.test(word) ? first.toUpperCase() : first.toLowerCase()));
}

/** Released settings keep their outputs, and so lose what they lost. */
function carriesWords(input: ModelInput): boolean {
  return input.cased !== undefined || (showsAnswer(input) && masksAnswer(input));
}

/** Those of one input. They follow from its source alone, so that training and decoding agree. */
export class StandIns {
  private readonly forWord = new Map<string, string>();

  constructor(
    private readonly input: ModelInput,
    private readonly alphabet: Alphabet,
  ) {
    if (!carriesWords(input)) return;
    const words = new Set(wordsOf(stringsOf(input.source), alphabet));
    const taken = new Set([...words].map((word) => word.toLowerCase()));
    let names = 0;
    for (const word of words) {
      if (alphabet.canWrite(word)) continue;
      let standIn = plainSpelling(word);
      while (!PLAIN_ENOUGH.test(standIn) || taken.has(standIn.toLowerCase())) {
        standIn = madeUpName(names++);
        if (!input.cased) standIn = standIn.toLowerCase();
      }
      taken.add(standIn.toLowerCase());
      this.forWord.set(word, standIn);
    }
  }

  /** A source or a target as the model gets it. */
  putIn(text: MarkedText): MarkedText {
    return this.swap(text, this.forWord);
  }

  takeOut(template: MarkedText): MarkedText {
    return this.swap(template, new Map([...this.forWord].map(([word, standIn]) => [standIn, word])));
  }

  /** Whether a word that had to be copied, and that the vocabulary cannot write, is missing from the output. */
  isLostIn(template: MarkedText): boolean {
    const { input, alphabet } = this;
    const lower = (texts: readonly string[]): string[] =>
      wordsOf(texts, alphabet).map((word) => word.normalize('NFC').toLowerCase());
    const unwritable = wordsOf(stringsOf(input.source), alphabet).filter(
      (word) => !alphabet.canWrite(word.normalize('NFC')),
    );
    if (unwritable.length === 0) return false;
    const written = new Set(lower(stringsOf(template)));
    const fills = template.some((piece) => typeof piece !== 'string' && piece.marker.startsWith('answer'));
    const filled = new Set(fills ? lower([input.answer]) : []);
    return unwritable.some((word) => {
      const [whole = ''] = lower([word]);
      if (written.has(whole)) return false;
      // The answer brings the word, unless the model has also copied what it could of it.
      const remains = this.forWord.has(word) ? [] : lower([alphabet.rewrite(word)]);
      return !filled.has(whole) || (remains.length > 0 && remains.every((part) => written.has(part)));
    });
  }

  private swap(text: MarkedText, pairs: ReadonlyMap<string, string>): MarkedText {
    if (pairs.size === 0) return text;
    return text.map((piece) =>
      typeof piece === 'string'
        ? splitWords(piece, this.alphabet)
            .map((part, at) => (at % 2 === 0 ? counterpart(part, pairs) : part))
            .join('')
        : piece,
    );
  }
}
