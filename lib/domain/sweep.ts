import { z } from 'zod';
import { didYouMean, nearest } from '../platform/guess.ts';
import { whole } from '../platform/numbers.ts';
import { isMapping } from '../platform/retype.ts';
import {
  firstFaults,
  pointerTo,
  unknownKey,
  unknownKeys,
  validate,
  ValidationError,
  type FieldError,
  label,
} from '../platform/validation.ts';
import { countSchema } from './fields.ts';
import { hintForSetting, likelyMeaningOf } from './setting-names.ts';
import {
  type AnySettingName,
  defaultOf,
  isAdded,
  SETTING_NAMES,
  specSchema,
  type SettingName,
  type Spec,
  namesWhere,
} from './spec.ts';

export const SWEEP_LIMITS = {
  cells: 20_000,
  rules: 200,
  models: 100,
  uploadedCells: 100,
  tags: 20,
  noteCharacters: 10_000,
  bytes: 1024 * 1024,
  /** With YAML's aliases written out. */
  expandedBytes: 16 * 1024 * 1024,
} as const;

/** For each setting, one value or a list of them. */
export type Choices = { [Name in SettingName]?: Spec[Name] | Spec[Name][] };

export function oneOrMany(schema: z.ZodType): z.ZodType {
  return z.union([schema, z.array(schema).min(1).max(SWEEP_LIMITS.cells).check(firstFaults())]).optional();
}

function describeStrayChoice(key: string): string {
  const setting = likelyMeaningOf(key)?.setting;
  if (!setting || !isAdded(setting)) return unknownKey(key, hintForSetting(key));
  const place = 'tells no cells apart, so it belongs under base, include or the set of an override';
  return setting === key ? place : unknownKey(key, `${didYouMean(setting)} It ${place}`);
}

const choicesSchema = z
  .strictObject(Object.fromEntries(SETTING_NAMES.map((name) => [name, oneOrMany(specSchema.shape[name])])), {
    error: unknownKeys(describeStrayChoice),
  })
  .meta({ id: 'Choices' }) as z.ZodType<Choices, Choices>;

const settingsSchema = specSchema.partial().meta({ id: 'Settings' });

export const prioritySchema = z.int().min(-100).max(100).describe('Higher goes first; the default is 0');

const trimmedLabel = (maxLength: number): z.ZodString =>
  label(maxLength)
    .refine((text) => text === '' || text.trim() !== '', 'must not be blank')
    .trim();

export const tagSchema = trimmedLabel(50);

/** What people say of a sweep. It joins no key, and can be changed at any time. */
export const sweepLabelsSchema = z.strictObject({
  name: trimmedLabel(200),
  tags: z
    .array(tagSchema)
    .max(SWEEP_LIMITS.tags)
    .check(firstFaults())
    .overwrite((tags) => [...new Set(tags)])
    .describe('Words to find its results by'),
  note: z.string().max(SWEEP_LIMITS.noteCharacters).nullable().describe('Plain text, of any number of lines'),
});

function describeStrayKey(key: string): string {
  const own = nearest(key, Object.keys(sweepSchema.shape));
  const meaning = own ? undefined : likelyMeaningOf(key);
  if (!meaning) return unknownKey(key, didYouMean(own));
  const belongs = isAdded(meaning.setting) ? 'belongs under base' : 'belongs under base or grid';
  if (meaning.setting === key) return `is a setting, which ${belongs}`;
  return unknownKey(
    key,
    `${didYouMean(meaning.setting)} It ${belongs}${meaning.differs ? `, and ${meaning.differs}` : ''}`,
  );
}

export const sweepSchema = z
  .strictObject(
    {
      version: z.literal(1).optional().describe('The version of the sweep format'),
      name: label(200).nullish(),
      tags: sweepLabelsSchema.shape.tags.nullish(),
      note: sweepLabelsSchema.shape.note.optional(),
      priority: prioritySchema.optional(),
      base: settingsSchema.nullish().describe('Settings of every cell'),
      grid: choicesSchema.nullish().describe('One cell for each combination'),
      exclude: z
        .array(choicesSchema)
        .max(SWEEP_LIMITS.rules)
        .check(firstFaults())
        .nullish()
        .describe('Cells of the grid to leave out'),
      include: z
        .array(settingsSchema)
        .max(SWEEP_LIMITS.cells)
        .check(firstFaults())
        .nullish()
        .describe('Further cells, each over base alone'),
      overrides: z
        .array(z.strictObject({ when: choicesSchema, set: settingsSchema }))
        .max(SWEEP_LIMITS.rules)
        .check(firstFaults())
        .nullish()
        .describe('Settings for the cells that match; a later override wins'),
    },
    { error: unknownKeys(describeStrayKey) },
  )
  .meta({ id: 'SweepFile' });

export type Sweep = z.infer<typeof sweepSchema>;

export type SweepLabels = z.infer<typeof sweepLabelsSchema>;

/** A note of nothing but spaces is no note. */
export const noteOf = (text: string | null | undefined): string | null => text?.trim() || null;

/** Those that a sweep starts with. */
export function labelsIn({ name, tags, note }: Pick<Sweep, keyof SweepLabels>): SweepLabels {
  return { name: name ?? 'sweep', tags: tags ?? [], note: noteOf(note) };
}

export function listOf<Value>(choice: Value | Value[]): Value[] {
  return Array.isArray(choice) ? choice : [choice];
}

/** Those without a default. */
export const REQUIRED_SETTINGS = namesWhere(
  (setting) => !('default' in setting || setting.presets || setting.defaultFrom),
);

