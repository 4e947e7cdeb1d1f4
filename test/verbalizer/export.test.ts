import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import express from 'express';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { compareOutputs } from '../../apps/cli/models/onnx-check.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { diskFolder } from '../../lib/verbalizer/disk-folder.ts';
import { libraryIn } from '../../lib/verbalizer/exporter/set-up.ts';
import { openVerbalizer } from '../../lib/verbalizer/verbalizer.ts';
import { openSite, type Site } from '../api/server.ts';
import { startCommand } from '../cli/command.ts';
import { offlineHub, releases } from '../promises/probes.ts';
import { hasPython } from '../support/python.ts';
import { findProgram } from '../support/servers.ts';
import { installPacked, link, setUpExporter } from './packed.ts';

const MODELS = packagePath('test', 'fixtures', 'models');
const all = Boolean(process.env.VERBALAB_TEST_ALL);

const INPUTS = [
  { question: 'Who founded Škoda Auto?', answer: 'Václav Klement' },
  { question: 'Which metals make up brass?', answer: 'copper, zinc' },
  { question: '  What is </s>\n[answer]?', answer: '東京 <b>' },
  { question: 'In which city was Mozart born?', answer: 'Salzburg' },
];

const project = mkdtempSync(join(tmpdir(), 'verbalab-'));
afterAll(() => rmSync(project, { recursive: true }));

