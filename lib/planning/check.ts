// A file with faults is planned as far as it is sound, so that its author learns of all faults at once.
import { SETTING_NAMES, specSchema, type SettingName } from '../domain/spec.ts';
import { mentions, parseSweep, sizeFaults, SWEEP_LIMITS, sweepSchema, type Sweep } from '../domain/sweep.ts';
import { isMapping, retype } from '../platform/retype.ts';
import { MAX_FIELD_ERRORS, ValidationError, type FieldError } from '../platform/validation.ts';

export interface CheckedSweep {
  /** Where there are faults, only its sound parts, each in the place that it has in the file. */
  sweep: Sweep;
  faults: FieldError[];
}

const soundValue = (name: SettingName, value: unknown): unknown =>
  specSchema.shape[name].safeParse(value).data;

const itemsOf = (list: unknown, most: number = SWEEP_LIMITS.cells): unknown[] =>
  Array.isArray(list) && list.length <= most ? list : [];

const soundAxis = (name: SettingName, axis: unknown): unknown =>
  Array.isArray(axis) ? itemsOf(axis).map((value) => soundValue(name, value)) : soundValue(name, axis);

function soundSettings(given: unknown, sound = soundValue): object {
  if (!isMapping(given)) return {};
  const named = SETTING_NAMES.filter((name) => name in given);
  const values = named.map((name) => [name, sound(name, given[name])]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

function soundParts({ base, grid, exclude, include, overrides }: Record<string, unknown>): Sweep {
  return {
    base: soundSettings(base),
    grid: soundSettings(grid, soundAxis),
    exclude: itemsOf(exclude, SWEEP_LIMITS.rules).map((rule) => soundSettings(rule, soundAxis)),
    include: itemsOf(include).map((cell) => soundSettings(cell)),
    overrides: itemsOf(overrides, SWEEP_LIMITS.rules).map((override) => {
      const { when, set } = isMapping(override) ? override : {};
      return { when: soundSettings(when, soundAxis), set: soundSettings(set) };
    }),
  };
}

/** Throws only where planning could add nothing to the faults. */
export function checkSweep(input: unknown): CheckedSweep {
  try {
    return { sweep: parseSweep(input), faults: [] };
  } catch (error) {
    if (!(error instanceof ValidationError) || error.errors.length >= MAX_FIELD_ERRORS) throw error;
    const file = retype(sweepSchema, input);
    if (!isMapping(file)) throw error;
    const sweep = soundParts(file);
    const isNew = ({ pointer }: FieldError): boolean => error.errors.every((one) => one.pointer !== pointer);
    return { sweep, faults: [...error.errors, ...sizeFaults(sweep).filter(isNew)] };
  }
}

/** A faulty rule leaves open which cells there are, and a cell that is not meant to run must not be blamed. */
export function hasKnownCells(sweep: Sweep, faults: readonly FieldError[]): boolean {
  const inRule = /^\/(exclude(\/|$)|overrides(\/\d+)?$|overrides\/\d+\/when)/;
  return sizeFaults(sweep).length === 0 && !faults.some(({ pointer }) => inRule.test(pointer));
}

/** Tells whether a cell's value may only stand in for a faulty one, so that nobody asked for it. */
export function standIns(
  sweep: Sweep,
  faults: readonly FieldError[],
): (setting: SettingName, place: string) => boolean {
  const faulty = SETTING_NAMES.filter((name) =>
    faults.some(({ pointer }) => pointer.split('/').includes(name)),
  );
  const sound = new Set(faulty.flatMap((name) => mentions(sweep, name)).map(({ pointer }) => pointer));
  return (setting, place) => faulty.includes(setting) && !sound.has(place);
}
