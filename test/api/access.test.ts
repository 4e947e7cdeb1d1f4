import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { OpenStreams } from '../../apps/api/http/streams.ts';
import { routes } from '../../apps/api/routes/index.ts';
import { readSettings } from '../../apps/api/settings.ts';
import { Client } from '../../lib/client/index.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { createToken, revokeToken } from '../../lib/store/database/tokens.ts';
import { hasPython, pythonPath } from '../support/python.ts';
import { until } from '../support/until.ts';
import { copySweep, openSite, refusal, statusOf, type Site } from './server.ts';

let site: Site;
beforeAll(async () => void (site = await openSite()));
afterAll(() => site.close());

const tokenFor = (name: string, role: any) => createToken(site.lab.store, name, role);
const bearer = (secret: string) => ({ Authorization: `Bearer ${secret}` });

it.each([
  [undefined, {}, false],
  ['localhost', {}, false],
  ['::1', {}, false],
  ['0.0.0.0', {}, true],
  ['::', {}, true],
  ['node7', {}, true],
  [undefined, { VERBALAB_ALLOWED_HOSTS: 'lab.test' }, true],
])('on the host %s with %j, tokens are required: %s', (host, env, required) => {
  expect(readSettings({ host }, env)).toMatchObject({ host: host ?? '127.0.0.1', requireTokens: required });
});

describe('on loopback', () => {
  it.each([
    [{}, 200],
    [{ Host: 'localhost:7410', Origin: 'http://localhost:7410' }, 200],
    [{ 'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': 'document' }, 200],
    [{ Host: 'other.test' }, 403],
    [{ Host: '127.0.0.1.other.test' }, 403],
    [{ Origin: 'http://other.test' }, 403],
    [{ Origin: 'http://127.0.0.1:1' }, 403],
    [{ Origin: 'null' }, 403],
    [{ 'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': 'image' }, 403],
    [{ Via: '1.1 proxy' }, 401],
    [{ Forwarded: 'for=192.0.2.1' }, 401],
    [{ 'X-Forwarded-For': '127.0.0.1' }, 401],
    [{ 'X-Forwarded-Proto': '' }, 401],
    [{ 'X-Real-IP': '192.0.2.1' }, 401],
    [{ 'CF-Connecting-IP': '192.0.2.1' }, 401],
    [{ 'X-Request-Id': 'mine' }, 200],
  ])('a request with %j gets %i', async (headers, status) => {
    expect(await statusOf(`${site.url}/v1/sweeps`, headers as any)).toBe(status);
  });

  it.each(routes.filter(({ body }) => body))(
    '$id refuses a body over its limit before it is sent',
    async (route) => {
      const path = route.path.replace(':split', 'train').replace(':dataset', 'sample').replace(/:\w+/g, 'x');
      const headers = {
        'Content-Type': 'application/json',
        'Content-Length': String(route.body!.maxBytes + 1),
      };
      expect(await statusOf(site.url + path, headers, route.method)).toBe(413);
    },
  );

  it('refuses a body of unstated length once it passes the limit', async () => {
    const body = new Blob([' '.repeat(2 ** 21)]).stream();
    const init = {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body,
      duplex: 'half',
    } as const;
    expect((await site.send('/v1/sweeps', init)).status).toBe(413);
  });
});

