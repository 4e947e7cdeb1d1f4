import type { Answer, Machine } from './contestant.ts';

export interface Figure {
  name: string;
  unit: '×' | '%' | 's' | 'ms' | 'GB' | '';
  median: number;
  min: number;
  max: number;
  samples: number;
}

export const PEERS = ['stock', 'tuned', 'limit'] as const;

export type Peer = (typeof PEERS)[number];

export interface BenchOptions extends Machine {
  model: string;
  languageModel: string;
  bertScoreModel: string;
  /** The most that a decoder-only model or a metric's model gets at once. */
  rows?: number;
  /** Overrides each suite's own number. */
  rounds?: number;
  against: Peer[];
  compile: boolean;
  ctranslate: boolean;
  /** Does what it would on a card, at a size that only shows that it works. */
  rehearsal?: boolean;
  /** Where the `cell` suite leaves its results. */
  archive?: string;
}

export const isForCard = ({ device, rehearsal }: BenchOptions): boolean =>
  device === 'cuda' || rehearsal === true;

export type Suite = (options: BenchOptions) => Promise<Figure[]>;

export function figure(name: string, unit: Figure['unit'], values: readonly number[]): Figure {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
  return { name, unit, median, min: sorted[0]!, max: sorted.at(-1)!, samples: sorted.length };
}

export const secondsOf = (answers: readonly Answer[]): number[] => answers.map(({ seconds }) => seconds);

/** Round by round, so that both sides of a ratio met the same machine. */
export function ratios(numerators: readonly number[], denominators: readonly number[], scale = 1): number[] {
  return numerators.map((value, round) => (scale * value) / denominators[round]!);
}

/** Of the card where there is one. */
export function peakOf(name: string, answers: readonly Answer[]): Figure {
  const { peakBytes, peakDeviceBytes } = answers.at(-1)!;
  return figure(peakDeviceBytes === null ? name : `${name}, on the card`, 'GB', [
    (peakDeviceBytes ?? peakBytes) / 1e9,
  ]);
}

export function describe({ name, unit, median, min, max, samples }: Figure): string {
  const round = (value: number): string =>
    String(Number.isInteger(value) ? value : Number(value.toPrecision(3)));
  const value = `${round(median)}${/^\w/.test(unit) ? ' ' : ''}${unit}`;
  return `${name.padEnd(78)} ${value.padStart(9)}${samples > 1 ? `  (${round(min)} to ${round(max)}, n = ${samples})` : ''}`;
}
