/** In order: each stage takes on trust what the next one checks. */
export const STAGES = ['score', 'decode', 'train'] as const;

export type Stage = (typeof STAGES)[number];

export interface Difference {
  /** Such as `scores.bleu.score` or `references`. */
  field: string;
  /** Null where that side lacks it. */
  stored: unknown;
  found: unknown;
  /** Found minus stored, of numbers. */
  by?: number;
}

export interface RowDifference extends Difference {
  /** In the test set, from 1. */
  row: number;
}

/** One kind of thing that was compared. */
export interface Finding {
  what: string;
  differences: (Difference | RowDifference)[];
}

export interface Gap {
  what: string;
  reason: string;
}

export interface Check {
  stage: Stage;
  /** `skipped`: it was not asked for, or does not apply. `incomplete`: it should have run, and could not. */
  outcome: 'equal' | 'differs' | 'incomplete' | 'skipped';
  equal: string[];
  differs: Finding[];
  unchecked: Gap[];
  /** What in the provenance could explain a difference. */
  causes: string[];
  ranOn: { device: string; engine: string | null } | null;
}

export function checkOf(stage: Stage, findings: Finding[], unchecked: Gap[] = []): Check {
  const differs = findings.filter(({ differences }) => differences.length > 0);
  return {
    stage,
    outcome: differs.length > 0 ? 'differs' : 'equal',
    equal: findings.filter((finding) => !differs.includes(finding)).map(({ what }) => what),
    differs,
    unchecked,
    causes: [],
    ranOn: null,
  };
}

export function notChecked(stage: Stage, outcome: 'incomplete' | 'skipped', gap: Gap): Check {
  return { ...checkOf(stage, [], [gap]), outcome };
}
