import { SETTING_NAMES, type SettingName, type Spec, namesWhere, settingOf } from '../domain/spec.ts';
import { groupBy, varies, without, type Condition, type Specified } from './conditions.ts';
import { briefValue } from './long-text.ts';

/** The settings that name a part, a row and a column. Together they tell every two conditions apart. */
export interface Layout {
  parts: SettingName[];
  rows: SettingName[];
  columns: SettingName[];
}

/** Scores under different values of these are not scores on one benchmark, so they get parts of their own. */
const BENCHMARK = namesWhere(({ role }) => role === 'benchmark');

/** A cause comes before what follows it: the model or its adapter before the rate, the protocol before its cap. */
const CANDIDATES = without(
  [
    ...new Set<SettingName>([
      'model',
      'dataset',
      'protocol',
      'masking',
      'adapter',
      ...namesWhere(({ group }) => group === 'source'),
      ...SETTING_NAMES,
    ]),
  ],
  'seed',
);

export function axesOf({ parts, rows, columns }: Layout): SettingName[] {
  return [...parts, ...rows, ...columns];
}

/** The settings that must be shown besides `shown`, so that no two conditions fall into one cell. */
export function separating(conditions: readonly Condition[], shown: readonly SettingName[]): SettingName[] {
  const crowded = (groups: Condition[][]): Condition[][] => groups.filter((group) => group.length > 1);
  const needed: SettingName[] = [];
  let groups = crowded(groupBy(conditions, shown));
  for (const name of CANDIDATES) {
    if (!groups.some((group) => varies(group, name))) continue;
    needed.push(name);
    groups = crowded(groups.flatMap((group) => groupBy(group, [name])));
  }
  return needed;
}

/**
 * The settings that must be shown besides `shown`, so that no scores on two benchmarks stand side by side. Cells of
 * different sweeps may differ in one although no two of them would fall into one cell.
 */
export function benchmarksApart(
  conditions: readonly Condition[],
  shown: readonly SettingName[],
): SettingName[] {
  const apart = shown.filter((name) => BENCHMARK.includes(name));
  const needed: SettingName[] = [];
  for (const name of CANDIDATES.filter((one) => BENCHMARK.includes(one) && varies(conditions, one))) {
    if (groupBy(conditions, [...apart, ...needed]).some((group) => varies(group, name))) needed.push(name);
  }
  return needed;
}

export function layOut(conditions: readonly Condition[], wanted: Layout): Layout {
  const crossed = conditions.some(({ spec }) => spec.testDataset !== spec.dataset);
  const first: SettingName[] = crossed ? [...wanted.parts, 'testDataset'] : wanted.parts;
  const parts = [...first, ...benchmarksApart(conditions, axesOf({ ...wanted, parts: first }))];
  const further = separating(conditions, axesOf({ ...wanted, parts }));
  return { parts, rows: [...wanted.rows, ...further], columns: wanted.columns };
}

export function labelOfValue(name: string, value: Spec[SettingName]): string {
  return String(briefValue(name, value) ?? settingOf(name as SettingName)?.nullIs ?? 'none');
}

export function labelsOf({ spec }: Specified, names: readonly SettingName[]): string[] {
  return names.map((name) => labelOfValue(name, spec[name]));
}

/** Such as `vquanda, protocol standard`. */
export function describe(item: Specified, names: readonly SettingName[]): string {
  return labelsOf(item, names)
    .map((value, at) => (names[at] === 'dataset' || names[at] === 'model' ? value : `${names[at]} ${value}`))
    .join(', ');
}

export function titled(...pieces: string[]): string {
  return pieces.filter(Boolean).join(': ');
}