describe('with tokens', () => {
  it('every route asks for its role', async () => {
    const { url } = await site.serve({ requireTokens: true });
    const callers = [
      {},
      bearer('vbl_unknown'),
      bearer((await tokenFor('r', 'read')).secret),
      bearer((await tokenFor('w', 'write')).secret),
    ];
    const refusals = {
      anyone: [0, 0, 0, 0],
      read: [401, 401, 0, 0],
      write: [401, 401, 403, 0],
      admin: [401, 401, 403, 403],
    };
    for (const { path, method, role, id } of routes) {
      const statuses = await Promise.all(
        callers.map((headers) =>
          statusOf(url + path.replace(/:\w+/g, 'x'), { ...headers, 'Content-Length': '0' }, method),
        ),
      );
      expect(
        statuses.map((status) => ([401, 403].includes(status) ? status : 0)),
        id,
      ).toEqual(refusals[role]);
    }
    const open = routes.filter(({ role }) => role === 'anyone').map(({ path }) => path);
    expect(open).toEqual(['/healthz', '/readyz', '/openapi.json', '/docs']);
    expect(
      routes.filter(({ method, role }) => method !== 'get' && role === 'read').map(({ id }) => id),
    ).toEqual(['score']);
  });

  it('only its owner or an admin changes a sweep; no secret is stored or logged; a revoked token stops', async () => {
    const { clientFor, send, logged } = await site.serve({ requireTokens: true });
    const [ada, bo, admin] = [
      await tokenFor('a', 'write'),
      await tokenFor('b', 'write'),
      await tokenFor('c', 'admin'),
    ];
    const { id, owner } = await clientFor(ada.secret).submitSweep(copySweep());
    expect(owner).toBe('a');
    expect((await refusal(clientFor(bo.secret).cancelSweep(id))).status).toBe(403);
    expect((await clientFor(admin.secret).cancelSweep(id)).status).toBe('cancelled');

    await send(`/v1/sweeps/${ada.secret}?token=${ada.secret}`, { headers: bearer(ada.secret) });
    await revokeToken(site.lab.store, ada.id);
    expect((await refusal(clientFor(ada.secret).getSweep(id))).status).toBe(401);
    expect(JSON.parse(logged[0]!)).toMatchObject({
      method: 'POST',
      route: '/v1/sweeps',
      status: 201,
      caller: 'a',
    });
    expect(logged.join() + JSON.stringify(await site.lab.db.token.findMany())).not.toContain(ada.secret);
  });

  it('ends the open streams of a revoked token, and no others', async () => {
    const streams = new OpenStreams(site.lab.store, 1);
    const tokens = [await tokenFor('gone', 'read'), await tokenFor('stays', 'read')];
    const controllers = tokens.map(() => new AbortController());
    tokens.forEach(({ id, name, role }, index) =>
      streams.admit({ name, role, tokenId: id }, controllers[index]!),
    );
    await revokeToken(site.lab.store, tokens[0]!.id);
    await streams.endRevoked(site.lab.store);
    expect(controllers.map(({ signal }) => signal.aborted)).toEqual([true, false]);
    streams.close();
  });

  it("limits each caller's requests and open streams", async () => {
    const { send } = await site.serve({ requireTokens: true, rateLimit: 3 });
    const [busy, calm] = [
      bearer((await tokenFor('busy', 'read')).secret),
      bearer((await tokenFor('calm', 'read')).secret),
    ];
    const answers = [];
    for (const headers of [busy, busy, busy, busy, calm])
      answers.push(await send('/v1/workers', { headers }));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 429, 200]);
    expect(Number(answers[3]!.headers.get('Retry-After'))).toBeGreaterThan(0);

    const narrow = await site.serve({ streamLimit: 1 });
    const events = `/v1/sweeps/${(await site.client.submitSweep(copySweep({ seed: 2 }))).id}/events`;
    const first = await narrow.send(events);
    expect([first.status, (await narrow.send(events)).status]).toEqual([200, 429]);
    await first.body!.cancel();
    await until('the place is free', async () => (await statusOf(narrow.url + events, {})) === 200);
  });
});

