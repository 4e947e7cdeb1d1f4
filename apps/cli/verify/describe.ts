import type { Experiment } from '../../../lib/client/index.ts';
import type { Check, Difference, Finding, RowDifference } from '../../../lib/evaluation/verify/check.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';

export interface Verification extends Pick<Experiment, 'id' | 'spec' | 'rows' | 'provenance'> {
  checks: Check[];
  exitCode: number;
}

const MOST_LINES = 6;
const MOST_ROW_NUMBERS = 20;
const LONGEST_VALUE = 160;

/** Text from an archive must not pass for a line of the report. */
const oneLine = (text: string): string => text.replaceAll('\n', ' ');

const figure = (value: number): string => String(Number(value.toPrecision(6)));

function shown(value: unknown): string {
  if (value === null) return 'none';
  const text = typeof value === 'number' ? figure(value) : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

function describeDifference(difference: Difference | RowDifference): string {
  const { field, stored, found, by } = difference;
  const row = 'row' in difference ? `row ${difference.row}, ` : '';
  const amount =
    by === undefined
      ? ''
      : ` (${by > 0 ? '+' : ''}${Math.abs(by) < 1e-3 ? by.toExponential(1) : Number(by.toPrecision(3))})`;
  return `${row}${field.replace(/^scores\.|\.score$/g, '')}: stored ${shown(stored)}, found ${shown(found)}${amount}`;
}

function describeFinding({ what, differences }: Finding): string[] {
  const rows = [...new Set(differences.flatMap((difference) => ('row' in difference ? difference.row : [])))];
  const listed = rows.slice(0, MOST_ROW_NUMBERS).join(', ') + (rows.length > MOST_ROW_NUMBERS ? ', …' : '');
  const more = differences.length - MOST_LINES;
  return [
    `differs: ${what}${rows.length > 0 ? `, in ${counted(rows.length, 'row')}: ${listed}` : ''}`,
    ...differences.slice(0, MOST_LINES).map((difference) => `  ${describeDifference(difference)}`),
    ...(more > 0 ? [`  and ${whole(more)} more, which --json lists`] : []),
  ];
}

function describeCheck({ stage, outcome, equal, differs, unchecked, causes, ranOn }: Check): string {
  const explanation =
    causes.length > 0
      ? ['what could explain it:', ...causes.map((cause) => `  ${cause}`)]
      : ['nothing in the provenance explains it'];
  const lines = [
    ...(ranOn?.engine ? [`ran with ${ranOn.engine} on ${ranOn.device}`] : []),
    ...(equal.length > 0 ? [`equal: ${equal.join('; ')}`] : []),
    ...differs.flatMap(describeFinding),
    ...unchecked.map(({ what, reason }) => `not checked: ${what}: ${reason}`),
    ...(outcome === 'differs' ? explanation : []),
  ];
  return [`${stage}: ${outcome}`, ...lines].map(oneLine).join('\n  ');
}

export function describeVerification({ id, spec, rows, provenance, checks }: Verification): string {
  const origin = provenance.imported ? ', imported' : '';
  return [
    oneLine(`${id}: ${spec.model} on ${counted(rows ?? 0, 'row')} of ${spec.testDataset}${origin}`),
    ...checks.map(describeCheck),
  ].join('\n\n');
}
