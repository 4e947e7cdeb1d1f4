import { label } from '../../../lib/platform/validation.ts';

const NAME_CHARACTERS = 100;

/** As `flagsFor` writes them, in one way or several. */
const COLUMN_FLAGS = String.raw`--(?:column|field) .*?\(in the API, \?\S*\)`;

const REWORDINGS: [theirs: RegExp, ours: string][] = [
  [
    /; for the first rows only, give testLimit (\d+)/,
    '. If it answers only the first rows, enter $1 under “First rows only”.',
  ],
  [/name it with --field/, 'tick “The first line is a heading”'],
  [/give --lines/, 'tick “Each line is one prediction”'],
  [/give --column question=(?= if)/, 'set its picker to “not used”'],
  [/with --encoding \(\?encoding= in the API\)/, 'under “Encoding”'],
  [new RegExp(`Give ${COLUMN_FLAGS}(?: or ${COLUMN_FLAGS})*`, 's'), 'Use the pickers above the columns.'],
  [new RegExp(`give ${COLUMN_FLAGS}`, 's'), 'use the pickers above the columns'],
  [new RegExp(`, as with ${COLUMN_FLAGS}`, 's'), ' with the pickers above the columns'],
];

/** The server's messages name flags and parameters. This names the controls that stand for them. */
export function inPageWords(message: string): string {
  return REWORDINGS.reduce((text, [theirs, ours]) => text.replace(theirs, ours), message);
}

export function reworded(error: Error | null): Error | null {
  return error && inPageWords(error.message) !== error.message
    ? new Error(inPageWords(error.message))
    : error;
}

/** Why nothing can be uploaded under this name. It becomes part of an address, where dots alone mean a folder. */
export function objectionToName(name: string, what: 'dataset' | 'system'): string | undefined {
  if (name === '') return `Give the ${what} a name.`;
  if (/^\.\.?$/.test(name)) return 'A name needs more than dots.';
  if (label(NAME_CHARACTERS).safeParse(name).success) return undefined;
  return `A name is one line of at most ${NAME_CHARACTERS} characters.`;
}

export function objectionToOwner(name: string, owner: string): string {
  return `“${name}” belongs to ${owner}. Choose another name.`;
}
