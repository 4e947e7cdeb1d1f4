import type { SpecialTokens } from './architecture.ts';

export interface Candidates {
  ids: number[];
  logProbabilities: ArrayLike<number>;
}

/** A decoder in the middle of a batch. It starts with one empty hypothesis for each source. */
export interface Stepper {
  /** Called between steps. Goes on with the hypotheses `parents`: equally many, in order, for each of `sources`. */
  rearrange(parents: readonly number[], sources: readonly number[]): void;
  /** Appends a token to each hypothesis, and gives the best one to follow it. */
  best(ids: readonly number[]): number[];
  /** The same with up to `count` candidates for each, best first: [hypotheses, candidates]. */
  likeliest(ids: readonly number[], count: number): Candidates;
}

/** One that may answer later, as a runtime in a browser does. */
export interface LateStepper extends Pick<Stepper, 'rearrange'> {
  best(ids: readonly number[]): number[] | Promise<number[]>;
  likeliest(ids: readonly number[], count: number): Candidates | Promise<Candidates>;
}

/** A search that pauses at each of its stepper's answers, so that one text serves both kinds of stepper. */
export type Steps<Result = Generated[]> = Generator<unknown, Result, unknown>;

export function* answered<Value>(answer: Value | Promise<Value>): Steps<Value> {
  return (yield answer) as Value;
}

export function runNow(steps: Steps): Generated[] {
  let step = steps.next();
  while (!step.done) step = steps.next(step.value);
  return step.value;
}

export async function runAwaiting(steps: Steps): Promise<Generated[]> {
  let step = steps.next();
  while (!step.done) step = steps.next(await step.value);
  return step.value;
}

export interface SearchSettings {
  tokens: SpecialTokens;
  beams: number;
  maxNewTokens: number;
  /** For each source, a cap in place of `maxNewTokens`. */
  caps?: readonly number[];
  /** Lets a greedy search leave a few outputs that go on and on unfinished, and short of their caps. */
  leavesStragglers?: boolean;
}

export const endsOf = ({ end, stops = [] }: SpecialTokens): Set<number> => new Set([end, ...stops]);

export const settingsFor = (source: number, settings: SearchSettings): SearchSettings => ({
  ...settings,
  maxNewTokens: settings.caps?.[source] ?? settings.maxNewTokens,
});

export interface Generated {
  /** Without the start token; with the opening and end tokens where they were written. */
  ids: number[];
  /** `length` also when the end token was forced on a model that would have gone on. */
  stopReason: 'end' | 'length';
}

/** The token that must be written as number `length`, whatever the model prefers. */
export function forcedToken(length: number, { tokens, maxNewTokens }: SearchSettings): number | undefined {
  if (tokens.forcesEnd && length === maxNewTokens) return tokens.end;
  return length === 1 ? tokens.opening : undefined;
}
