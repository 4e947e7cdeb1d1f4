import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { addModel } from '../../kit/contents.ts';
import { folderFiles, hubFiles } from '../../lib/models/checkpoints/files.ts';
import { folderRevision } from '../../lib/models/checkpoints/folders.ts';
import { readChatTemplate } from '../../lib/models/prompts/chat-template.ts';
import { MAIN, useHub } from '../support/hub.ts';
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
