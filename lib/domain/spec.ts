// All that follows from the table of settings.
import { z } from 'zod';
import { unknownKey, unknownKeys } from '../platform/validation.ts';
import { isEndpoint } from './endpoint.ts';
import { hintForSetting } from './setting-names.ts';
import { GROUPS, SETTINGS, type Group, type Setting } from './settings.ts';
import { isUploaded } from './upload.ts';

type Table = typeof SETTINGS;

export type AnySettingName = keyof Table;

/** Those that tell cells apart. Two cells that differ only in the scores that they ask for are one system. */
export type SettingName = Exclude<AnySettingName, keyof AddedSettings>;

/** One experiment, with every setting resolved. */
export type Spec = { -readonly [Name in AnySettingName]: z.output<Table[Name]['schema']> };

type Having<Facts> = { [Name in AnySettingName as Table[Name] extends Facts ? Name : never]: Spec[Name] };

export type SettingsOf<Of extends Group> = Having<{ group: Of }>;
export type TrainingSettings = SettingsOf<(typeof GROUPS.training)[number]>;
export type EvaluationSettings = SettingsOf<(typeof GROUPS.evaluation)[number]>;
export type Recipe = SettingsOf<'recipe'>;
export type DecodingSettings = SettingsOf<'decoding'>;
export type ScoringSettings = SettingsOf<'scoring'>;
export type AddedSettings = SettingsOf<'added'>;
export type ModelDefaults = Having<{ defaultFrom: 'model' }>;
export type Masking = Spec['masking'];
/** They decide how a row is put to a model. */
export type TextSettings = Pick<Spec, 'masking'> & Partial<Pick<Spec, 'case'>>;

export const ALL_SETTING_NAMES = Object.keys(SETTINGS) as AnySettingName[];

export const isAdded = (name: AnySettingName): name is keyof AddedSettings =>
  SETTINGS[name].group === 'added';

export const SETTING_NAMES = ALL_SETTING_NAMES.filter((name): name is SettingName => !isAdded(name));

export const settingOf = (name: AnySettingName): Setting => SETTINGS[name];

/** The words that a setting takes, where they are a fixed list. */
export function choicesOf(name: AnySettingName): string[] | undefined {
  const { schema } = settingOf(name);
  const given = schema instanceof z.ZodNullable || schema instanceof z.ZodArray ? schema.unwrap() : schema;
  return given instanceof z.ZodEnum ? given.options.map(String) : undefined;
}

export function namesWhere(holds: (setting: Setting) => unknown): SettingName[] {
  return SETTING_NAMES.filter((name) => holds(settingOf(name)));
}

/** What `valueOf` gives for each setting, in the table's order. Undefined leaves a setting out. */
function collect<Result>(valueOf: (setting: Setting, name: AnySettingName) => unknown): Result {
  const values: Record<string, unknown> = {};
  for (const name of ALL_SETTING_NAMES) {
    const value = valueOf(settingOf(name), name);
    if (value !== undefined) values[name] = value;
  }
  return values as Result;
}

export const UNKNOWN_SETTINGS = { error: unknownKeys((key) => unknownKey(key, hintForSetting(key))) };

export const specSchema = z.strictObject(
  collect<{ [Name in AnySettingName]: Table[Name]['schema'] }>(({ schema, description }) =>
    schema.describe(description),
  ),
  UNKNOWN_SETTINGS,
);

export const DEFAULTS = collect<Having<{ default: unknown }>>((setting) => setting.default);

export const PROTOCOLS: Record<Spec['protocol'], Having<{ presets: object }>> = {
  standard: collect(({ presets }) => presets?.standard),
  published: collect(({ presets }) => presets?.published),
};

/** What a setting is where the sweep leaves it out. Undefined where that is for the model to say. */
export function defaultOf(name: AnySettingName, cell: Partial<Spec>): unknown {
  const { default: fixed, presets, defaultFrom } = settingOf(name);
  if (presets) return presets[cell.protocol ?? DEFAULTS.protocol];
  return defaultFrom === 'dataset' ? cell.dataset : fixed;
}

function valueIn(cell: Partial<Spec>, name: AnySettingName, ofModel?: Partial<Spec>): unknown {
  return cell[name] === undefined ? (ofModel?.[name] ?? defaultOf(name, cell)) : cell[name];
}

/** Every setting, in the table's order. Also for a stored spec, which lacks those that were added since. */
export function completeSpec(cell: Partial<Spec>, ofModel: Partial<Spec> = {}): Spec {
  return collect((_, name) => valueIn(cell, name, ofModel));
}

/** The settings of some groups. Also for stored settings, which lack those that were added since. */
export function settingsOf<Of extends Group>(cell: Partial<Spec>, groups: readonly Of[]): SettingsOf<Of> {
  return collect(({ group }, name) => (groups.includes(group as Of) ? valueIn(cell, name) : undefined));
}

/** Why a cell is refused, and the setting to point at. */
export interface Objection {
  setting: SettingName;
  message: string;
}

/** One spec that asks for the metrics of both. */
export function withMetrics(spec: Spec, metrics: Spec['metrics']): Spec {
  return { ...spec, metrics: specSchema.shape.metrics.parse([...spec.metrics, ...metrics]) };
}

/** The settings in which some of the specs differ. */
export function varyingSettings(specs: readonly Spec[]): SettingName[] {
  return SETTING_NAMES.filter((name) => specs.some((spec) => spec[name] !== specs[0]![name]));
}

/** Whatever `epochs` says. */
export const NEVER_TRAINED: readonly string[] = ['akermi', 'copy'];

const isNeverTrained = (model: string): boolean => NEVER_TRAINED.includes(model) || isEndpoint(model);

export function trainsNothing({ model, epochs }: Pick<Spec, 'model' | 'epochs'>): boolean {
  return epochs === 0 || isNeverTrained(model);
}

/** Whether a setting says nothing of a cell, as a learning rate where nothing is trained. */
export function isMoot(name: SettingName, spec: Spec): boolean {
  if (!trainsNothing(spec) || settingOf(name).defaultFrom !== 'model') return false;
  // Of a model that could be trained, it is news that it was not.
  return name !== 'epochs' || isNeverTrained(spec.model) || isUploaded(spec.model);
}
