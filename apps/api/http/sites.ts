import cors from 'cors';
import type { Request, RequestHandler } from 'express';
import { isLoopback } from '../address.ts';
import type { ApiSettings } from '../settings.ts';
import { HttpError } from './problems.ts';

const READING = ['GET', 'HEAD'];

/** A page of another site sees no header that is not named here, but for a few such as `Content-Type`. */
const EXPOSED = [
  'Content-Disposition',
  'Link',
  'RateLimit',
  'RateLimit-Policy',
  'Retry-After',
  'WWW-Authenticate',
  'X-Request-Id',
];

function parseUrl(text: string): URL | null {
  return URL.canParse(text) ? new URL(text) : null;
}

const targetOf = ({ headers }: Request): URL | null => parseUrl(`http://${headers.host ?? ''}`);

/** The dashboard keeps its rights when its own origin is in the list. Plain HTTP brings no Sec-Fetch-Site. */
function isFromListedSite(request: Request, allowedOrigins: string[]): boolean {
  const { origin = '', 'sec-fetch-site': site } = request.headers;
  if (!allowedOrigins.includes(origin)) return false;
  return site ? site !== 'same-origin' : new URL(origin).host !== targetOf(request)?.host;
}

/** Answers preflights, which carry no token, and marks every other answer as readable, a refusal too. */
function shareWithListedSites({ allowedOrigins }: ApiSettings): RequestHandler {
  const share = cors({ origin: true, methods: READING, exposedHeaders: EXPOSED, maxAge: 600 });
  return (request, response, next) => {
    if (allowedOrigins.length > 0) response.vary('Origin');
    response.locals.fromListedSite = isFromListedSite(request, allowedOrigins);
    if (!response.locals.fromListedSite) return next();
    if (request.headers['access-control-request-private-network'] === 'true') {
      response.set('Access-Control-Allow-Private-Network', 'true');
    }
    share(request, response, next);
  };
}

/** Host gives away a name that was rebound to a loopback port. */
function refuseOtherHosts({ requireTokens, allowedHosts }: ApiSettings): RequestHandler {
  // A page has no token, and a cluster's probes come by an address that nobody knows in advance.
  const anyHost = requireTokens && allowedHosts.length === 0;
  return (request, _response, next) => {
    const target = targetOf(request);
    const isProbe = requireTokens && ['/healthz', '/readyz', '/metrics'].includes(request.path);
    const known = target && (isLoopback(target.hostname) || allowedHosts.includes(target.hostname));
    if (!known && !anyHost && !isProbe) {
      throw new HttpError(403, 'this server does not answer to that Host; see VERBALAB_ALLOWED_HOSTS');
    }
    next();
  };
}

function isFromOtherSite(request: Request, allowedHosts: string[]): boolean {
  const { origin, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = request.headers;
  const source = origin === undefined ? undefined : parseUrl(origin);
  const ownOrigin =
    source && (source.host === targetOf(request)?.host || allowedHosts.includes(source.hostname));
  const followsLink = request.method === 'GET' && destination === 'document';
  const embedded = (site === 'cross-site' || site === 'same-site') && !followsLink;
  return (source !== undefined && !ownOrigin) || embedded;
}

function refuseOtherSites({ allowedHosts }: ApiSettings): RequestHandler {
  return (request, { locals: { fromListedSite } }, next) => {
    // A form's POST comes with no preflight, so the browser cannot be left to hold writes back.
    if (fromListedSite && !READING.includes(request.method)) {
      throw new HttpError(403, 'the sites in VERBALAB_ALLOWED_ORIGINS may only read, with GET or HEAD');
    }
    if (!fromListedSite && isFromOtherSite(request, allowedHosts)) {
      throw new HttpError(403, 'requests from other web sites are refused; see VERBALAB_ALLOWED_ORIGINS');
    }
    next();
  };
}

/** Any web page can make the user's browser send requests to a loopback port, where they need no token. */
export function guardSites(settings: ApiSettings): RequestHandler[] {
  return [shareWithListedSites(settings), refuseOtherHosts(settings), refuseOtherSites(settings)];
}
