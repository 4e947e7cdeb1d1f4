import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test, vi } from 'vitest';
import { builtinVersion } from '../../lib/datasets/builtin.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { hubFiles, tokenizerFile, modelFileList } from '../../lib/models/checkpoints/files.ts';
import { readCheckpoint } from '../../lib/models/pretrained/checkpoint.ts';
import { identify } from '../../lib/models/pretrained/identify.ts';
import { planSweep } from '../../lib/planning/plan.ts';
import { InvalidInputError, UnavailableError } from '../../lib/platform/errors.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { beginWeights, CONVERTED, MAIN, refuse, useHub, WEIGHTS } from '../support/hub.ts';
import { hasProxy, startProxy } from '../support/proxy.ts';

const hub = useHub();
const download = (id = 'lab/tiny', commit = MAIN) => readCheckpoint(hubFiles(id, commit, () => {}));
const fetchWeights = async () => readFileSync((await hubFiles('lab/tiny', MAIN).fetch('model.safetensors'))!);
const plan = (model: string) =>
  planSweep(parseSweep({ base: { model, dataset: 'sample' } }), {
    versions: new Map([['sample', builtinVersion('sample')!]]),
    statistics: new Map(),
    uploads: [],
  });

test("a model gets its commit and its family's recipe, also under a former name", async () => {
  for (const name of ['lab/tiny', 'old/tiny', 'lab/tiny@v1', `lab/tiny@${MAIN}`]) {
    expect(await identify(name)).toMatchObject({ revision: MAIN, defaults: { learningRate: 1e-5 } });
  }
  expect(hub.requests[0]).toMatchObject({
    method: 'HEAD',
    url: '/lab/tiny/resolve/main/config.json',
    headers: { authorization: 'Bearer secret' },
  });
  expect(hub.ranges()).toEqual([]);
});

test('a short name and its hub id are one pinned model', async () => {
  expect(await identify('t5-small')).toEqual(await identify('google-t5/t5-small'));
  expect(hub.requests).toEqual([]);
});

test('two readers at once download each file once, and later ones need no hub', async () => {
  await Promise.all([download(), download(), identify('lab/tiny')]);
  expect(hub.requests.filter(({ method, url }) => method === 'GET' && url !== '/cdn')).toHaveLength(3);
  expect(
    hub.requests.filter(({ url }) => url === '/cdn').map(({ headers }) => headers.authorization),
  ).toEqual([undefined]);
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  expect((await download()).rows).toBe(404);
  expect((await identify('lab/tiny')).revision).toBe(MAIN);
});

test.skipIf(!hasProxy)('a mirror is reached through a proxy that closes after each answer', async () => {
  const proxy = await startProxy('https://127.0.0.1:1');
  vi.stubEnv('http_proxy', proxy.url);
  vi.stubEnv('no_proxy', '');
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '31'); // each limit has its own agent, which reads the proxy as it is made
  expect((await identify('lab/tiny')).revision).toBe(MAIN);
  expect((await download()).rows).toBe(404);
  expect(proxy.methods()).toEqual(['GET', 'HEAD']);
});

test('a model out of reach is left to a worker, which says how to use a folder', async () => {
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  expect((await identify('lab/tiny')).revision).toBeNull();
  await expect(download()).rejects.toThrow(UnavailableError);
  await expect(download()).rejects.toThrow(/VERBALAB_MODEL_ROOTS/);
});

describe('a refusal', () => {
  const BAD_TOKEN = 'Invalid credentials in Authorization header';
  test.each<[string, string, [number, string?, string?], RegExp]>([
    ['of a gated model', '', [401, 'GatedRepo'], /is gated.*set HF_TOKEN/],
    ['of an account', 'secret', [403, 'GatedRepo'], /is gated.*account of the token in HF_TOKEN/],
    ['of a wrong token', 'secret', [401, undefined, BAD_TOKEN], /does not accept the token in HF_TOKEN/],
    ['of a wrong token with a code', 'secret', [401, 'RepoNotFound', BAD_TOKEN], /does not accept the token/],
    [
      'of an old token',
      'secret',
      [401, undefined, 'User Access Token "lab" is expired'],
      /token.*is expired/,
    ],
    [
      'of a disabled model',
      '',
      [403, undefined, 'Access to this resource is disabled.'],
      /refuses.*disabled/,
    ],
    [
      'of a private model',
      '',
      [401, undefined, 'Invalid username or password.'],
      /no model lab\/tiny.*private/,
    ],
    ['by a mirror', '', [404], /no model lab\/tiny/],
  ])('%s names the cause, unless all of the model is cached', async (_, token, answer, message) => {
    vi.stubEnv('HF_TOKEN', token);
    const refusing = (_request: unknown, response: ServerResponse) => refuse(response, ...answer);
    await identify('lab/tiny'); // caches only the config
    hub.fault = refusing;
    const error = await identify('lab/tiny').catch((thrown) => thrown);
    expect([error.constructor, error.message]).toEqual([InvalidInputError, expect.stringMatching(message)]);
    expect(error.message).not.toContain('secret');

    hub.fault = null;
    const { experiments } = await plan('lab/tiny');
    await download();
    hub.fault = refusing;
    expect(await plan('lab/tiny')).toMatchObject({ experiments, warnings: [expect.stringMatching(message)] });
    expect((await download()).rows).toBe(404);
  });

  test('of only the weights is not taken for their absence', async () => {
    hub.fault = ({ url }, response) => url!.includes('safetensors') && refuse(response, 403, 'GatedRepo');
    await expect(identify('lab/tiny')).rejects.toThrow(/is gated/);
    await expect(download()).rejects.toThrow(/is gated/);
  });

  test('tells an unknown model from an unknown revision', async () => {
    await expect(identify('nobody/nothing')).rejects.toThrow(/serves no model nobody\/nothing/);
    await expect(identify('lab/tiny@v2')).rejects.toThrow(/lab\/tiny has no branch, tag or commit v2/);
  });
});

