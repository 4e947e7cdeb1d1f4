import type { z } from 'zod';
import { numberIn } from './numbers.ts';

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Also as Python spells it on a command line. */
export function flagIn(value: unknown): boolean | undefined {
  if (typeof value === 'string' && /^([Tt]rue|[Ff]alse)$/.test(value)) return value.toLowerCase() === 'true';
  return typeof value === 'boolean' ? value : undefined;
}

/** Gives a single value the type that its schema wants, or returns it as it is. */
type Reading = (value: unknown, wanted: string) => unknown;

const fromText: Reading = (value, wanted) => {
  if (typeof value !== 'string') return value;
  if (wanted === 'number') return numberIn(value) ?? value;
  return wanted === 'boolean' ? (flagIn(value) ?? value) : value;
};

/** Also for a name that looks like a number. Not for sentences, where 1.50 would become "1.5". */
export const eitherWay: Reading = (value, wanted) =>
  wanted === 'string' && typeof value === 'number' ? String(value) : fromText(value, wanted);

function formsFor(union: z.core.$ZodUnionDef, value: unknown): readonly z.core.$ZodType[] {
  const { discriminator: key, options } = union as z.core.$ZodDiscriminatedUnionDef;
  if (key === undefined || !isMapping(value)) return options;
  return options.filter((form) => form._zod.propValues?.[key]?.has(value[key] as string));
}

/** A copy of `value` in which text is read as the number or the flag that `schema` wants in its place. */
export function retype(schema: z.core.$ZodType, value: unknown, read: Reading = fromText): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'nullable' && value === 'null') return null;
  if ('innerType' in def) return retype(def.innerType, value, read);
  switch (def.type) {
    case 'object': {
      if (!isMapping(value)) return value;
      const field = (key: string, item: unknown): unknown =>
        Object.hasOwn(def.shape, key) ? retype(def.shape[key]!, item, read) : item;
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, field(key, item)]));
    }
    case 'array':
      return Array.isArray(value) ? value.map((item: unknown) => retype(def.element, item, read)) : value;
    case 'union':
      return formsFor(def, value).reduce((result, form) => retype(form, result, read), value);
    case 'literal':
      return read(value, typeof def.values[0]);
    default:
      return read(value, def.type);
  }
}
