// A study is one user's ratings under one name on one test set, over all the systems that were rated.
import type { RatingValues } from '../domain/ratings.ts';
import { type Agreement, agreementOf } from '../metrics/agreement.ts';
import type { SentenceStatistics } from '../metrics/scores.ts';
import { grouped } from '../platform/grouped.ts';
import { counted } from '../platform/numbers.ts';
import type { Condition } from './conditions.ts';
import { writeAlpha } from './rating-wording.ts';
import type { ReportExperiment } from './types.ts';

/** What `ReportExperiment.rated` is the JSON of. */
export interface Rated {
  /** `values` are left out where they could tell nothing: of a lone rater, unless scores are compared with them. */
  raters: { name: string; owner: string; rater: string; values: RatingValues | null }[];
  /** Those that any of these values rate. `output` is a digest of the text, in which case plays no part. */
  rows: { place: number; index: number; output: string; statistics: SentenceStatistics | null }[];
  /** Each prediction's own number in every score beyond the five. These and `statistics` are only for correlations. */
  added: { name: string; signature: string; values: RatingValues }[];
}

export interface RatedRun {
  run: ReportExperiment;
  rated: Rated;
}

export interface Study {
  name: string;
  /** The name, with whatever tells it from other studies under that name. */
  label: string;
  runs: RatedRun[];
}

export function studiesOf(conditions: readonly Condition[], names: readonly string[]): Study[] {
  const runs = new Map(
    conditions.flatMap((condition) => condition.runs.map((run) => [run.evaluationKey, run])),
  );
  const all = [...runs.values()].flatMap((run) =>
    run.rated ? { run, rated: JSON.parse(run.rated) as Rated } : [],
  );
  return names.flatMap((name) => {
    const members = all.flatMap((one) => {
      const owner = one.rated.raters.find((rater) => rater.name === name)?.owner;
      return owner === undefined ? [] : { ...one, owner, test: one.run.origin.test.test };
    });
    const differIn = (trait: 'owner' | 'test'): boolean =>
      members.some((one) => one[trait] !== members[0]![trait]);
    return [...grouped(members, ({ owner, test }) => `${test} ${owner}`).values()].map((study) => {
      const [{ owner, run }] = study;
      const label = [
        name,
        differIn('owner') && `of ${owner}`,
        differIn('test') && `on ${run.spec.testDataset}`,
      ];
      return { name, label: label.filter(Boolean).join(' '), runs: study };
    });
  });
}

export interface StudyAgreement extends Agreement {
  raters: number;
  /** Distinct ones that anyone has rated. */
  outputs: number;
}

/** An output that several systems wrote was rated once, and counting it for each would overstate the evidence. */
export function agreementIn({ name, runs }: Study): StudyAgreement {
  const raters = new Set<string>();
  const units = new Map<string, number[]>();
  for (const { rated } of runs) {
    const own = rated.raters.filter((rater) => rater.name === name);
    for (const { rater } of own) raters.add(rater);
    for (const { place, index, output } of rated.rows) {
      const given = own.flatMap(({ rater, values }) => {
        const value = values?.[place] ?? null;
        return value === null ? [] : { rater, value };
      });
      if (given.length > 0)
        units.set(
          JSON.stringify([index, output, given]),
          given.map(({ value }) => value),
        );
    }
  }
  return { ...agreementOf([...units.values()]), raters: raters.size, outputs: units.size };
}

export function agreementNotes(conditions: readonly Condition[], names: readonly string[]): string[] {
  return studiesOf(conditions, names).map((study) => {
    const agreement = agreementIn(study);
    const start = `${study.label} has ${counted(agreement.raters, 'rater')}`;
    if (agreement.raters === 1) return `${start}.`;
    if (agreement.units === 0) return `${start}, of whom no two rated the same output.`;
    return (
      `${start}. Krippendorff's alpha is ${writeAlpha(agreement)}, ` +
      `over the ${counted(agreement.units, 'distinct output')} that several of them rated.`
    );
  });
}