describe('planning', () => {
  test("takes the bot's conversion of a main without safetensors, also later with no hub", async () => {
    const { experiments, warnings } = await plan('lab/pickled');
    expect(experiments[0]!.training.modelRevision).toBe(CONVERTED);
    expect(warnings).toEqual([expect.stringContaining("the hub's conversion is used")]);
    await download('lab/pickled', CONVERTED);
    vi.stubEnv('HF_HUB_OFFLINE', '1');
    expect((await plan('lab/pickled')).experiments).toEqual(experiments);
    expect(readFileSync(join(hub.folder, 'shared/models--lab--pickled/refs/main'), 'utf8')).toBe(MAIN);
  });

  test.each([
    ['lab/pickled', '/api/', /has no safetensors weights at main.*refs\/pr.*save_pretrained/],
    [`lab/pickled@${MAIN}`, 'nothing', /has no safetensors weights at c{40}/],
    ['lab/tiny', 'tokenizer.json', /has no tokenizer.json/],
  ])('refuses %s where the hub lacks %s', async (model, lacking, detail) => {
    hub.fault = ({ url }, response) => url!.includes(lacking) && refuse(response, 404);
    await expect(plan(model)).rejects.toThrow(detail);
  });

  test('takes spiece.model for a tokenizer.json that the model lacks, but not for one that is out of reach', async () => {
    const headers = { 'x-repo-commit': MAIN, etag: createHash('sha1').update('blob 0\0').digest('hex') };
    const hasSpiece = ({ url }, response) =>
      url.endsWith('spiece.model') && response.writeHead(200, headers).end();
    hub.fault = (request, response) =>
      request.url!.includes(`tiny/resolve/${MAIN}/tokenizer.json`)
        ? refuse(response, 404)
        : hasSpiece(request, response);
    const [lacking, whole] = [hubFiles('lab/tiny', MAIN), hubFiles('lab/other', MAIN)];
    expect((await identify('lab/tiny')).revision).toBe(MAIN);
    const path = await tokenizerFile(lacking);
    expect(path).toMatch(/spiece\.model$/);
    await whole.fetch('spiece.model');
    vi.stubEnv('HF_HUB_OFFLINE', '1');
    expect(await tokenizerFile(lacking)).toBe(path);
    await expect(tokenizerFile(whole)).rejects.toThrow(/HF_HUB_OFFLINE/);
  });

  test('accepts weights in shards', async () => {
    const headers = { 'x-repo-commit': MAIN, etag: 'f'.repeat(40) };
    hub.fault = ({ url }, response) => url!.endsWith('.index.json') && response.writeHead(200, headers).end();
    expect((await identify('lab/pickled')).revision).toBe(MAIN);
  });
});

