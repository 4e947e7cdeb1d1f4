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
import { likelyMeaningOf } from './setting-names.ts';
import {
  SETTING_NAMES,
  specSchema,
  type SettingName,
  type Spec,
  namesWhere,
  UNKNOWN_SETTINGS,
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

const choicesSchema = z
  .strictObject(
    Object.fromEntries(SETTING_NAMES.map((name) => [name, oneOrMany(specSchema.shape[name])])),
    UNKNOWN_SETTINGS,
  )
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
  const belongs = 'belongs under base or grid';
  const own = nearest(key, Object.keys(sweepSchema.shape));
  const meaning = own ? undefined : likelyMeaningOf(key);
  if (!meaning) return unknownKey(key, didYouMean(own));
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
        .describe('Cells to leave out'),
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

/** Looks at the raw input, so that a missing model is reported together with every other fault. */
function missingSettings(input: unknown): FieldError[] {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return [];
  const { base, grid } = input as Sweep;
  return namesWhere((setting) => !('default' in setting || setting.presets || setting.defaultFrom))
    .filter((name) => base?.[name] === undefined && grid?.[name] === undefined)
    .map((name) => ({ pointer: pointerTo('base', name), detail: 'is required, in base or in grid' }));
}

/** For `seed: { values: [1, 2] }`. */
function explainWrapped(error: FieldError, input: unknown): FieldError {
  const [, part = '', name = ''] = error.pointer.split('/');
  const given = isMapping(input) && isMapping(input[part]) && input[part][name];
  const key = isMapping(given) && ['value', 'values'].find((wrapper) => wrapper in given);
  if (!key || !SETTING_NAMES.includes(name as SettingName)) return error;
  return { ...error, detail: `${error.detail}; write what W&B has under "${key}" straight after ${name}` };
}

function checkSize(sweep: Sweep): void {
  const cells = Object.values(sweep.grid ?? {}).reduce<bigint>(
    (product, choice) => product * BigInt(new Set(listOf<unknown>(choice)).size),
    1n,
  );
  if (cells <= SWEEP_LIMITS.cells) return;
  const [asked, limit] = [cells, SWEEP_LIMITS.cells].map(whole);
  throw new ValidationError([
    { pointer: '/grid', detail: `has ${asked} cells, and the limit is ${limit}; split the sweep` },
  ]);
}

export function parseSweep(input: unknown): Sweep {
  const missing = missingSettings(input);
  let sweep: Sweep;
  try {
    sweep = validate(sweepSchema, input);
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    throw new ValidationError([...error.errors.map((field) => explainWrapped(field, input)), ...missing]);
  }
  if (missing.length > 0) throw new ValidationError(missing);
  checkSize(sweep);
  return sweep;
}

/** Every value that a cell may get for a setting, with the pointer of the first place that gives it. */
export function mentions<Name extends SettingName>(sweep: Sweep, name: Name): Map<Spec[Name], string> {
  const found = new Map<unknown, string>();
  const note = (value: unknown, ...path: PropertyKey[]): void => {
    if (value !== undefined && !found.has(value)) found.set(value, pointerTo(...path));
  };
  const axis: unknown = sweep.grid?.[name];
  if (Array.isArray(axis)) axis.forEach((value, index) => note(value, 'grid', name, index));
  else if (axis === undefined) note(sweep.base?.[name], 'base', name);
  else note(axis, 'grid', name);
  sweep.overrides?.forEach(({ set }, index) => note(set[name], 'overrides', index, 'set', name));
  return found as Map<Spec[Name], string>;
}

export const sweepCountsSchema = z
  .object({
    experiments: countSchema,
    trainings: countSchema.describe('The distinct trainings that the sweep needs'),
    reused: countSchema.describe('Those of them that existed already'),
  })
  .meta({ id: 'SweepCounts' });

export type SweepCounts = z.infer<typeof sweepCountsSchema>;
