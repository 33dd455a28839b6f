import { createHash, timingSafeEqual } from 'node:crypto';
import type { Context, MiddlewareHandler } from 'hono';
import { MusterError } from '../../core/errors.ts';
import { failureOf } from '../../core/outcome.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // xterm.js writes its own styles. No other directive lets a style load anything.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const HEADERS = {
  'Content-Security-Policy': POLICY,
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

export function refuse(context: Context, status: 400 | 401 | 403 | 404 | 413, why: string): Response {
  const type = status === 401 || status === 403 ? 'SecurityError' : 'ValidationError';
  return context.json(failureOf(new MusterError(type, why), null, Date.now()), status);
}

/** The Host check stops a site that points its own name at loopback; the Origin check stops every other site. */
export const ownPagesOnly =
  (port: () => number): MiddlewareHandler =>
  async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const { host, origin } = context.req.header();
    const isOwn = host === `127.0.0.1:${port()}` || host === `localhost:${port()}`;
    if (isOwn && (origin === undefined || origin === `http://${host}`)) return next();
    return refuse(context, 403, 'The dashboard answers only its own page. Open it with `muster dashboard`.');
  };

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

export const tokenHoldersOnly =
  (token: string): MiddlewareHandler =>
  async (context, next) =>
    timingSafeEqual(digestOf(context.req.header('authorization') ?? ''), digestOf(`Bearer ${token}`))
      ? next()
      : refuse(context, 401, 'The token is missing or out of date. Run `muster dashboard` for a new link.');