describe('a download', () => {
  test('that is damaged is refused and not kept', async () => {
    hub.fault = ({ url }, response) => url === '/cdn' && response.end(WEIGHTS.subarray(1));
    await expect(download()).rejects.toThrow(/arrived damaged/);
    hub.fault = null;
    expect((await download()).blueprint.exported.className).toBe('BartForConditionalGeneration');
    expect(hub.ranges()).toEqual([undefined, undefined]);
  });

  const blobs = () => join(hub.folder, 'shared/models--lab--tiny/blobs');
  const etag = createHash('sha256').update(WEIGHTS).digest('hex');
  function leavePartial(bytes: Buffer) {
    mkdirSync(blobs(), { recursive: true });
    writeFileSync(join(blobs(), `${etag}.partial`), bytes);
  }

  test('that breaks goes on where it was, as often as it gets further', async () => {
    const piece = Math.ceil(WEIGHTS.length / 5);
    hub.fault = (request, response) =>
      request.url === '/cdn' &&
      void response.write(beginWeights(request, response).subarray(0, piece), () => response.socket?.end());
    expect((await fetchWeights()).equals(WEIGHTS)).toBe(true);
    expect(hub.ranges().at(-1)).toMatch(/^bytes=[1-9]/);
    expect(hub.ranges().length).toBeGreaterThanOrEqual(5);
  });

  test.each([
    ['a part', WEIGHTS.subarray(0, 1000), ['bytes=1000-']],
    ['all of it', WEIGHTS, [`bytes=${WEIGHTS.length}-`]],
    ['wrong bytes', Buffer.alloc(1000), ['bytes=1000-', undefined]],
  ])('of which a killed process left %s comes whole', async (_, left, ranges) => {
    leavePartial(left);
    expect((await fetchWeights()).equals(WEIGHTS)).toBe(true);
    expect([hub.ranges(), readdirSync(blobs())]).toEqual([ranges, [etag]]);
  });

  test('comes whole from a server that knows no ranges', async () => {
    leavePartial(WEIGHTS.subarray(0, 1000));
    hub.fault = ({ url }, response) => url === '/cdn' && response.end(WEIGHTS);
    expect((await fetchWeights()).equals(WEIGHTS)).toBe(true);
    expect(hub.ranges()).toHaveLength(1);
  });
});

describe('a busy hub', () => {
  test('is asked again no sooner than it says', async () => {
    let freeAt: number;
    hub.fault = (_, response) =>
      Date.now() < (freeAt ??= Date.now() + 900) && response.writeHead(429, { 'retry-after': 1 }).end();
    const report = vi.fn();
    expect(await hubFiles('lab/tiny', MAIN, report).fetch('config.json')).toContain(MAIN);
    expect(report).toHaveBeenCalledWith(expect.stringContaining('asks to wait 1 s'));
    expect(hub.requests.map(({ method }) => method)).toEqual(['HEAD', 'HEAD', 'GET']);
  });

  test.each([
    [429, { 'retry-after': '3600' }],
    [503, { 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() }],
    [429, { ratelimit: '"resolvers";r=0;t=3600' }],
  ])('that answers %i and %j holds up no one, and is not asked again', async (status, headers) => {
    hub.fault = (_, response) => response.writeHead(status, headers).end();
    expect((await identify('lab/tiny')).revision).toBeNull();
    await expect(download()).rejects.toThrow(/asks to wait 3\d{3} s/);
    expect(hub.requests).toHaveLength(2);
  });
});

test('a read-only cache is read, and what it lacks goes into our own', async () => {
  const { experiments } = await plan('lab/tiny');
  await download();
  const shared = join(hub.folder, 'shared');
  execFileSync('chmod', ['-R', 'a+rX,a-w', shared]);
  chmodSync(hub.folder, 0o777);
  // Root may write anywhere.
  const user = process.geteuid!();
  process.seteuid!(user || 65_534);
  try {
    expect((await identify('lab/tiny')).revision).toBe(experiments[0]!.training.modelRevision);
    expect((await identify('lab/tiny@v1')).revision).toBe(MAIN);
    expect((await identify('lab/other')).revision).toBe(MAIN);
    const places = async (id: string) =>
      (await modelFileList(hubFiles(id, MAIN))).map((path) => path.slice(hub.folder.length).split('/')[1]);
    expect(await places('lab/tiny')).toEqual(['shared', 'shared', 'shared']);
    expect(await places('lab/other')).toEqual(['own', 'own', 'own']);
    vi.stubEnv('HF_HUB_OFFLINE', '1');
    for (const model of ['lab/tiny@v1', 'lab/other']) expect((await identify(model)).revision).toBe(MAIN);
  } finally {
    process.seteuid!(user);
    execFileSync('chmod', ['-R', 'u+w', shared]);
  }
});

test('doctor does not take the cache for the hub', async () => {
  await identify('google-t5/t5-small@main');
  await download('google-t5/t5-small');
  hub.fault = (_, response) => refuse(response, 502);
  // With no programs, no engine is set up.
  const env = { ...process.env, PATH: '', CXX: '', DATABASE_URL: '', VERBALAB_HOME: hub.folder };
  const args = [packagePath('dist/apps/cli/main.js'), 'doctor', '--json', '--device=gpu', '--engine=xla'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env }).catch((error) => error);
  expect(JSON.parse(stdout).findings).toContainEqual({
    name: 'models',
    status: 'warning',
    detail: expect.stringContaining('HTTP 502'),
  });
});
