// Text as whole words. A word holds no whitespace, which leaves whitespace free to mark all that is not text.
import { masksAnswer } from '../../datasets/masking.ts';
import { holdsPhrase } from '../../datasets/text.ts';
import type { ModelInput } from '../../domain/example.ts';
import { type MarkedText, type Marker, MARKERS, spell } from '../../domain/marked-text.ts';

/** Text, or a token that no text can spell. */
export type Piece = string | { token: string };

/** On the side of a token that touches its neighbour, so that spacing is learnt and written back. */
const GLUE = '\t';

const LETTERS = '[\\p{L}\\p{M}\\p{N}]';
const UNIT = new RegExp(
  `\\s+|['’]s(?!${LETTERS})|${LETTERS}+(?:(?:-|(?<=\\d)[.,](?=\\d))${LETTERS}+)*|.`,
  'gsu',
);
const OPENS_AS_WORD = new RegExp(`^${LETTERS}`, 'u');

/** The word that stands for a token. */
export const special = (token: string): string => `<${token} >`;

const tokenOf = (word: string): string | undefined => /^<(.+) >$/.exec(word)?.[1];

/** Of two units that touch, punctuation takes the glue, so that a word is the same wherever it stands. */
function glueRank(unit: string): number {
  if (tokenOf(unit)) return 0;
  return OPENS_AS_WORD.test(unit) ? 1 : 2;
}

export function toWords(pieces: readonly Piece[]): string[] {
  const units = pieces.flatMap((piece) =>
    typeof piece === 'string' ? (piece.match(UNIT) ?? []) : [special(piece.token)],
  );
  const touches = (unit: string | undefined): unit is string => unit !== undefined && unit.trim() !== '';
  return units.flatMap((unit, index) => {
    if (!touches(unit)) return [];
    const [before, after] = [units[index - 1], units[index + 1]];
    const left = touches(before) && glueRank(unit) >= glueRank(before);
    const right = touches(after) && glueRank(unit) > glueRank(after);
    return [(left ? GLUE : '') + unit + (right ? GLUE : '')];
  });
}

export function fromWords(words: readonly string[]): Piece[] {
  return words.flatMap((word, index) => {
    const spaced = index > 0 && !word.startsWith(GLUE) && !words[index - 1]!.endsWith(GLUE);
    const token = tokenOf(word.trim());
    return [...(spaced ? [' '] : []), token ? { token } : word.trim()];
  });
}

export function piecesOf(text: MarkedText): Piece[] {
  return text.map((piece) => (typeof piece === 'string' ? piece : { token: piece.marker }));
}

/** One character, so that every metric counts an unknown word as one wrong token. */
const UNKNOWN_TEXT = '⁇';

/** A token that is neither a marker nor among `fillers` shows as unknown. */
export function textOf(pieces: readonly Piece[], fillers?: ReadonlyMap<string, string>): MarkedText {
  const text: MarkedText[number][] = [];
  for (const piece of pieces) {
    const last = text.at(-1);
    if (typeof piece !== 'string' && Object.hasOwn(MARKERS, piece.token)) {
      text.push({ marker: piece.token as Marker });
      continue;
    }
    const written = typeof piece === 'string' ? piece : (fillers?.get(piece.token) ?? UNKNOWN_TEXT);
    if (typeof last === 'string') text[text.length - 1] = last + written;
    else text.push(written);
  }
  return text;
}

/** Whether an output shows an unknown word, or had to copy one of `source` that it cannot know. */
export function lacksWords(
  input: ModelInput,
  source: readonly string[],
  template: MarkedText,
  isKnown: (word: string) => boolean,
): boolean {
  const separator = masksAnswer(input) ? source.indexOf(special('separator')) : -1;
  const toCopy = separator < 0 ? source : source.slice(0, separator);
  const written = `${spell(template)} ${masksAnswer(input) ? input.answer : ''}`;
  const isLost = (word: string): boolean =>
    OPENS_AS_WORD.test(word.trim()) &&
    !isKnown(word) &&
    !holdsPhrase(written.toLowerCase(), word.trim().toLowerCase());
  return written.includes(UNKNOWN_TEXT) || toCopy.some(isLost);
}
