import { Router, type Request, type RequestHandler } from 'express';
import { z } from 'zod';
import { validate, ValidationError } from '../../../lib/platform/validation.ts';
import { authorize, identify, limitRate, type Caller } from './access.ts';
import { badFields, HttpError } from './problems.ts';
import { Reply, type Context, type Route } from './route.ts';

const NO_FIELDS = z.strictObject({});

const NOBODY: Caller = { name: 'nobody', role: 'read' };

function readFields(schema: z.ZodObject, fields: [string, unknown][], place: 'query' | 'header'): unknown {
  try {
    return validate(schema, Object.fromEntries(fields));
  } catch (error) {
    throw error instanceof ValidationError ? badFields(error, place) : error;
  }
}

function readParams(schema: z.ZodObject, request: Request): unknown {
  try {
    return validate(schema, { ...request.params });
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    const causes = error.errors.map(({ pointer, detail }) => `the ${pointer.slice(1)} ${detail}`);
    throw new HttpError(request.method === 'PUT' ? 400 : 404, causes.join('; '));
  }
}

function answer(route: Route, context: Context): RequestHandler {
  const { params = NO_FIELDS, query = NO_FIELDS, headers = NO_FIELDS } = route;
  return async (request, response) => {
    const caller = route.role === 'anyone' ? NOBODY : authorize(request, response.locals.caller, route.role);
    const controller = new AbortController();
    if (response.destroyed) controller.abort();
    response.on('close', () => controller.abort());
    const headerFields = Object.keys(headers.shape).map((name): [string, unknown] => [
      name,
      request.get(name),
    ]);
    const call = {
      ...context,
      caller,
      signal: controller.signal,
      params: readParams(params, request),
      query: readFields(query, Object.entries(request.query), 'query'),
      headers: readFields(headers, headerFields, 'header'),
      body: async () => route.body?.read(request, { caller, signal: controller.signal }),
    };
    if (route.staysOpen) context.streams.admit(caller, controller);
    const result = await route.handle(call);
    if (result instanceof Reply) await result.send(response);
    else response.json(result);
  };
}

export function routerFor(routes: readonly Route[], context: Context): Router {
  const router = Router({ caseSensitive: true });
  const limit = limitRate(context.settings.rateLimit);
  const identifyCaller: RequestHandler = async (request, response, next) => {
    const caller = await identify(request, context.store, context.settings);
    response.locals.caller = caller && response.locals.fromListedSite ? { ...caller, role: 'read' } : caller;
    next();
  };

  for (const path of new Set(routes.map((route) => route.path))) {
    const operations = routes.filter((route) => route.path === path);
    const entry = router.route(path).all((_request, response, next) => {
      response.locals.route = path;
      next();
    });
    for (const route of operations) {
      entry[route.method](
        ...(route.role === 'anyone' ? [] : [identifyCaller, limit]),
        answer(route, context),
      );
    }
    const allowed = operations.map(({ method }) => method.toUpperCase()).join(', ');
    entry.all(() => {
      throw new HttpError(405, `this path takes ${allowed}`, { headers: { Allow: allowed } });
    });
  }
  return router;
}