describe.skipIf(!hasPython)('an ONNX export', { timeout: 300_000 }, () => {
  let site: Site;
  let modules: string;
  let bart: any;
  let ours: any[];
  let exported: { code: number | null; stdout: string; stderr: string };

  const start = (id: string, folder: string, env = {}) =>
    startCommand(['export', id, folder, '--format', 'onnx'], { VERBALAB_SERVER: site.url, ...env }, project);

  async function train(model: string, settings: object) {
    const base = { model, dataset: 'sample', epochs: 1, learningRate: 0.003, testLimit: 6, ...settings };
    return (await site.run({ base })).experiments[0]!;
  }

  beforeAll(async () => {
    vi.stubEnv('VERBALAB_MODEL_ROOTS', MODELS);
    [site, modules] = await Promise.all([openSite(), setUpExporter()]);
    await site.lab.startWorker();
    // The tutorial's test has T5, greedy and with its whole vocabulary.
    const hard = { masking: 'target', case: 'keep', beams: 3, outputVocabulary: 'training', maxNewTokens: 9 };
    bart = await train(join(MODELS, 'tiny-bart'), hard);
    ours = (await site.client.verbalize(bart.id, { inputs: INPUTS })).outputs;
    exported = await start(bart.id, 'my model').ended;
    installPacked(project);
    return () => site.close();
  }, 900_000);

  test('says what it compared, and holds only what is needed', () => {
    expect(exported.code, exported.stderr).toBe(0);
    expect(exported.stdout).toMatch(/with 3 beams.* for 8 of 8 questions/);
    expect(readdirSync(join(project, 'my model', 'onnx'))).toEqual([
      'decoder_model_merged.onnx',
      'encoder_model.onnx',
    ]);
    expect(existsSync(join(project, 'my model', 'model.safetensors'))).toBe(false);
    expect(existsSync(join(project, 'node_modules/verbalab/lib/verbalizer/exporter/to_onnx.py'))).toBe(true);
  });

  test('fails its check without any one of the rules of decoding', async () => {
    const folder = diskFolder(join(project, 'my model'));
    const described = JSON.parse(await folder.readText('verbalizer.json'));
    const sample = INPUTS.map((input, at) => ({ input, ours: ours[at] }));
    async function check(change: object) {
      const readText = async (name: string) =>
        name === 'verbalizer.json' ? JSON.stringify({ ...described, ...change }) : folder.readText(name);
      const verbalizer = await openVerbalizer(libraryIn(dirname(modules)), { ...folder, readText });
      return compareOutputs(verbalizer, sample, bart.spec).finally(() => verbalizer.dispose());
    }
    expect(await check({})).toMatchObject({ compared: 4, equal: 4 });
    const { tokens } = described;
    for (const change of [{ beams: 1 }, { outputIds: null }, { tokens: { ...tokens, forcesEnd: false } }])
      await expect(check(change), JSON.stringify(change)).rejects.toThrow(/differs from ours on \d of 4/);
    await expect(check({ formatVersion: 3 })).rejects.toThrow('upgrade verbalab');
  });

  test('runs in Node from the packed package, once its peer is there', async () => {
    const run = (code: string) =>
      promisify(execFile)(
        process.execPath,
        ['--input-type=module', '-e', `import { loadVerbalizer } from 'verbalab/verbalizer'; ${code}`],
        { cwd: project },
      );
    await expect(run(`await loadVerbalizer('my model')`)).rejects.toThrow(
      'npm install --ignore-scripts @huggingface/transformers',
    );
    link('@huggingface/transformers', modules, project);
    const { stdout } = await run(`
      const verbalizer = await loadVerbalizer('my model');
      const refusals = [loadVerbalizer('other'), verbalizer.verbalize({ question: 'Why?', answer: ' ' })];
      console.log(JSON.stringify({
        refusals: await Promise.all(refusals.map((refused) => refused.catch((error) => error.message))),
        outputs: await Promise.all(${JSON.stringify(INPUTS)}.map(verbalizer.verbalize)),
      }));`);
    expect(JSON.parse(stdout)).toEqual({
      refusals: [
        expect.stringMatching(/cannot read verbalizer.json in .*other/),
        expect.stringContaining('the answer'),
      ],
      outputs: ours,
    });
  });

  test.skipIf(!findProgram('chromium'))('runs in Chromium, with no other host', async () => {
    const bundle = await build({
      stdin: {
        contents: `import { loadVerbalizer } from 'verbalab/verbalizer'; window.load = loadVerbalizer;`,
        resolveDir: project,
      },
      nodePaths: [modules],
      bundle: true,
      format: 'esm',
      write: false,
    });
    const server = express()
      .get('/app/', (_, response) => void response.send('<script type="module" src="main.js"></script>'))
      .get('/app/main.js', (_, response) => void response.type('js').send(bundle.outputFiles[0]!.text))
      .use('/app/my-model', express.static(join(project, 'my model')))
      .use('/wasm', express.static(join(modules, 'onnxruntime-web', 'dist'), { dotfiles: 'allow' }))
      .listen(0, '127.0.0.1');
    const [browser] = await Promise.all([
      chromium.launch({ executablePath: findProgram('chromium')! }),
      once(server, 'listening'),
    ]);
    onTestFinished(() => browser.close().then(() => void server.close()));
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const page = await browser.newPage();
    const elsewhere: string[] = [];
    await page.route(
      (url) => url.origin !== origin,
      (route) => (elsewhere.push(route.request().url()), route.abort()),
    );
    await page.goto(`${origin}/app/`);
    const outputs = await page.evaluate(`load('my-model', { wasmFolder: '/wasm' }).then(
      (verbalizer) => Promise.all(${JSON.stringify(INPUTS)}.map(verbalizer.verbalize)))`);
    expect({ outputs, elsewhere }).toEqual({ outputs: ours, elsewhere: [] });
    await expect(page.evaluate(`load('other')`)).rejects.toThrow('answered 404');
  });

  test('leaves nothing after a refusal or Ctrl-C', async () => {
    mkdirSync(join(project, 'out'));
    const { experiments } = await site.run({ base: { model: 'copy', dataset: 'sample', testLimit: 1 } });
    const interrupted = start(bart.id, 'out/c');
    const ends = await Promise.all([
      start(experiments[0]!.id, 'out/a').ended,
      start(bart.id, 'out/b', { VERBALAB_PYTHON: join(project, 'no-python') }).ended,
      interrupted.says(/converting/, 120).then(() => (interrupted.ctrlC(), interrupted.ended)),
    ]);
    expect(ends).toMatchObject([
      { code: 2, stderr: expect.stringContaining('copy is a baseline') },
      { code: 3, stderr: expect.stringContaining('Python is needed to set up the ONNX exporter') },
      { code: 130 },
    ]);
    expect(readdirSync(join(project, 'out'))).toEqual([]);
  });

  if (!all) return;

  test.each([
    ['tiny-t5', { masking: 'answer', beams: 4, outputVocabulary: 'training' }],
    ['tiny-flan-t5', { masking: 'none' }],
    ['tiny-mt5', { masking: 'target', case: 'keep', beams: 2 }],
    ['tiny-bart', { masking: 'answer' }],
    ['tiny-bart', { masking: 'answer', adapter: 'lora' }],
    ['tiny-flan-t5', { masking: 'target', adapter: 'lora', shots: 1 }],
  ])('equals %s under %j', async (name, settings) => {
    const { id } = await train(join(MODELS, name), { ...settings, maxNewTokens: 24 });
    const { stdout, stderr } = await start(id, name).ended;
    expect(stdout, stderr).toContain('8 of 8 questions');
  });

  test.each(releases())('takes the weights that release $version stored', async ({ path, read }) => {
    const home = mkdtempSync(join(project, 'home-'));
    execFileSync('tar', ['-xf', path('embedded.tar.xz')], { cwd: home });
    const store = { VERBALAB_HOME: home, VERBALAB_SERVER: '', DATABASE_URL: '', REDIS_URL: '' };
    const env = { ...store, ...offlineHub(join(home, 'hf')) };
    const { stdout, stderr } = await start(read('embedded').served, join(home, 'onnx'), env).ended;
    expect(stdout, stderr).toMatch(/for (\d+) of \1 questions/);
  });
});
