import { InvalidInputError } from '../../lib/platform/errors.ts';
import { withoutSecrets } from '../../lib/platform/log.ts';
import { DEFAULT_PORT, isLoopback } from './address.ts';

export interface ApiSettings {
  host: string;
  port: number;
  requireTokens: boolean;
  /** Host names that the API answers to besides loopback ones. */
  allowedHosts: string[];
  /** Other sites whose pages may read, each as a browser writes it in `Origin`. */
  allowedOrigins: string[];
  /** Requests a minute for each caller; 0 is no limit. */
  rateLimit: number;
  /** Open event streams and downloads for each caller. */
  streamLimit: number;
  /** An admin secret that lasts as long as the process, for a server that belongs to one command. */
  privateSecret?: string;
}

export interface ApiFlags {
  host?: string;
  port?: string;
  requireTokens?: boolean;
}

function wholeNumber(name: string, text: string | undefined, fallback: number, max: number): number {
  if (!text) return fallback;
  const value = Number(text);
  if (Number.isInteger(value) && value >= 0 && value <= max) return value;
  throw new InvalidInputError(`${name} must be a whole number from 0 to ${max}, not ${JSON.stringify(text)}`);
}

function listOf(text = ''): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** A path or a wildcard would promise a limit, or a reach, that a browser's `Origin` cannot give. */
function originOf(text: string): string {
  const url = /^https?:\/\/[^*]+$/i.test(text) && URL.canParse(text) ? new URL(text) : null;
  if (url && url.href === `${url.origin}/`) return url.origin;
  const wanted = url
    ? `with no path or user, as in ${url.origin}`
    : 'each in full and with no wildcard, as in https://lab.example.org,http://localhost:8000';
  throw new InvalidInputError(
    `VERBALAB_ALLOWED_ORIGINS must list sites ${wanted}, not ${JSON.stringify(withoutSecrets(text))}`,
  );
}

export function readSettings(flags: ApiFlags, env: NodeJS.ProcessEnv): ApiSettings {
  const host = flags.host || env.VERBALAB_HOST || '127.0.0.1';
  const allowedHosts = listOf(env.VERBALAB_ALLOWED_HOSTS?.toLowerCase());
  // Another name for a loopback address means a proxy, which lets other machines in.
  const requireTokens = Boolean(flags.requireTokens) || !isLoopback(host) || allowedHosts.length > 0;
  return {
    host,
    port: wholeNumber('the port', flags.port ?? env.VERBALAB_PORT, DEFAULT_PORT, 65_535),
    requireTokens,
    allowedHosts,
    allowedOrigins: listOf(env.VERBALAB_ALLOWED_ORIGINS).map(originOf),
    rateLimit: wholeNumber('VERBALAB_RATE_LIMIT', env.VERBALAB_RATE_LIMIT, requireTokens ? 3000 : 0, 1e9),
    streamLimit: wholeNumber('VERBALAB_STREAM_LIMIT', env.VERBALAB_STREAM_LIMIT, 256, 1e6),
  };
}
