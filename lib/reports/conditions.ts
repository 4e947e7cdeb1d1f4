import { type SettingName, type Spec, varyingSettings } from '../domain/spec.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { grouped } from '../platform/grouped.ts';
import { numberIn } from '../platform/numbers.ts';
import { briefValue, tagOf } from './long-text.ts';
import type { ReportExperiment } from './types.ts';

export interface Specified {
  spec: Spec;
}

/** Experiments that differ in nothing but their seed. Nothing else is ever averaged into a cell. */
export interface Condition extends Specified {
  runs: ReportExperiment[];
}

export type Group<Item = Condition> = [Item, ...Item[]];

export function validates({ spec, runs }: Condition): boolean {
  return spec.validationFraction > 0 || runs.some((run) => run.origin.validation);
}

/** The model's name, without the revision that its label may hold. */
export function modelNameOf({ runs: [run] }: Condition): string {
  return (run!.written ?? run!.spec).model;
}

export function keyOf({ spec }: Specified, names: readonly SettingName[]): string {
  return names.map((name) => spec[name]).join('\n');
}

/** In the order of first appearance, which is that of the sweep file. */
export function groupBy<Item extends Specified>(
  items: readonly Item[],
  names: readonly SettingName[],
): Group<Item>[] {
  return [...grouped(items, (item) => keyOf(item, names)).values()];
}

export function varies(items: readonly Specified[], name: SettingName): boolean {
  const first = items[0]?.spec[name];
  return items.some(({ spec }) => spec[name] !== first);
}

export function varyingIn(items: readonly Specified[]): SettingName[] {
  return varyingSettings(items.map(({ spec }) => spec));
}

export function valuesOf<Name extends SettingName>(items: readonly Specified[], name: Name): Spec[Name][] {
  return [...new Set(items.map(({ spec }) => spec[name]))];
}

export function without(names: readonly SettingName[], ...unwanted: SettingName[]): SettingName[] {
  return names.filter((name) => !unwanted.includes(name));
}

export function conditionsOf(experiments: readonly ReportExperiment[], seedsApart: boolean): Condition[] {
  const names = varyingIn(experiments).filter((name) => seedsApart || name !== 'seed');
  return groupBy(experiments, names).map((runs) => ({ spec: runs[0].spec, runs }));
}

export function listed(items: readonly unknown[], separator = ', ', limit = 12): string {
  const shown = items.slice(0, limit).map(String).join(separator);
  return items.length > limit ? `${shown} and ${items.length - limit} more` : shown;
}

/** The value of a setting that a user's text names; `1e-4` names 0.0001, and its tag a prompt. */
export function valueNamed(items: readonly Specified[], name: SettingName, text: string): Spec[SettingName] {
  const values = valuesOf(items, name);
  const namesOf = (one: unknown): string[] =>
    name === 'prompt' && typeof one === 'string' ? [one, briefValue(name, one), tagOf(one)] : [String(one)];
  const value = values.find((one) =>
    typeof one === 'number' ? one === numberIn(text) : namesOf(one).includes(text),
  );
  if (value !== undefined) return value;
  throw new InvalidInputError(
    `no experiment has ${name} ${JSON.stringify(text)}; there are ${listed(values.map((one) => briefValue(name, one)))}`,
  );
}