describe('with allowed origins', () => {
  const WIKI = 'https://wiki.test';
  const fromWiki = { Origin: WIKI, 'Sec-Fetch-Site': 'cross-site' };
  const listed = (text: string) => readSettings({}, { VERBALAB_ALLOWED_ORIGINS: text }).allowedOrigins;
  const sharedWith = ({ status, headers }: Response) => [status, headers.get('Access-Control-Allow-Origin')];

  it('reads the list as browsers write origins, and names what is none', () => {
    expect(listed(' HTTPS://Wiki.test:443/, http://[::1]:8000 http://bücher.test,')).toEqual([
      WIKI,
      'http://[::1]:8000',
      'http://xn--bcher-kva.test',
    ]);
    for (const bad of [
      '*',
      'https://*.wiki.test',
      'wiki.test',
      'localhost:8000',
      'null',
      'file:///',
      'http://a:b',
    ])
      expect(() => listed(`${WIKI},${bad}`)).toThrow(
        `https://lab.example.org,http://localhost:8000, not "${bad}"`,
      );
    for (const bad of [`${WIKI}/results`, `${WIKI}?a`, `${WIKI}#a`, 'https://me@wiki.test'])
      expect(() => listed(bad)).toThrow(`with no path or user, as in ${WIKI}, not "${bad}"`);
  });

  it('answers a preflight without a token, and shares answers, refusals and events', async () => {
    const { send } = await site.serve({ allowedOrigins: [WIKI], requireTokens: true });
    const preflight = await send('/v1/sweeps', {
      method: 'OPTIONS',
      headers: {
        ...fromWiki,
        'Access-Control-Request-Method': 'GET',
        'Access-Control-Request-Headers': 'authorization,last-event-id',
        'Access-Control-Request-Private-Network': 'true',
      },
    });
    expect(sharedWith(preflight)).toEqual([204, WIKI]);
    expect(Object.fromEntries(preflight.headers)).toMatchObject({
      'access-control-allow-methods': 'GET,HEAD',
      'access-control-allow-headers': 'authorization,last-event-id',
      'access-control-allow-private-network': 'true',
      vary: 'Origin, Access-Control-Request-Headers',
    });
    expect(preflight.headers.has('Access-Control-Allow-Credentials')).toBe(false);

    expect(sharedWith(await send('/v1/sweeps', { headers: fromWiki }))).toEqual([401, WIKI]);
    const headers = { ...fromWiki, ...bearer((await tokenFor('wiki', 'admin')).secret) };
    const { id } = await site.client.submitSweep(copySweep());
    const statuses = {
      '/v1/sweeps': 200,
      '/v1/sweeps?x=1': 400,
      '/v1/none': 404,
      [`/v1/sweeps/${id}/events`]: 200,
    };
    for (const [path, status] of Object.entries(statuses)) {
      const answer = await send(path, { headers });
      expect([path, ...sharedWith(answer), answer.headers.get('Vary')]).toEqual([
        path,
        status,
        WIKI,
        'Origin',
      ]);
      await answer.body!.cancel();
    }
    expect(await (await send('/v1/caller', { headers })).json()).toEqual({ name: 'wiki', role: 'read' });
  });

  it('lets a listed site change nothing, though it would be the local admin', async () => {
    const { send } = await site.serve({ allowedOrigins: [WIKI] });
    expect(sharedWith(await send('/v1/sweeps', { headers: fromWiki }))).toEqual([200, WIKI]);
    for (const { method, path, id } of routes.filter((route) => route.method !== 'get')) {
      const init = { method: method.toUpperCase(), headers: { Origin: WIKI } };
      const answer = await send(path.replace(/:\w+/g, 'x'), init);
      expect([id, ...sharedWith(answer)]).toEqual([id, 403, WIKI]);
      expect((await answer.json()).detail).toContain('may only read');
    }
  });

  it('refuses all other sites, preflights too', async () => {
    const { send, url } = await site.serve({ allowedOrigins: [WIKI] });
    for (const Origin of [
      'http://wiki.test',
      `${WIKI}:8443`,
      `${WIKI}.other.test`,
      'https://a.wiki.test',
      'null',
    ])
      for (const method of ['GET', 'OPTIONS']) {
        const answer = await send('/v1/sweeps', { method, headers: { Origin } });
        expect([Origin, ...sharedWith(answer), answer.headers.get('Vary')]).toEqual([
          Origin,
          403,
          null,
          'Origin',
        ]);
      }
    for (const headers of [{ 'Sec-Fetch-Site': 'cross-site' }, { ...fromWiki, Host: 'other.test' }])
      expect(await statusOf(`${url}/v1/sweeps`, headers as any)).toBe(403);
  });

  it("tells the dashboard from a listed site on the server's own machine", async () => {
    const allowedOrigins = ['http://lab.test:7410', 'http://lab.test:3000', 'https://lab.test:8443'];
    const { url } = await site.serve({ allowedOrigins, allowedHosts: ['lab.test'], requireTokens: true });
    const token = bearer((await tokenFor('owner', 'admin')).secret);
    const deleting = (headers: object) => statusOf(`${url}/v1/sweeps/x`, { ...token, ...headers }, 'DELETE');
    expect(await deleting({ Host: 'lab.test:7410', Origin: 'http://lab.test:7410' })).toBe(404);
    expect(await deleting({ Host: 'lab.test:7410', Origin: 'http://lab.test:3000' })).toBe(403);
    // nginx passes the name on without its port.
    const proxied = { Host: 'lab.test', Origin: 'https://lab.test:8443' };
    expect(await deleting({ ...proxied, 'Sec-Fetch-Site': 'same-origin' })).toBe(404);
    expect(await deleting({ ...proxied, 'Sec-Fetch-Site': 'same-site' })).toBe(403);
  });
});

