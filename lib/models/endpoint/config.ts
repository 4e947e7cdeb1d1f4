// The file that VERBALAB_ENDPOINTS names. Its faults reach people who may not read it, so no message quotes a value.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { ENDPOINT_PREFIX, type EndpointVersion } from '../../domain/endpoint.ts';
import { codeOf, InvalidInputError } from '../../platform/errors.ts';
import { decodeText } from '../../platform/text.ts';
import { label } from '../../platform/validation.ts';

/** Part of every revision. Raise it with any change to what is asked, or to how an answer is read. */
const PROTOCOL = 1;
const MOST_ENDPOINTS = 100;
const NAME = /^\w[\w.-]{0,99}$/;
const OWN_FIELDS = ['model', 'messages', 'stream', 'n', 'max_tokens', 'max_completion_tokens'];

export const isSecretParameter = (name: string): boolean =>
  /key|token|secret|password|auth|^sig|^code$/i.test(name);

const entrySchema = z
  .strictObject({
    url: z
      .url({
        protocol: /^https?$/,
        error: 'must be an http or https address, such as http://localhost:8080/v1',
      })
      .refine((url) => !/\/chat\/completions\/?(\?|$)/.test(url), 'must end before /chat/completions'),
    model: label(200),
    keyVariable: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable, not the key itself')
      .nullish(),
    revision: z.union([label(200), z.number()]).optional(),
    concurrency: z.int().min(1).max(64).default(4),
    timeoutSeconds: z.number().gt(0).max(3600).default(300),
    lengthField: z.enum(['max_tokens', 'max_completion_tokens']).default('max_tokens'),
    options: z
      .record(z.string(), z.json())
      .refine(
        (options) => !OWN_FIELDS.some((name) => name in options),
        `may set none of ${OWN_FIELDS.join(', ')}`,
      )
      .default({}),
  })
  .refine(
    ({ url, keyVariable }) => !keyVariable || !URL.canParse(url) || !new URL(url).username,
    'has both a keyVariable and a user in its url, and a request can carry only one',
  );

type Entry = z.output<typeof entrySchema>;

export interface Endpoint extends EndpointVersion {
  entry: Entry;
}

function withSortedKeys(_name: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** The address counts, since a server with one model takes any name for it. Credentials and pace do not. */
function revisionOf({ url, model, revision, options }: Entry): string {
  const { origin, pathname, searchParams } = new URL(url);
  const query = Object.fromEntries([...searchParams].filter(([name]) => !isSecretParameter(name)));
  const deciding = [PROTOCOL, origin, pathname.replace(/\/+$/, ''), query, model, revision, options];
  const hash = createHash('sha256').update(JSON.stringify(deciding, withSortedKeys)).digest('hex');
  return `${model}@${hash.slice(0, 16)}`;
}

function refuse(cause: string): never {
  throw new InvalidInputError(`the file that VERBALAB_ENDPOINTS names ${cause}`);
}

function endpointOf([name, given]: [string, unknown], at: number): Endpoint {
  if (!NAME.test(name))
    refuse(`has a bad name for endpoint ${at + 1}: use letters, digits, "_", "." and "-"`);
  const { data: entry, error } = entrySchema.safeParse(given);
  if (entry) return { model: ENDPOINT_PREFIX + name, revision: revisionOf(entry), entry };
  const faults = error.issues.map((issue) => {
    const place = [name, ...issue.path].join('.');
    if (issue.code !== 'unrecognized_keys') return `${place}: ${issue.message}`;
    return `${place}: takes no fields but ${Object.keys(entrySchema.shape).join(', ')}`;
  });
  return refuse(`is not valid: ${faults.join('; ')}`);
}

function parseEntries(text: string): [string, unknown][] {
  const document = parseDocument(text, { merge: true, stringKeys: true, logLevel: 'silent' });
  const [error] = document.errors;
  if (error) refuse(`is not valid YAML, in line ${error.linePos?.[0].line} (${error.code})`);
  let entries: unknown;
  try {
    entries = document.toJS() ?? {};
  } catch {
    refuse('has an alias that cannot be followed');
  }
  if (typeof entries !== 'object' || Array.isArray(entries))
    refuse('must map each name to its {url, model, keyVariable}');
  return Object.entries(entries!);
}

/** Read anew at each call, so that a change to the file needs no restart. */
export async function readEndpoints(): Promise<Endpoint[]> {
  const path = process.env.VERBALAB_ENDPOINTS;
  if (!path) return [];
  const bytes = await readFile(path).catch((error: unknown) => refuse(`cannot be read (${codeOf(error)})`));
  const entries = parseEntries(decodeText(bytes));
  if (entries.length > MOST_ENDPOINTS)
    refuse(`has ${entries.length} endpoints, and the limit is ${MOST_ENDPOINTS}`);
  return entries.map(endpointOf);
}
