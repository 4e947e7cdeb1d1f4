import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { inputFor } from '../../lib/datasets/masking.ts';
import type { Answer } from '../../lib/domain/endpoint.ts';
import { failureOf } from '../../lib/domain/failure.ts';
import { spell } from '../../lib/domain/marked-text.ts';
import { completeSpec } from '../../lib/domain/spec.ts';
import { usageOf } from '../../lib/evaluation/usage.ts';
import { hideInError } from '../../lib/models/endpoint/credentials.ts';
import { retryAfterSeconds } from '../../lib/models/endpoint/faults.ts';
import { identifyEndpoint } from '../../lib/models/endpoint/index.ts';
import { familyFor } from '../../lib/models/lookup.ts';
import { completion, failure, type Reply, sentenceFor, startChatServer } from '../support/chat-server.ts';
import { freePort } from '../support/servers.ts';

const KEY = 'lab-9f3Kq7/Zx+41mWp0TuvB';
const folder = mkdtempSync(join(tmpdir(), 'verbalab-endpoints-'));
const file = join(folder, 'endpoints.yaml');
const [mock, other] = await Promise.all([startChatServer(), startChatServer()]);

beforeEach(() => {
  vi.unstubAllEnvs();
  vi.stubEnv('VERBALAB_ENDPOINTS', file).stubEnv('LAB_PASS', KEY).stubEnv('no_proxy', '127.0.0.1');
  mock.reset();
  other.reset();
});
afterAll(async () => {
  await Promise.all([mock.close(), other.close()]);
  rmSync(folder, { recursive: true });
});

async function identify(entry: object = {}) {
  const lab = { url: mock.url, model: 'asked-for', keyVariable: 'LAB_PASS', ...entry };
  writeFileSync(file, JSON.stringify({ lab }));
  return (await identifyEndpoint('endpoint:lab')).revision!;
}

async function open(entry: object = {}, stored = new Map<string, Answer>()) {
  const [model, stop, waits] = ['endpoint:lab', new AbortController(), [] as string[]];
  const spec = completeSpec({ model, maxNewTokens: 50 });
  const verbalizer = await familyFor(model).open({
    model,
    revision: await identify(entry),
    recipe: spec,
    backend: () => Promise.reject(new Error('it asked for an engine')),
    report: () => undefined,
    remote: {
      answers: {
        findAnswers: async (requests) => requests.flatMap((request) => stored.get(request) ?? []),
        storeAnswer: async (answer) => void stored.set(answer.request, answer),
      },
      interruption: stop.signal,
      retrySeconds: 0.002,
      onWait: (message) => waits.push(message),
      onBeat: () => undefined,
    },
  });
  const ask = async (...questions: string[]) =>
    verbalizer.decode(
      questions.map((question) => inputFor({ question, answer: 'x' }, 'answer', 'lower')),
      spec,
    );
  const fail = (...questions: string[]) => ask(...questions).then(() => expect.unreachable(), failureOf);
  return { ask, fail, stored, stop, waits };
}

const questions = (count: number) => Array.from({ length: count }, (_, at) => `row ${at}?`);

