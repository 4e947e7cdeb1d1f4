import {
  type AnySettingName,
  SETTING_NAMES,
  type SettingName,
  type Spec,
  completeSpec,
  withMetrics,
} from '../domain/spec.ts';
import { axisOf, listOf, REQUIRED_SETTINGS, valuesOf, type Choices, type Sweep } from '../domain/sweep.ts';
import type { ModelIdentity } from '../models/family.ts';
import { loraLearningRate } from '../models/pretrained/adapter.ts';
import { whole } from '../platform/numbers.ts';
import { mapPaced, paced } from '../platform/paced.ts';
import { pointerTo, quote } from '../platform/validation.ts';
import { isCheckpoint } from './unused-settings.ts';

const ADAPTER_EPOCHS = 3;

type Settings = Partial<Spec>;

/** What the sweep itself says about a cell, before any override. */
interface Cell {
  settings: Settings;
  /** Its place in `include`, unless it is of the grid. */
  included?: number;
}

export type Identify = (model: string) => Pick<ModelIdentity, 'canonicalName'> & { defaults: Settings };

export interface Expansion {
  specs: Spec[];
  /** Where in the file a setting of one of `specs` is given, or would be. */
  placeOf: (spec: Spec, setting: AnySettingName) => string;
  warnings: string[];
}

/** An adapter has a rate of its own, and is trained even on a model that is only prompted by default. */
function defaultsFor({ model, adapter }: Settings, ofModel: Settings): Settings {
  if (adapter !== 'lora' || !ofModel.learningRate || !isCheckpoint(model!)) return ofModel;
  return {
    ...ofModel,
    learningRate: loraLearningRate(ofModel.learningRate),
    epochs: ofModel.epochs || ADAPTER_EPOCHS,
  };
}

/** The last axis changes fastest, as in nested loops. */
function* gridCells({ base, grid }: Sweep): Generator<Cell> {
  const axes = Object.entries(grid ?? {})
    .map(([name, axis]) => ({ name, values: valuesOf(axis) }))
    .filter(({ values }) => values.length > 0);
  const settings: Record<string, unknown> = { ...base };
  function* fill(depth: number): Generator<Cell> {
    const axis = axes[depth];
    if (!axis) return yield { settings: { ...settings } };
    for (const value of axis.values) {
      settings[axis.name] = value;
      yield* fill(depth + 1);
    }
  }
  yield* fill(0);
}

function* allCells(sweep: Sweep): Generator<Cell> {
  yield* gridCells(sweep);
  for (const [included, own] of (sweep.include ?? []).entries())
    yield { settings: { ...sweep.base, ...own }, included };
}

function placeIn(
  sweep: Sweep,
  { settings, included }: Cell,
  overrides: number[],
  name: AnySettingName,
): string {
  const isOwn = included !== undefined && sweep.include![included]![name] !== undefined;
  const override = overrides.findLast((index) => sweep.overrides![index]!.set[name] !== undefined);
  if (override !== undefined && !isOwn) return pointerTo('overrides', override, 'set', name);
  if (included !== undefined) return pointerTo('include', included, name);
  const axis = axisOf(sweep, name);
  if (axis === undefined) return pointerTo('base', name);
  return pointerTo('grid', name, ...(Array.isArray(axis) ? [axis.indexOf(settings[name])] : []));
}

/** Warns once of each thing that is amiss with cells of `include`, however many they are. */
class IncludeWarnings {
  readonly #cells = new Map<string, number[]>();
  /** Those that only the grid sets, and that a cell may be thought to take from it. */
  readonly #axes: [name: SettingName, values: Set<unknown>][];

  constructor({ base, grid }: Sweep) {
    const names = SETTING_NAMES.filter((name) => grid?.[name] !== undefined && base?.[name] === undefined);
    this.#axes = names.map((name) => [name, new Set(valuesOf(grid![name]))]);
  }

  check(index: number, given: Settings, spec: Spec, isRepeated: boolean): void {
    if (isRepeated) return this.#add(index, 'is a cell that the sweep has already');
    for (const [name, values] of this.#axes) {
      if (given[name] === undefined && !values.has(spec[name]))
        this.#add(index, `takes nothing from the grid, and so has ${name} ${quote(spec[name])}`);
    }
  }

