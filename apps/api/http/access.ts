import type { Request, RequestHandler } from 'express';
import { ipKeyGenerator, rateLimit } from 'express-rate-limit';
import { may, type Role } from '../../../lib/domain/roles.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { hashSecret, useToken } from '../../../lib/store/database/tokens.ts';
import type { ApiSettings } from '../settings.ts';
import { HttpError } from './problems.ts';

export interface Caller {
  /** Owns the sweeps that the caller submits. */
  name: string;
  role: Role;
  tokenId?: string;
}

const LOCAL_USER: Caller = { name: 'local', role: 'admin' };

const PROXY_HEADER = /^(via|forwarded|x-forwarded(-.+)?|x-original-.+|(.+-)?(real|client|connecting)-ip)$/;

/**
 * A proxy on this machine connects from loopback, on behalf of anyone. Most say so in a header. A bare nginx
 * gives itself away only by speaking HTTP/1.0, and from 1.29.7 on not at all.
 */
function signOfProxy({ httpVersion, headers }: Request): string | undefined {
  if (Number(httpVersion) < 1.1) return `HTTP/${httpVersion}`;
  return Object.keys(headers).find((name) => PROXY_HEADER.test(name));
}

/** Null when the request shows no valid token and needs one. A token that is shown is always checked. */
export async function identify(
  request: Request,
  store: Store,
  settings: ApiSettings,
): Promise<Caller | null> {
  const header = request.headers.authorization;
  if (header === undefined) return settings.requireTokens || signOfProxy(request) ? null : LOCAL_USER;
  const secret = /^Bearer +(\S+)$/i.exec(header)?.[1];
  if (!secret) return null;
  if (settings.privateSecret) {
    return hashSecret(secret) === hashSecret(settings.privateSecret) ? LOCAL_USER : null;
  }
  const token = await useToken(store, secret);
  return token && { name: token.name, role: token.role, tokenId: token.id };
}

export function authorize(request: Request, caller: Caller | null | undefined, needed: Role): Caller {
  if (!caller) {
    const sign = signOfProxy(request);
    const where = sign ? ` behind a proxy, of which ${sign} is a sign` : '';
    const detail = `a valid bearer token is required${where}; \`verbalab token create\` makes one`;
    throw new HttpError(401, detail, { headers: { 'WWW-Authenticate': 'Bearer' } });
  }
  if (!may(caller, needed)) {
    throw new HttpError(403, `this needs the ${needed} role, and the token has ${caller.role}`);
  }
  return caller;
}

export function authorizeOwner(caller: Caller, owner: string, what = 'the sweep'): void {
  if (!may(caller, 'write', owner)) {
    throw new HttpError(403, `${what} belongs to ${owner}; only its owner or an admin may change it`);
  }
}

/** Requests without a valid token count against their address, so they cannot use up a user's share. */
export function limitRate(perMinute: number): RequestHandler {
  return rateLimit({
    windowMs: 60_000,
    limit: perMinute,
    skip: () => perMinute === 0,
    standardHeaders: 'draft-7',
    legacyHeaders: false,
    validate: false,
    keyGenerator: (request, response) => response.locals.caller?.tokenId ?? ipKeyGenerator(request.ip ?? ''),
    handler: (_request, _response, next) =>
      next(new HttpError(429, `the limit is ${perMinute} requests a minute`)),
  });
}
