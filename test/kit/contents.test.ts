import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { addMetric, addModel } from '../../kit/contents.ts';
import { folderFiles, hubFiles } from '../../lib/models/checkpoints/files.ts';
import { folderRevision } from '../../lib/models/checkpoints/folders.ts';
import { readChatTemplate } from '../../lib/models/prompts/chat-template.ts';
import { ENTAILMENT_MODEL } from '../../lib/models/scorers/entailment/index.ts';
import { MAIN, WEIGHTS, useHub } from '../support/hub.ts';
import { modelFixture } from '../support/models.ts';

const hub = useHub();
const newManifest = () => ({ code: '', benchmark: null, modelFolders: {}, uploads: [] });

test('a language model in a folder keeps its chat template and its revision', async () => {
  await addModel(hub.folder, modelFixture('tiny-llama'), newManifest());
  const [own, packed] = [modelFixture('tiny-llama'), join(hub.folder, 'models', '0-tiny-llama')].map(
    folderFiles,
  );
  expect((await readChatTemplate(packed))?.source).toBe((await readChatTemplate(own))!.source);
  expect(await folderRevision(packed)).toBe(await folderRevision(own));
});

test("with no network, a hub's model is still known to have no chat template", async () => {
  await addModel(join(hub.folder, 'large'), 'lab/tiny', newManifest());
  vi.stubEnv('HF_HUB_CACHE', join(hub.folder, 'large', 'hub'));
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  expect(await readChatTemplate(hubFiles('lab/tiny', MAIN))).toBeNull();
});

test("with no network, a metric's model is found at the commit that the metric asks for", async () => {
  const { model, revision } = ENTAILMENT_MODEL;
  hub.fault = (request, response) => {
    request.url = request.url!.replace(model, 'lab/tiny').replace(revision, MAIN);
    const setHeader = response.setHeader.bind(response);
    response.setHeader = (name, value) => setHeader(name, value === MAIN ? revision : value);
    return false;
  };
  await addMetric(join(hub.folder, 'large'), 'entailment', newManifest());
  vi.stubEnv('HF_HUB_CACHE', join(hub.folder, 'large', 'hub'));
  vi.stubEnv('VERBALAB_CACHE', join(hub.folder, 'empty'));
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  const weights = await hubFiles(model, revision).fetch('model.safetensors');
  expect(readFileSync(weights!).equals(WEIGHTS)).toBe(true);
});