  #add(index: number, warning: string): void {
    if (!this.#cells.has(warning)) this.#cells.set(warning, []);
    this.#cells.get(warning)!.push(index);
  }

  warnings(): string[] {
    return [...this.#cells].map(
      ([warning, [first, ...more]]) =>
        `/include/${first} ${warning}${more.length > 0 ? ` (and ${whole(more.length)} more like it)` : ''}`,
    );
  }
}

/** Remembers what it has matched, because a rule or a value that never does is most likely a mistake. */
class Rule {
  readonly #pointer: string;
  readonly #conditions: [name: SettingName, values: Set<unknown>, unmatched: Set<unknown>][];
  #used = false;

  constructor(pointer: string, choices: Choices) {
    this.#pointer = pointer;
    this.#conditions = SETTING_NAMES.filter((name) => choices[name] !== undefined).map((name) => [
      name,
      new Set(listOf<unknown>(choices[name])),
      new Set(listOf<unknown>(choices[name])),
    ]);
  }

  matches(spec: Spec): boolean {
    const matches = this.#conditions.every(([name, values]) => values.has(spec[name]));
    if (!matches) return false;
    this.#used = true;
    for (const [name, , unmatched] of this.#conditions) unmatched.delete(spec[name]);
    return true;
  }

  warnings(): string[] {
    if (!this.#used) return [`${this.#pointer} matches no cell`];
    return this.#conditions
      .filter(([, , unmatched]) => unmatched.size > 0)
      .map(([name, , [first]]) => `${this.#pointer} matches no cell with ${name} ${JSON.stringify(first)}`);
  }
}

/**
 * Rules see a cell with its defaults filled in, as it is before any override. A cell of `include` was asked for by
 * itself, so no rule leaves it out or changes what it says.
 */
export async function expandSweep(sweep: Sweep, identify: Identify): Promise<Expansion> {
  const exclusions = await mapPaced(
    sweep.exclude ?? [],
    (choices, index) => new Rule(`/exclude/${index}`, choices),
  );
  const overrides = await mapPaced(
    sweep.overrides ?? [],
    ({ when }, index) => new Rule(`/overrides/${index}`, when),
  );
  const resolve = (settings: Settings): Spec =>
    completeSpec(settings, defaultsFor(settings, identify(settings.model!).defaults));
  const ofInclude = new IncludeWarnings(sweep);
  const spellings = new Map<string, string>();
  const seen = new Map<string, Spec>();
  const origins = new Map<Spec, [cell: Cell, overrides: number[]]>();

  for await (const cell of paced(allCells(sweep))) {
    const { settings, included } = cell;
    if (REQUIRED_SETTINGS.some((name) => settings[name] === undefined)) continue;
    const plain = resolve(settings);
    if (included === undefined && exclusions.filter((rule) => rule.matches(plain)).length > 0) continue;
    const matching = overrides.flatMap((rule, index) => (rule.matches(plain) ? [index] : []));
    const sets = matching.map((index) => sweep.overrides![index]!.set);
    const own = included === undefined ? {} : sweep.include![included];
    const given = Object.assign({}, settings, ...sets, own) as Settings;
    const spec = sets.length > 0 ? resolve(given) : plain;

    // Two names of one model would otherwise make two rows of every table.
    const { canonicalName } = identify(spec.model);
    if (!spellings.has(canonicalName)) spellings.set(canonicalName, spec.model);
    spec.model = spellings.get(canonicalName)!;
    const identity = JSON.stringify(Object.values({ ...spec, metrics: null }));
    const first = seen.get(identity);
    if (included !== undefined) ofInclude.check(included, given, spec, first !== undefined);
    if (first) {
      first.metrics = withMetrics(first, spec.metrics).metrics;
    } else {
      seen.set(identity, spec);
      origins.set(spec, [cell, matching]);
    }
  }

  return {
    specs: [...origins.keys()],
    placeOf: (spec, setting) => placeIn(sweep, ...origins.get(spec)!, setting),
    warnings: [...exclusions, ...overrides, ofInclude].flatMap((source) => source.warnings()),
  };
}
