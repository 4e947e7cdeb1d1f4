import type { Prisma } from '../generated/client.ts';

// JSON.stringify escapes exactly these characters. Matching `\\` too keeps an escaped backslash from starting a match.
const ESCAPES = /\\(?:\\|u0000|ud[89a-f][0-9a-f]{2})/g;

/** JSON text that Postgres accepts as `jsonb`. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value).replace(ESCAPES, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}

/** A value for a Json column. */
export function jsonValue(value: unknown): Prisma.InputJsonValue {
  return JSON.parse(jsonText(value)) as Prisma.InputJsonValue;
}

/** A Json column as the type that schema.prisma names for it. */
export function fromJson<T>(value: Prisma.JsonValue): T {
  return value as T;
}