describe('the file', () => {
  test('a revision follows what decides the answers, and neither credentials nor pace', async () => {
    const usual = await identify();
    expect(usual).toMatch(/^asked-for@[\da-f]{16}$/);
    const alike = [
      { keyVariable: 'ANOTHER', concurrency: 1, timeoutSeconds: 5, url: `${mock.url}/` },
      { keyVariable: null, url: `${mock.url.replace('//', '//me:secret@')}?api_key=secret` },
    ];
    for (const entry of alike) expect(await identify(entry)).toBe(usual);
    const changes = [
      { model: 'b' },
      { url: other.url },
      { url: `${mock.url}?deployment=b` },
      { revision: 2 },
      { options: { a: 1, b: 2 } },
    ];
    const revisions = new Set([usual]);
    for (const entry of changes) revisions.add(await identify(entry));
    expect(revisions.size).toBe(changes.length + 1);
    expect(revisions).toContain(await identify({ options: { b: 2, a: 1 } }));
  });

  test.for([
    ['lab: {model: m}', /lab\.url: must be an http/],
    ['lab: {url: "localhost:8080/hunter2", model: m}', /lab\.url: must be an http/],
    ['lab: {url: "http://localhost/v1/chat/completions", model: m}', /must end before/],
    [
      'lab: {url: "http://localhost/v1", model: m, key: hunter2}',
      /lab: takes no fields but url, model, keyVariable/,
    ],
    ['lab: {url: "http://localhost/v1", model: m, keyVariable: sk-hunter2}', /not the key itself/],
    ['lab: {url: "http://me:hunter2@localhost/v1", model: m, keyVariable: K}', /only one/],
    ['lab: {url: "http://localhost/v1", model: m, options: {n: 2}}', /lab\.options: may set none of/],
    ['lab: {url: "http://localhost/v1", model: m, concurrency: 0}', /lab\.concurrency/],
    ['lab: {}\nlab: {url: hunter2}', /not valid YAML, in line 2/],
    ['lab: *hunter2', /alias/],
    ['"a@hunter2": {}', /bad name for endpoint 1/],
    ['- hunter2', /must map each name/],
  ] as const)('%s is refused, and not quoted', async ([text, cause]) => {
    writeFileSync(file, text);
    const { kind, message } = await identifyEndpoint('endpoint:lab').then(
      () => expect.unreachable(),
      failureOf,
    );
    expect([kind, message]).toEqual(['invalid', expect.stringMatching(cause)]);
    expect(message).not.toContain('hunter2');
  });

  test('workers are believed where it lacks a name, unless they disagree', async () => {
    const own = await identify();
    const announced = (model: string, ...revisions: string[]) =>
      revisions.map((revision) => ({ model, revision }));
    expect((await identifyEndpoint('endpoint:lab', announced('endpoint:lab', 'a@1'))).revision).toBe(own);
    expect((await identifyEndpoint('endpoint:far', announced('endpoint:far', 'a@1'))).revision).toBe('a@1');
    await expect(identifyEndpoint('endpoint:far', announced('endpoint:far', 'a@1', 'b@2'))).rejects.toThrow(
      /different models: a@1, b@2/,
    );
    await expect(identifyEndpoint('endpoint:lbb')).rejects.toThrow(/choose from endpoint:lab/);
  });
});

