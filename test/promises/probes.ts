/** What is asked of a release as it is pinned, and of today's code in the same words. */
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../lib/platform/paths.ts';

export const RELEASES = packagePath('test', 'fixtures', 'releases');

export function releases() {
  return readdirSync(RELEASES).map((version) => {
    const path = (...parts: string[]) => join(RELEASES, version, ...parts);
    return { version, path, read: (name: string) => JSON.parse(readFileSync(path(`${name}.json`), 'utf8')) };
  });
}

/** A folder's path would be part of its keys, so the tiny T5 goes by a hub name, from a cache of its own. */
export const TINY_T5 = 'example/tiny-t5';

export function offlineHub(folder: string) {
  const [model, commit] = [join(folder, 'hub', 'models--example--tiny-t5'), '1'.repeat(40)];
  cpSync(packagePath('test', 'fixtures', 'models', 'tiny-t5'), join(model, 'snapshots', commit), {
    recursive: true,
  });
  mkdirSync(join(model, 'refs'), { recursive: true });
  writeFileSync(join(model, 'refs', 'main'), commit);
  return { HF_HOME: folder, HF_HUB_CACHE: '', HF_HUB_OFFLINE: '1' };
}

export function callerOf(url: string) {
  return async (path: string, method = 'GET', body?: object | string) => {
    const raw = typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(url + path, {
      method,
      headers: { 'Content-Type': raw ? 'application/octet-stream' : 'application/json' },
      body: (raw ? body : JSON.stringify(body)) as BodyInit,
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    const isJson = response.headers.get('Content-Type')!.startsWith('application/json');
    return isJson ? response.json() : Buffer.from(await response.arrayBuffer());
  };
}

export type Call = ReturnType<typeof callerOf>;

/** A file stands as its hash. */
export async function answerAt(call: Call, path: string) {
  const answer = await call(path);
  return Buffer.isBuffer(answer) ? { sha256: createHash('sha256').update(answer).digest('hex') } : answer;
}

export const QUESTIONS = { inputs: [{ question: 'What is the capital of Ghana?', answer: 'Accra' }] };

const TRANSFORMER = { width: 8, heads: 2, layers: 1, feedForward: 8, dropout: 0.1 };

/** Each with its size, which is far below the product's. */
export const TINY_MODELS = {
  bart: [],
  rnn: [{ embedding: 8, hidden: 8, layers: 2, dropout: 0.1 }],
  transformer: [{ ...TRANSFORMER, positions: 'learned' }],
  vogue: [undefined, { ...TRANSFORMER, positions: 'sinusoidal' }],
};

const EXAMPLES = ['king', 'river', 'old town', 'flag'].flatMap((thing) =>
  ['name', 'find'].map((verb) => {
    const [question, answerSlot] = [`${verb} the ${thing}?`, [{ marker: 'answer' }]];
    const query = `select ?x { <a:/resource/oslo> <a:/${thing}> ?x }`;
    return {
      question,
      answer: 'x',
      query,
      source: [question],
      answerSlot,
      target: [`the ${thing} is `, ...answerSlot],
    };
  }),
);

const RECIPE = {
  seed: 7,
  epochs: 200,
  batchSize: 4,
  learningRate: 0.01,
  warmupSteps: 2,
  clipNorm: 1,
  outputVocabulary: 'full',
  precision: 'fp32',
};

/** One tiny model of a built checkout. Its modules are found by their names, so the layout may differ. */
export async function openTiny(root: string, name: string, more: object) {
  const files = readdirSync(join(root, 'dist', 'lib'), { recursive: true, encoding: 'utf8' });
  const load = (end: string) =>
    import(
      join(
        root,
        'dist',
        'lib',
        files.find((file) => file.endsWith(end))!,
      )
    );
  const options = { model: name, revision: '1', recipe: RECIPE, report: () => {}, ...more };
  const pretrained = packagePath('test', 'fixtures', 'models', `tiny-${name}`);
  let verbalizer;
  if (existsSync(pretrained)) {
    const { folderFiles } = await load('checkpoints/files.js');
    const revision = await (await load('checkpoints/folders.js')).folderRevision(folderFiles(pretrained));
    process.env.VERBALAB_MODEL_ROOTS = pretrained;
    verbalizer = await (await load('pretrained/open.js')).open({ ...options, model: pretrained, revision });
  } else {
    const opener = `open${name[0]!.toUpperCase()}${name.slice(1)}`;
    verbalizer = await (await load(`${name}/network.js`))[opener](options, ...TINY_MODELS[name]);
  }
  let training;
  const start = () => (training ??= verbalizer.startTraining(EXAMPLES));
  return {
    start,
    save: (folder: string) => verbalizer.save(folder),
    decode: () =>
      verbalizer
        .decode(EXAMPLES.slice(0, 2), { beams: 1, maxNewTokens: 6 })
        .map(({ template, stopReason }) => ({ template, stopReason })),
    losses: (...steps: number[]) =>
      steps.map((step) => {
        const result = start().step(step, 1);
        return (result.wait?.() ?? result).loss;
      }),
  };
}
