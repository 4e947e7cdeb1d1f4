import { z } from 'zod';
import type { Prediction } from '../domain/results.ts';
import { counted, whole } from '../platform/numbers.ts';

export const DOWNLOAD_NAMES = [
  'predictions.jsonl',
  'hypotheses.txt',
  'references.txt',
  'references-ter.txt',
] as const;

export const downloadsSchema = z
  .object({
    files: z.array(z.enum(DOWNLOAD_NAMES)),
    commands: z
      .array(z.string())
      .describe(
        "Run beside the files, they print their rows' BLEU, chrF and TER: with no filter, the stored ones",
      ),
    rows: z.int().describe('How many predictions the filter keeps'),
    allRows: z
      .int()
      .describe('Where it keeps fewer, a file is saved under a name such as hypotheses.2-of-1000.txt'),
  })
  .meta({ id: 'Downloads' });

export type Downloads = z.infer<typeof downloadsSchema>;
export type DownloadName = (typeof DOWNLOAD_NAMES)[number];

export type Portion = Pick<Downloads, 'rows' | 'allRows'>;

/** A part of the rows must not pass for the whole. */
export function savedName(file: DownloadName, { rows, allRows }: Portion): string {
  return rows === allRows ? file : file.replace('.', `.${rows}-of-${allRows}.`);
}

export function describePortion({ rows, allRows }: Portion): string {
  return `${rows === allRows ? '' : `${whole(rows)} of `}${counted(allRows, 'prediction')}`;
}

/** The least common multiple of 1 to 8, the most references that ParaQA has. */
const MOST_TER_COLUMNS = 840;

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}

/**
 * The `sacrebleu` command wants equally many references in every row, and counts an empty one as real. Repeating
 * a row's references changes neither BLEU nor chrF. TER divides by their mean length, which stays the same only
 * where each is repeated equally often; null where that would take too many columns.
 */
function columnsFor(counts: number[]): { plain: number; ter: number | null } {
  const multiple = counts.reduce(
    (all, count) => Math.min((all * count) / greatestDivisor(all, count), 1e9),
    1,
  );
  const plain = Math.max(...counts);
  return { plain, ter: multiple <= Math.max(plain, MOST_TER_COLUMNS) ? multiple : null };
}

/** `counts` are the distinct numbers of references that the predictions have. */
export function downloadsFor(
  counts: number[],
  chrfWordOrder: number,
  nameOf = (file: DownloadName): string => file,
): Omit<Downloads, keyof Portion> {
  const { plain, ter } = columnsFor(counts);
  const sacrebleu = (file: DownloadName, columns: number, metrics: string): string =>
    `sacrebleu ${nameOf(file)}${columns > 1 ? ` --num-refs ${columns}` : ''} ` +
    `--input ${nameOf('hypotheses.txt')} --width 4 --metrics ${metrics}`;
  const metrics = `bleu chrf${ter === plain ? ' ter' : ''} --chrf-word-order ${chrfWordOrder}`;
  const downloads: Omit<Downloads, keyof Portion> = {
    files: ['predictions.jsonl', 'hypotheses.txt', 'references.txt'],
    commands: [sacrebleu('references.txt', plain, metrics)],
  };
  if (ter !== null && ter !== plain) {
    downloads.files.push('references-ter.txt');
    downloads.commands.push(sacrebleu('references-ter.txt', ter, 'ter'));
  }
  return downloads;
}

/** Gives a prediction's line in a file; null where there can be no such file. */
export function lineWriter(
  name: DownloadName,
  counts: number[],
): ((prediction: Prediction) => string) | null {
  if (name === 'predictions.jsonl') return JSON.stringify;
  if (name === 'hypotheses.txt') return ({ hypothesis }) => hypothesis;
  const length = columnsFor(counts)[name === 'references.txt' ? 'plain' : 'ter'];
  if (length === null) return null;
  // A copy ends in a space, which no metric sees, and by which `verbalab score` knows to leave it out.
  return ({ references }) =>
    Array.from({ length }, (_, at) => references[at] ?? `${references[at % references.length]} `).join('\t');
}
