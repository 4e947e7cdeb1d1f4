// A Weights & Biases sweep is refused and not run, because its translation may leave out what matters.
import { Document, visit } from 'yaml';
import type { z } from 'zod';
import { hintForSetting, likelyMeaningOf, meaningOf } from '../domain/setting-names.ts';
import { isAdded, type SettingName, specSchema } from '../domain/spec.ts';
import { parseSweep, sweepSchema } from '../domain/sweep.ts';
import { eitherWay, flagIn, isMapping, retype } from '../platform/retype.ts';
import { quote, validate, ValidationError } from '../platform/validation.ts';
import { flagsOf, type Parameter, parametersOf } from './wandb-parameters.ts';

const MOST_PARAMETERS = 200;
const MOST_VALUES = 1000;
const METHODS = ['grid', 'random', 'bayes'];

function faultsOf(check: () => unknown): string[] {
  try {
    check();
    return [];
  } catch (error) {
    if (error instanceof ValidationError) return error.message.split('\n');
    throw error;
  }
}

class Translation {
  readonly changed: string[] = [];
  readonly leftOut: string[] = [];
  /** Keys for which there is nothing to say but that they are left out. */
  readonly unknown: string[] = [];
  readonly #settings = new Map<SettingName, { key: string; values: unknown[] }>();

  /** Those of the values that `schema` takes. */
  valid(key: string, schema: z.ZodType, given: unknown[]): unknown[] {
    const values = [...new Set(given.map((value) => retype(schema, value, eitherWay)))];
    const faults = values.map((value) => faultsOf(() => validate(schema, value))[0]);
    const named = faults.filter(Boolean);
    const more = named.length > 1 ? ` (and ${named.length - 1} more of its values)` : '';
    if (named.length > 0) this.leftOut.push(`${quote(key)} ${named[0]}${more}`);
    return values.filter((_, at) => !faults[at]);
  }

  add(parameter: Parameter): void {
    const { key } = parameter;
    const leaveOut = (cause: string): void => void this.leftOut.push(`${quote(key)}${cause}`);
    const meaning = meaningOf(key);
    if (!meaning)
      return likelyMeaningOf(key)
        ? leaveOut(` is unknown${hintForSetting(key)}`)
        : void this.unknown.push(key);
    const { setting, differs, convert } = meaning;
    if (isAdded(setting)) return leaveOut(`: give ${setting} under base`);
    if ('drawn' in parameter)
      return leaveOut(` ${parameter.drawn}; list the values of ${setting} under grid`);
    const given = parameter.values;
    if (given.length === 0 || given.length > MOST_VALUES) return leaveOut(` has ${given.length} values`);
    // A flag that is always off asks for nothing, and must not hide another.
    if (differs && given.every((value) => flagIn(value) === false)) return;
    if (differs && !convert) return leaveOut(`: ${setting} ${differs}`);

    const values = this.valid(key, specSchema.shape[setting], convert ? given.map(convert) : given);
    if (values.length === 0) return;
    const earlier = this.#settings.get(setting);
    if (earlier) return leaveOut(`: ${quote(earlier.key)} gives ${setting} already`);
    this.#settings.set(setting, { key, values });
    if (key !== setting)
      this.changed.push(`${quote(key)} is ${setting}${differs ? `, which ${differs}` : ''}`);
  }

  get sweep(): { base?: object; grid?: object } {
    const sweep: Partial<Record<'base' | 'grid', Record<string, unknown>>> = {
      base: undefined,
      grid: undefined,
    };
    for (const [setting, { values }] of this.#settings) {
      if (values.length === 1) (sweep.base ??= {})[setting] = values[0];
      else (sweep.grid ??= {})[setting] = values;
    }
    return sweep;
  }
}

function yamlOf(sweep: object): string {
  const document = new Document(sweep);
  visit(document, { Seq: (_key, list) => void (list.flow = true) });
  return document.toString({ flowCollectionPadding: false, lineWidth: 0 }).trimEnd();
}

function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? [[`${heading}:`, ...lines.map((line) => `- ${line}`)].join('\n')] : [];
}

function explain(file: Record<string, unknown>): string {
  const { name: givenName, method = 'grid', parameters, command, ...others } = file;
  const translation = new Translation();
  const { changed, leftOut, unknown } = translation;
  if (method !== 'grid') leftOut.push(`method ${quote(method)}: a grid runs every combination`);
  const [name] = givenName ? translation.valid('name', sweepSchema.shape.name, [givenName]) : [];

  // A parameter comes first, because it wins over a flag of the command.
  const all = [...parametersOf(parameters, method === 'grid'), ...flagsOf(command)];
  for (const parameter of all.slice(0, MOST_PARAMETERS)) translation.add(parameter);
  if (all.length > MOST_PARAMETERS) leftOut.push(`all parameters after the first ${MOST_PARAMETERS}`);
  const listed = (keys: string[]): string => keys.slice(0, MOST_PARAMETERS).map(quote).join(', ');
  if (unknown.length > 0) leftOut.push(`${listed(unknown)}: there is no such setting`);
  const unused = [...Object.keys(others), ...(command === undefined ? [] : ['command'])];
  if (unused.length > 0) leftOut.push(`${listed(unused)}: a sweep has no such key`);

  const sweep = { name, ...translation.sweep };
  const shown = sweep.base || sweep.grid ? yamlOf(sweep) : yamlOf({ name, base: {}, grid: {} });
  return [
    'this is a W&B (Weights & Biases) sweep. Write it with base and grid:',
    shown,
    ...section('Renamed', changed),
    ...section('Not carried over', leftOut),
    ...section(
      'Still to fix',
      faultsOf(() => parseSweep(sweep)),
    ),
  ].join('\n\n');
}

/** Throws a `ValidationError` that shows the file as one of our sweeps. */
export function refuseWandbSweep(file: unknown): void {
  if (!isMapping(file) || 'base' in file || 'grid' in file) return;
  if (isMapping(file.parameters) || METHODS.includes(file.method as string)) {
    throw new ValidationError([{ pointer: '', detail: explain(file) }]);
  }
}
