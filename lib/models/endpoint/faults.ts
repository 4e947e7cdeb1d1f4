// What went wrong with a request, and what follows from it.
import { APIConnectionTimeoutError, APIError } from 'openai';
import { codeOf } from '../../platform/errors.ts';

export interface Fault {
  /** `limited` waits and spends no try, `passing` is tried again, and `filtered` is an answer: a refusal. */
  kind: 'limited' | 'passing' | 'lasting' | 'filtered';
  /** Follows the endpoint's name. */
  message: string;
  /** How long the server asks to be left alone. */
  seconds?: number;
  /** The request itself may be the cause. */
  ofRequest?: boolean;
}

const FILTER_CODES = ['content_filter', 'content_policy_violation', 'invalid_prompt'];
const LONGEST_QUOTE = 300;

/** `Retry-After` holds seconds or a date. A date is read by the server's own clock, where it shows it. */
export function retryAfterSeconds(headers: Headers | undefined): number | undefined {
  const [exact, given = '', now = ''] = ['retry-after-ms', 'retry-after', 'date'].map(
    (name) => headers?.get(name) ?? undefined,
  );
  const isNumber = (text = ''): boolean => /^\d+(\.\d+)?$/.test(text);
  if (isNumber(exact)) return Number(exact) / 1000;
  if (isNumber(given)) return Number(given);
  const until = /[a-z]/i.test(given) ? Date.parse(given) : NaN;
  return Number.isNaN(until) ? undefined : Math.max(0, (until - (Date.parse(now) || Date.now())) / 1000);
}

function deepestCode(error: unknown): string | undefined {
  return error instanceof Error ? (deepestCode(error.cause) ?? codeOf(error)) : undefined;
}

function ofStatus(
  { status, code, headers, message }: APIError<number>,
  hide: (text: string) => string,
): Fault {
  const said = `answered ${hide(message).replace(/\s+/g, ' ').slice(0, LONGEST_QUOTE)}`;
  const seconds = retryAfterSeconds(headers);
  // Such an answer often quotes a part of the key, too little to be found and hidden.
  if (status === 401 || status === 403)
    return { kind: 'lasting', message: `refused the key (${status}); check its keyVariable and its model` };
  if (status < 400)
    return { kind: 'lasting', message: `redirects (${status}), and a key is not sent on; correct its url` };
  if (status === 404)
    return { kind: 'lasting', message: `${said}; check its model, and that its url ends as /v1 does` };
  if (status === 429)
    return { kind: code === 'insufficient_quota' ? 'lasting' : 'limited', message: said, seconds };
  if (status === 408 || status === 409 || status >= 500)
    return { kind: 'passing', message: said, seconds, ofRequest: true };
  return { kind: FILTER_CODES.includes(code ?? '') ? 'filtered' : 'lasting', message: said, ofRequest: true };
}

/** An error of the network is told by its code alone, since its text holds the address. */
export function faultOf(error: unknown, timeoutSeconds: number, hide: (text: string) => string): Fault {
  if (error instanceof APIError && error.status) return ofStatus(error as APIError<number>, hide);
  const code = deepestCode(error);
  if (error instanceof APIConnectionTimeoutError || /^UND_ERR_(BODY|HEADERS)_TIMEOUT$/.test(code ?? '')) {
    const message = `gave no answer in time; if it is only slow, raise its timeoutSeconds of ${timeoutSeconds}`;
    return { kind: 'passing', message };
  }
  if (error instanceof SyntaxError) return { kind: 'passing', message: 'answered with broken JSON' };
  return { kind: 'passing', message: `cannot be reached (${code ?? 'no connection'})` };
}