/** Without a grid, `base` is one cell. But it may also hold just what the cells of `include` share. */
export function hasGridCells({ base, grid, include }: Sweep): boolean {
  const isBaseWhole = REQUIRED_SETTINGS.every((name) => base?.[name] !== undefined);
  return !include?.length || isBaseWhole || Object.values(grid ?? {}).some((axis) => axis !== undefined);
}

/** Looks at the raw input, so that a missing model is reported together with every other fault. */
function missingSettings(input: unknown): FieldError[] {
  if (!isMapping(input)) return [];
  const { base, grid } = input as Sweep;
  const include: unknown[] = Array.isArray(input.include) ? input.include : [];
  const lacking = REQUIRED_SETTINGS.filter((name) => base?.[name] === undefined);
  const ofGrid = lacking
    .filter((name) => grid?.[name] === undefined && hasGridCells({ base, grid, include } as Sweep))
    .map((name) => ({ pointer: pointerTo('base', name), detail: 'is required, in base or in grid' }));
  const ofInclude = include.slice(0, SWEEP_LIMITS.cells).flatMap((cell, index) =>
    lacking
      .filter((name) => isMapping(cell) && cell[name] === undefined)
      .map((name) => ({
        pointer: pointerTo('include', index, name),
        detail: 'is required, here or in base',
      })),
  );
  return [...ofGrid, ...ofInclude];
}

/** For `seed: { values: [1, 2] }`, and for a list in a cell of `include`. */
function explained(error: FieldError, input: unknown): FieldError {
  const [, part = '', name = '', setting] = error.pointer.split('/');
  if (part === 'include' && setting && error.detail.endsWith(', not a list'))
    return { ...error, detail: `${error.detail}; write one cell of include for each value` };
  const given = isMapping(input) && isMapping(input[part]) && input[part][name];
  const key = isMapping(given) && ['value', 'values'].find((wrapper) => wrapper in given);
  if (!key || !SETTING_NAMES.includes(name as SettingName)) return error;
  return { ...error, detail: `${error.detail}; write what W&B has under "${key}" straight after ${name}` };
}

/** Each once, in the order given. */
export function valuesOf(axis: unknown): unknown[] {
  return [...new Set(listOf(axis))].filter((value) => value !== undefined);
}

export function sizeFaults(sweep: Sweep): FieldError[] {
  const ofGrid = Object.values(sweep.grid ?? {}).reduce<bigint>(
    (product, axis) => product * BigInt(valuesOf(axis).length || 1),
    hasGridCells(sweep) ? 1n : 0n,
  );
  const cells = ofGrid + BigInt(sweep.include?.length ?? 0);
  if (cells <= SWEEP_LIMITS.cells) return [];
  const limit = `and the limit is ${whole(SWEEP_LIMITS.cells)}; split the sweep`;
  return ofGrid > SWEEP_LIMITS.cells
    ? [{ pointer: '/grid', detail: `has ${whole(ofGrid)} cells, ${limit}` }]
    : [{ pointer: '/include', detail: `brings the sweep to ${whole(cells)} cells, ${limit}` }];
}

export function parseSweep(input: unknown): Sweep {
  const missing = missingSettings(input);
  let sweep: Sweep;
  try {
    sweep = validate(sweepSchema, input);
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    throw new ValidationError([...error.errors.map((field) => explained(field, input)), ...missing]);
  }
  const faults = [...missing, ...sizeFaults(sweep)];
  if (faults.length > 0) throw new ValidationError(faults);
  return sweep;
}

export function axisOf({ grid }: Sweep, name: AnySettingName): unknown {
  return isAdded(name) ? undefined : grid?.[name];
}

/** Every place that may give a cell its value for a setting. */
export function mentions<Name extends AnySettingName>(
  sweep: Sweep,
  name: Name,
): { value: Spec[Name]; pointer: string }[] {
  const found: { value: Spec[Name]; pointer: string }[] = [];
  const note = (value: unknown, ...path: PropertyKey[]): void => {
    if (value !== undefined) found.push({ value: value as Spec[Name], pointer: pointerTo(...path) });
  };
  const axis = axisOf(sweep, name);
  if ((axis === undefined && hasGridCells(sweep)) || sweep.include?.some((cell) => cell[name] === undefined))
    note(sweep.base?.[name], 'base', name);
  if (Array.isArray(axis)) axis.forEach((value, index) => note(value, 'grid', name, index));
  else note(axis, 'grid', name);
  sweep.include?.forEach((cell, index) => note(cell[name], 'include', index, name));
  sweep.overrides?.forEach(({ set }, index) => note(set[name], 'overrides', index, 'set', name));
  return found;
}

/** The settings that the grid and `include` vary. */
export function axesIn(sweep: Sweep): SettingName[] {
  const { base, grid, include } = sweep;
  return SETTING_NAMES.filter((name) => {
    const shared = base?.[name] === undefined ? defaultOf(name, base ?? {}) : base[name];
    const given = [
      ...(hasGridCells(sweep) ? listOf<unknown>(grid?.[name]) : []),
      ...(include ?? []).map((cell) => cell[name]),
    ];
    return new Set(given.map((value) => (value === undefined ? shared : value))).size > 1;
  });
}

export const sweepCountsSchema = z
  .object({
    experiments: countSchema,
    trainings: countSchema.describe('The distinct trainings that the sweep needs'),
    reused: countSchema.describe('Those of them that existed already'),
  })
  .meta({ id: 'SweepCounts' });

export type SweepCounts = z.infer<typeof sweepCountsSchema>;
