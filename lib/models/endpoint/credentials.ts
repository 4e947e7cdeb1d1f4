import { hostname } from 'node:os';
import { unescape } from 'node:querystring';
import { InvalidInputError } from '../../platform/errors.ts';
import { type Endpoint, isSecretParameter } from './config.ts';

export interface Credentials {
  /** The value of the Authorization header. */
  authorization: string | null;
  /** Each in all the spellings in which a server might say it back, the longest first. */
  secrets: string[];
}

function keyOf({ model, entry: { keyVariable } }: Endpoint): string | null {
  if (!keyVariable) return null;
  const key = process.env[keyVariable]?.trim();
  if (key && /^[\x20-\x7e]+$/.test(key)) return key;
  // What looks unlike a variable may be the key, written in the wrong place.
  const isName = key || (keyVariable.length < 32 && keyVariable === keyVariable.toUpperCase());
  const variable = isName ? keyVariable : 'the variable that its keyVariable names';
  const fault = key ? 'holds characters that no key has' : 'is not set';
  throw new InvalidInputError(`${model} takes its key from ${variable}, which ${fault} on ${hostname()}`);
}

export function credentialsOf(endpoint: Endpoint): Credentials {
  const { username, password, searchParams } = new URL(endpoint.entry.url);
  const key = keyOf(endpoint);
  const login = username && Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  const inQuery = [...searchParams].flatMap(([name, value]) => (isSecretParameter(name) ? value : []));
  const secrets = [key, login, unescape(password || username), ...inQuery].flatMap((secret) =>
    secret ? [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)] : [],
  );
  return {
    authorization: key ? `Bearer ${key}` : login ? `Basic ${login}` : null,
    secrets: [...new Set(secrets)].toSorted((a, b) => b.length - a.length),
  };
}

/** Local servers are given keys such as `none`, which must not be cut out of a sentence. */
const SHORTEST_IN_ANSWERS = 8;
/** So much of a key counts as the key, as where a server cuts its own message short. */
const TELLING_PART = 12;

function hide(text: string, secrets: readonly string[]): string {
  return secrets.reduce((safe, secret) => safe.replaceAll(secret, '[hidden]'), text);
}

export function hideInAnswer(text: string, { secrets }: Credentials): string {
  return hide(
    text,
    secrets.filter(({ length }) => length >= SHORTEST_IN_ANSWERS),
  );
}

export function hideInError(text: string, { secrets }: Credentials): string {
  const parts = secrets.flatMap((secret) =>
    Array.from({ length: secret.length - TELLING_PART + 1 }, (_, at) => secret.slice(at, at + TELLING_PART)),
  );
  return hide(text, secrets).replace(/\S+/g, (word) =>
    parts.some((part) => word.includes(part)) ? '[hidden]' : word,
  );
}