it.runIf(hasPython)("the manual's pandas line reads the results, with a token too", async () => {
  const name = 'a "name", with ü';
  await site.client.uploadPredictions('unsure', 'sample', 'I do not know.\n'.repeat(40));
  const { experiments } = await site.run({ ...copySweep({}, { model: 'uploaded:unsure' }), name });
  const manual = readFileSync(packagePath('docs', 'api.md'), 'utf8');
  const [line, option] = [/```python\n(.*)\n```/, /`(storage_options=.*?)`/].map(
    (code) => code.exec(manual)![1]!,
  );
  const [guarded, { secret }] = [await site.serve({ requireTokens: true }), await tokenFor('pandas', 'read')];
  const lines = [
    line!.replace('http://127.0.0.1:7410', site.url),
    line!
      .replace('http://127.0.0.1:7410', guarded.url)
      .replace(/\)$/, `, ${option!.replace('TOKEN', secret)})`),
  ];
  const script = [
    'import pandas',
    ...lines.flatMap((one) => [one, 'print(results.to_json(orient="records"))']),
  ];
  const { stdout } = await promisify(execFile)(pythonPath(), ['-c', script.join('\n')], { env: {} });

  const [{ id, scores }] = experiments as [any];
  const row = {
    id,
    sweep: name,
    model: 'uploaded:unsure',
    rows: 40,
    testLimit: null,
    imported: false,
    chrf: expect.closeTo(scores.chrf.score, 9),
  };
  const frames = stdout
    .trim()
    .split('\n')
    .map((frame) => JSON.parse(frame));
  expect(frames).toMatchObject([[row], [row]]);
  const [served] = await (await site.send('/v1/results?status=succeeded')).json();
  expect(Object.keys(frames[0][0])).toEqual(Object.keys(served));
});

it('gives Prometheus the depth of the queue and the time of requests', async () => {
  await site.client.submitSweep(copySweep({ seed: [3, 4, 5] }));
  const text = await (await site.send('/metrics')).text();
  expect(text).toContain(`\nverbalab_queue_depth ${await site.lab.db.job.count()}\n`);
  expect(text).toMatch(
    /verbalab_http_request_duration_seconds_count\{method="POST",route="\/v1\/sweeps",status="201"\} [1-9]/,
  );
});

it('describes every route in OpenAPI and on the reference page, and the client has each', async () => {
  const text = await (await site.send('/openapi.json')).text();
  const { paths, components } = JSON.parse(text);
  const ids = Object.values<any>(paths).flatMap((methods) =>
    Object.values<any>(methods).map(({ operationId }) => operationId),
  );
  expect(new Set(ids)).toEqual(new Set(routes.map(({ id }) => id)));
  expect(new Set(ids).size).toBe(routes.length);
  for (const [, target] of text.matchAll(/"\$ref":"([^"]+)"/g)) {
    expect(components.schemas).toHaveProperty([target!.replace('#/components/schemas/', '')]);
  }
  const page = await (await site.send('/docs')).text();
  expect(ids.filter((id) => !page.includes(`id="${id}"`))).toEqual([]);
  expect(Object.keys(paths['/v1/sweeps/{id}'].patch.requestBody.content)).toEqual(['application/json']);
  expect(page).toContain('<code>PATCH /v1/sweeps/{id}</code>');
  expect((await site.send('/v1/sweeps/x', { method: 'PUT' })).headers.get('Allow')).toContain('PATCH');
  expect(routes.filter(({ path, id }) => path.startsWith('/v1/') && !(id in Client.prototype))).toEqual([]);
});
