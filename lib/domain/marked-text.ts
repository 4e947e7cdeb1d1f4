/** The tokens that are added to a model's vocabulary, and how each is written out for people. */
export const MARKERS = {
  answer: '[answer]',
  answers: '[answers]',
  separator: '[sep_answer]',
  entity: '[entity]',
} as const;

export type Marker = keyof typeof MARKERS;

/**
 * Text with added tokens in it. They are kept apart from the strings, so that text which happens to spell
 * `[answer]` stays text. The strings hold all spacing: `['it is ', { marker: 'answer' }, '.']`.
 */
export type MarkedText = readonly (string | { marker: Marker })[];

export function spell(text: MarkedText): string {
  return text.map((piece) => (typeof piece === 'string' ? piece : MARKERS[piece.marker])).join('');
}

const MARKER_SPELT = new Map(
  Object.entries(MARKERS).map(([marker, text]) => [text as string, marker as Marker]),
);
const MOST_READINGS = 256;

/** The texts that `spell` turns into this one, beginning with that in which every marker is one. */
export function* readingsOf(spelt: string): Generator<MarkedText> {
  const pieces = spelt.split(/(\[\w+\])/);
  const places = pieces.flatMap((piece, at) => (MARKER_SPELT.has(piece) ? at : []));
  for (let choice = 0; choice < Math.min(2 ** places.length, MOST_READINGS); choice++) {
    const markers = places.filter((_, bit) => Math.floor(choice / 2 ** bit) % 2 === 0);
    const reading: MarkedText[number][] = [];
    for (const [at, piece] of pieces.entries()) {
      if (markers.includes(at)) reading.push({ marker: MARKER_SPELT.get(piece)! });
      else if (typeof reading.at(-1) === 'string') reading.push(`${reading.pop() as string}${piece}`);
      else if (piece) reading.push(piece);
    }
    yield reading;
  }
}
