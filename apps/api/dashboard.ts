import express, { Router } from 'express';
import { packagePath } from '../../lib/platform/paths.ts';
import { HttpError } from './http/problems.ts';

const root = packagePath('dist', 'apps', 'dashboard');

/** Any other path stays a 404 problem, so that a script with a mistyped route never gets a page. */
const PAGES = /^\/(?:(?:sweeps|results|leaderboard|experiments|compare|datasets|systems|workers)(?:\/.*)?)?$/;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** The files hold no data, so they need no token. */
export function dashboardRouter(): Router {
  const assets = express.static(packagePath('dist', 'apps', 'dashboard', 'assets'), {
    index: false,
    redirect: false,
    // A file's name holds the hash of its content.
    setHeaders: (response) => response.setHeader('Cache-Control', 'public, max-age=31536000, immutable'),
  });
  return Router({ caseSensitive: true })
    .use('/assets', assets)
    .get(PAGES, (_request, response, next) => {
      response.set({ 'Content-Security-Policy': POLICY, 'Referrer-Policy': 'no-referrer' });
      response.sendFile('index.html', { root }, (error) => {
        if (error && !response.headersSent)
          next(new HttpError(404, 'the dashboard is not built; `npm run build` builds it'));
      });
    });
}
