import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openSite } from '../api/server.ts';
import { scratchFolders } from '../models/families/support.ts';
import { modelFixture } from '../support/models.ts';
import { startCommand } from './command.ts';

const project = scratchFolders()();

test('a language model with an adapter answers, and is exported for peft or merged', async () => {
  vi.stubEnv('VERBALAB_MODEL_ROOTS', modelFixture());
  const site = await openSite();
  onTestFinished(() => site.close());
  await site.lab.startWorker();
  const [model, limits] = [modelFixture('tiny-llama'), { testLimit: 2, maxNewTokens: 4 }];
  const kept = { trainFraction: 0.2, validationFraction: 0.1, keepBest: 'loss' };
  const sweep = { base: { model, dataset: 'sample', adapter: 'lora', epochs: 1, ...limits, ...kept } };
  const [{ id, status, spec }] = (await site.run(sweep)).experiments;
  expect([status, spec.learningRate]).toEqual(['succeeded', 1e-3]);
  const [{ question, answer, template }] = (await site.client.listPredictions(id)).items;
  const { outputs } = await site.client.verbalize(id, { inputs: [{ question, answer }] });
  expect(outputs[0].template).toBe(template);

  const exported = (...args: string[]) =>
    startCommand(['export', id, ...args], { VERBALAB_SERVER: site.url }, project).ended;
  const ends = await Promise.all([
    exported('adapter'),
    exported('merged', '--merge', '--json'),
    exported('onnx', '--format', 'onnx'),
  ]);
  expect(ends).toMatchObject([
    { code: 0 },
    { code: 0 },
    { code: 2, stderr: expect.stringContaining('is a decoder-only model') },
  ]);
  expect(readdirSync(project).sort()).toEqual(['adapter', 'merged']);
  const [adapter, merged] = ['adapter', 'merged'].map((folder) => readdirSync(join(project, folder)).sort());
  const only = (own: string[], other: string[]) => own.filter((file) => !other.includes(file));
  expect(only(adapter, merged)).toEqual(['adapter_config.json', 'adapter_model.safetensors']);
  expect(only(merged, adapter)).toEqual(['config.json', 'model.safetensors']);
  expect(
    JSON.parse(ends[1].stdout)
      .files.map(({ name }) => name)
      .sort(),
  ).toEqual(merged);
  const card = readFileSync(join(project, 'adapter', 'README.md'), 'utf8');
  expect(card).toMatch(/library_name: peft.*AutoPeftModelForCausalLM.*prompting\.json/s);
  expect(card).not.toContain('onnx');
});
