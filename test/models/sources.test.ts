// The names of models, and models in folders.
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { folderFiles } from '../../lib/models/checkpoints/files.ts';
import { readSafetensors, writeSafetensors } from '../../lib/models/checkpoints/safetensors.ts';
import { familyFor } from '../../lib/models/lookup.ts';
import { readCheckpoint } from '../../lib/models/pretrained/checkpoint.ts';
import { anyPretrained } from '../../lib/models/pretrained/index.ts';
import { InvalidInputError } from '../../lib/platform/errors.ts';
import { modelFixture, openModel, RECIPE, testBackend, weightsOf } from '../support/models.ts';

const root = mkdtempSync(join(tmpdir(), 'verbalab-sources-'));
afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

test.each(['t5-smal', 'https://example.org/model', '../model', 'a/../b', 'a/b@../c', 'constructor'])(
  '%s is no model',
  (name) => {
    expect(() => familyFor(name)).toThrow(InvalidInputError);
  },
);

describe('folders', () => {
  const allowed = join(root, 'allowed');
  mkdirSync(allowed);
  beforeEach(() => void vi.stubEnv('VERBALAB_MODEL_ROOTS', allowed));
  const copy = () => {
    const folder = mkdtempSync(join(allowed, 'model-'));
    cpSync(modelFixture('tiny-t5'), folder, { recursive: true });
    return folder;
  };
  const edit = (folder: string, changes: object) => {
    const path = join(folder, 'config.json');
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...changes }));
  };

  test('only those under an allowed root can be named, also through a link', async () => {
    symlinkSync(modelFixture('tiny-t5'), join(allowed, 'link'));
    for (const path of [
      modelFixture('tiny-t5'),
      join(allowed, 'link'),
      `${allowed}/..`,
      `${allowed}-other`,
    ]) {
      await expect(anyPretrained.identify(path)).rejects.toThrow(/not under an allowed root/);
    }
    await expect(anyPretrained.identify(join(allowed, 'absent'))).rejects.toThrow(/there is no model folder/);
  });

  test('a changed folder is another revision, and is not trained in place of the submitted one', async () => {
    const model = copy();
    const { revision } = await anyPretrained.identify(model);
    edit(model, { dropout_rate: 0.2 });
    expect((await anyPretrained.identify(model)).revision).not.toBe(revision);
    const options = { model, revision: revision!, recipe: RECIPE, backend: testBackend, report() {} };
    await expect(anyPretrained.open(options)).rejects.toThrow(/have changed/);
  });

  test.each<[string, (folder: string) => void, RegExp]>([
    ['another family', (folder) => edit(folder, { model_type: 'mamba' }), /is a mamba model/],
    ['a bad setting', (folder) => edit(folder, { num_heads: 'many' }), /num_heads/],
    ['a config of another size', (folder) => edit(folder, { d_model: 32 }), /not of one model/],
    ['too few layers', (folder) => edit(folder, { num_layers: 3 }), /no tensor named encoder.block.2/],
    [
      'a file that cannot be opened',
      (folder) => {
        rmSync(join(folder, 'model.safetensors'));
        symlinkSync('model.safetensors', join(folder, 'model.safetensors'));
      },
      /cannot be read by the user/,
    ],
    ['no tokenizer', (folder) => rmSync(join(folder, 'tokenizer.json')), /has no tokenizer.json/],
    [
      'an empty tokenizer',
      (folder) => writeFileSync(join(folder, 'tokenizer.json'), '{}'),
      /tokenizer.json .* cannot be used/,
    ],
    ['weights cut short', (folder) => truncateSync(join(folder, 'model.safetensors'), 30_000), /ends before/],
    ['empty weights', (folder) => truncateSync(join(folder, 'model.safetensors'), 0), /no header/],
    [
      'a git-lfs pointer',
      (folder) =>
        writeFileSync(join(folder, 'model.safetensors'), 'version https://git-lfs.github.com/spec/v1\n'),
      /git lfs pull/,
    ],
  ])('%s is refused with the cause', async (_, spoil, message) => {
    const folder = copy();
    spoil(folder);
    const error = await openModel(folderFiles(folder)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InvalidInputError);
    expect(error.message).toMatch(message);
  });

  test.each([true, false])('a last token without a row is allowed if it is special: %s', async (special) => {
    const folder = copy();
    cpSync(modelFixture('tiny-bart'), folder, { recursive: true });
    const json = JSON.parse(readFileSync(join(folder, 'tokenizer.json'), 'utf8'));
    json.added_tokens.push({ id: 400, content: '<mask>', special });
    writeFileSync(join(folder, 'tokenizer.json'), JSON.stringify(json));
    const rows = readCheckpoint(folderFiles(folder)).then((checkpoint) => checkpoint.rows);
    expect(await rows.catch(String)).toEqual(special ? 405 : expect.stringContaining('not of one model'));
  });

  test('shards and a config saved as UTF-16 load like the plain files', async () => {
    const [folder, plain] = [copy(), await openModel('tiny-t5')];
    const stored = await readSafetensors([modelFixture('tiny-t5', 'model.safetensors')]);
    const shards = [0, 1].map((half) =>
      plain.network.model.weights.shapes.filter((_, index) => index % 2 === half),
    );
    for (const [index, shapes] of shards.entries()) {
      await writeSafetensors(
        join(folder, `part-${index}.safetensors`),
        shapes,
        shapes.map(({ name }) => stored.read(name)),
      );
    }
    const places = shards.flatMap((shapes, index) =>
      shapes.map(({ name }) => [name, `part-${index}.safetensors`]),
    );
    writeFileSync(
      join(folder, 'model.safetensors.index.json'),
      JSON.stringify({ weight_map: Object.fromEntries(places) }),
    );
    rmSync(join(folder, 'model.safetensors'));
    writeFileSync(
      join(folder, 'config.json'),
      `\ufeff${readFileSync(join(folder, 'config.json'), 'utf8')}`,
      'utf16le',
    );
    expect(weightsOf(await openModel(folderFiles(folder)))).toEqual(weightsOf(plain));
  });
});

test.each([
  ['F16', [0x3c00, 0xc100, 0x0001, 0x7c00], [1, -2.5, 2 ** -24, Infinity]],
  ['BF16', [0x3f80, 0xc020, 0x0001, 0x7f80], [1, -2.5, 2 ** -133, Infinity]],
])('%s weights are widened exactly', async (dtype, bits, values) => {
  const header = Buffer.from(JSON.stringify({ x: { dtype, shape: [4], data_offsets: [0, 8] } }));
  const path = join(root, dtype);
  const bytes = (array: { buffer: ArrayBuffer }) => Buffer.from(array.buffer);
  writeFileSync(
    path,
    Buffer.concat([bytes(BigUint64Array.of(BigInt(header.length))), header, bytes(Uint16Array.from(bits))]),
  );
  expect([...(await readSafetensors([path])).read('x')]).toEqual(values);
});