describe('requests', () => {
  test('go a few at a time, once each, and come back in order', async () => {
    mock.reply = ({ number }) => sleep(number === 0 ? 150 : 20);
    const { ask } = await open({ concurrency: 3 });
    const rows = [...questions(9), 'row 0?'];
    const outputs = await ask(...rows);
    expect(outputs.map(({ template }) => spell(template))).toEqual(rows.map(sentenceFor));
    await ask('row 3?');
    expect(mock.asked).toHaveLength(9);
    expect(mock.mostAtOnce).toBeGreaterThan(1);
    expect(mock.mostAtOnce).toBeLessThanOrEqual(3);
    expect(mock.asked[0]).toMatchObject({
      url: '/v1/chat/completions',
      headers: { authorization: `Bearer ${KEY}` },
    });
    expect(mock.asked[0]!.body).toEqual({
      model: 'asked-for',
      temperature: 0,
      max_tokens: 50,
      messages: [{ role: 'user', content: expect.any(String) }],
    });
    expect(usageOf(outputs, [])).toEqual({
      endpoint: { models: ['served-2026'], requests: 9, promptTokens: 270, completionTokens: 63 },
    });
  });

  test("carry the file's options, and nothing of the OPENAI_ variables", async () => {
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`OPENAI_${name}`, 'private');
    vi.stubEnv('OPENAI_BASE_URL', other.url).stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Gateway: private');
    const options = { temperature: null, reasoning_effort: 'low' };
    await (await open({ keyVariable: null, options, lengthField: 'max_completion_tokens' })).ask('a');
    expect(mock.asked[0]!.headers.authorization).toBeUndefined();
    expect(JSON.stringify(mock.asked)).not.toContain('private');
    expect(Object.keys(mock.asked[0]!.body).toSorted()).toEqual([
      'max_completion_tokens',
      'messages',
      'model',
      'reasoning_effort',
    ]);
    await expect(open({ keyVariable: 'UNSET_KEY' })).rejects.toThrow(/from UNSET_KEY, which is not set/);
    await expect(open({ keyVariable: 'gsk_Pasted1' })).rejects.toThrow(
      /from the variable that its keyVariable names/,
    );

    await (
      await open({ keyVariable: null, url: `${mock.url.replace('//', '//me:p%40ss@')}?api-version=1` })
    ).ask('a');
    expect(mock.asked[1]).toMatchObject({
      url: '/v1/chat/completions?api-version=1',
      headers: { authorization: `Basic ${btoa('me:p@ss')}` },
    });
    expect(other.asked).toEqual([]);
  });

  test('wait as long as Retry-After says, and a rate limit spends no try', async () => {
    const limits = [
      failure(429, 'slow', { 'Retry-After': '0.3' }),
      failure(503, 'busy', { 'retry-after-ms': '200' }),
    ];
    mock.reply = ({ number }) =>
      limits[number] ?? (number < 12 ? failure(429, 'slow', { 'Retry-After': '0.001' }) : undefined);
    const { ask, waits } = await open();
    await ask('a');
    const [first, second, third] = mock.asked.map(({ at }) => at);
    expect(second! - first!).toBeGreaterThanOrEqual(299);
    expect(third! - second!).toBeGreaterThanOrEqual(199);
    expect(mock.asked).toHaveLength(13);
    expect(waits[0]).toBe('endpoint:lab answered 429 slow; waiting 1 s');
  });

  test("one request's Retry-After holds the others back", async () => {
    const { ask, waits } = await open({ concurrency: 2 });
    mock.reply = async ({ number }) => {
      if (number === 0) return failure(429, 'slow', { 'Retry-After': '0.3' });
      while (waits.length === 0) await sleep(5);
    };
    await ask(...questions(4));
    expect(mock.asked[2]!.at - mock.asked[0]!.at).toBeGreaterThanOrEqual(299);
  });

  test("a date in Retry-After is read by the server's clock", () => {
    const date = 'Sun, 06 Nov 1994 08:49:37 GMT';
    const seconds = (given: string) => retryAfterSeconds(new Headers({ date, 'retry-after': given }));
    expect(['Sun, 06 Nov 1994 08:51:37 GMT', '86400', '-5', 'soon', ''].map(seconds)).toEqual([
      120,
      86_400,
      undefined,
      undefined,
      undefined,
    ]);
  });
});

test('empty, refused and cut answers are flagged', async () => {
  const cases: [Reply, string, string][] = [
    [completion('\n It is [answer].\nAnything else?'), 'It is [answer].', ''],
    [completion([{ type: 'text', text: 'In parts.' }], {}, { usage: null }), 'In parts.', ''],
    [completion('<think>\nhm\n</think>\n\nSo.'), 'So.', ''],
    [completion(`My key is ${KEY}\0`, {}, { model: `other-${KEY}` }), 'My key is [hidden]\ufffd', ''],
    [completion(' \n'), '', 'empty'],
    [completion(null), '', 'empty'],
    [completion('It is', { finish_reason: 'length' }), 'It is', 'cut'],
    [completion('Whole.\nAnd mo', { finish_reason: 'length' }), 'Whole.', ''],
    [completion('<think>\nhm', { finish_reason: 'length' }), '', 'empty cut'],
    [completion(null, { message: { content: null, refusal: 'No.' } }), '', 'refused'],
    [completion('It was', { finish_reason: 'content_filter' }), 'It was', 'refused'],
    [failure(400, 'filtered', {}, 'content_filter'), '', 'refused'],
  ];
  mock.reply = ({ question }) => cases[parseInt(question.slice(4))]![0];
  const outputs = await (await open()).ask(...questions(cases.length));
  const found = outputs.map(({ template, empty, refused, stopReason }) => [
    spell(template),
    [empty && 'empty', refused && 'refused', stopReason === 'length' && 'cut'].filter(Boolean).join(' '),
  ]);
  expect(found).toEqual(cases.map(([, ...expected]) => expected));
  expect(mock.asked).toHaveLength(cases.length);
  expect(usageOf(outputs, [])).toEqual({
    endpoint: {
      models: ['other-[hidden]', 'served-2026'],
      requests: 12,
      promptTokens: null,
      completionTokens: null,
    },
    warnings: [
      expect.stringContaining("3 empty and 3 refused of the endpoint's 12"),
      expect.stringContaining('come from 2 models'),
    ],
  });
});

describe('faults', () => {
  const page = { headers: { 'Content-Type': 'text/html' }, body: '<h1>Sign in</h1>' };
  test.for<[string, Reply, number, RegExp]>([
    ['a wrong key', failure(401, `Incorrect key: ${KEY.slice(0, 8)}***`), 1, /refused the key \(401\)/],
    ['a wrong model', failure(404, 'no such model'), 1, /404 no such model; check its model/],
    [
      'a long prompt',
      { status: 400, body: { detail: 'past the context' } },
      1,
      /question "a", .*past the context/,
    ],
    ['no credit', failure(429, 'pay first', {}, 'insufficient_quota'), 1, /429 pay first/],
    ['a redirect', { status: 307, headers: { Location: `${other.url}/chat/completions` } }, 1, /redirects/],
    [
      'an echo',
      failure(500, `bad ${KEY}, ${encodeURIComponent(KEY)}, ${KEY.slice(0, 15)}… at ${mock.url}`),
      4,
      /bad \[hidden\]/,
    ],
    ['a page', page, 4, /other than a chat completion/],
    ['no choices', { body: { choices: [] } }, 4, /other than a chat completion/],
    ['broken JSON', { body: `{"key": ${KEY}` }, 4, /broken JSON/],
    ['an aborted answer', completion('It', { finish_reason: 'error' }), 4, /broke its answer off/],
    ['a dropped connection', { drop: 'before' }, 4, /cannot be reached/],
    ['half an answer', { drop: 'within' }, 4, /cannot be reached/],
  ])('%s fails with its cause, and stores nothing', async ([, reply, tries, cause]) => {
    mock.reply = () => reply;
    const { fail, stored, waits } = await open();
    const { kind, message } = await fail('a');
    expect([kind, message]).toEqual([tries === 1 ? 'invalid' : 'unavailable', expect.stringMatching(cause)]);
    expect([mock.asked.length, other.asked.length, stored.size]).toEqual([tries, 0, 0]);
    expect([message, ...waits].join()).not.toMatch(/9f3K|127\.0\.0\.1/);
  });

  test('a server that is down or silent is given up', async () => {
    const down = await open({ url: `http://127.0.0.1:${await freePort()}/v1` });
    expect((await down.fail('a')).message).toBe('endpoint:lab cannot be reached (ECONNREFUSED)');
    mock.reply = () => new Promise(() => undefined);
    expect((await (await open({ timeoutSeconds: 0.05 })).fail('a')).message).toMatch(
      /raise its timeoutSeconds/,
    );
  });

  test.for(['a failure', 'an interruption'])(
    'after %s, what was under way is stored and not asked again',
    async (end) => {
      const first = await open();
      mock.reply = async ({ number }) => {
        if (number === 5 && end === 'a failure') return failure(400, 'no');
        if (number === 5) first.stop.abort();
        await sleep(30);
      };
      await first.fail(...questions(40));
      expect(first.stored.size).toBeLessThan(40);
      await (await open({}, first.stored)).ask(...questions(40));
      expect(mock.asked).toHaveLength(end === 'a failure' ? 41 : 40);
    },
  );

  test('no long part of a key is left in a message', () => {
    const key = fc.stringMatching(/^[\w/+=-]{12,60}$/);
    const hides = fc.property(key, fc.string(), fc.nat(), fc.nat(), (secret, around, from, more) => {
      const start = from % (secret.length - 11);
      const part = secret.slice(start, start + 12 + (more % 50));
      expect(hideInError(around + part + around, { authorization: null, secrets: [secret] })).not.toContain(
        part,
      );
    });
    fc.assert(hides, { seed: 1 });
  });
});
