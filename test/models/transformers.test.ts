// Real checkpoints and saved folders, beside Python transformers.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { spell } from '../../lib/domain/marked-text.ts';
import { hubFiles, weightFiles } from '../../lib/models/checkpoints/files.ts';
import { readSentencePiece } from '../../lib/models/checkpoints/sentencepiece.ts';
import { readCheckpoint } from '../../lib/models/pretrained/checkpoint.ts';
import { identify } from '../../lib/models/pretrained/identify.ts';
import { examplesIn, openModel, sampleExamples, TINY_MODELS } from '../support/models.ts';
import { askOracle, hasPython } from '../support/python.ts';
import { hasShared, sharedPath } from '../support/shared.ts';
import { expectMarkersRoundTrip } from './markers.ts';

const root = mkdtempSync(join(tmpdir(), 'verbalab-export-'));
afterAll(() => rmSync(root, { recursive: true }));

/** Larger ones can be named: VERBALAB_TEST_MODELS=t5-base,facebook/bart-large-cnn */
const USUAL_MODELS = process.env.VERBALAB_TEST_ALL ? ['t5-small', 'bart-base'] : ['t5-small'];
const REAL_MODELS = process.env.VERBALAB_TEST_MODELS?.split(',') ?? USUAL_MODELS;

async function served(name: string) {
  const { canonicalName, revision } = await identify(name);
  const files = hubFiles(canonicalName, revision!, () => {});
  await weightFiles(files);
  return files;
}

test.skipIf(!hasPython || !hasShared).each(REAL_MODELS)(
  '%s: equal token ids on all of VQuAnDa, and equal greedy and beam outputs',
  { timeout: 600_000 },
  async (name) => {
    const files = await served(name).catch((error) => {
      // Some mirrors of the hub hold only this BART.
      if (name === 'bart-base') return served('facebook/bart-large-cnn');
      throw error;
    });
    const { checkpoint, encoder, network } = await openModel(files);
    const rows = ['test', 'train'].flatMap((split) =>
      JSON.parse(readFileSync(sharedPath('data', 'vquanda', `${split}.json`), 'utf8')),
    );
    const texts = ['question', 'verbalized_answer'].flatMap((field) =>
      rows.map((row) => row[field].toLowerCase()),
    );
    const decodings = [
      { count: name === 't5-small' ? 50 : 12, beams: 1, maxNewTokens: 32 },
      { count: 4, beams: 4, maxNewTokens: 19 },
    ];
    const prefixed = texts.map((text) => checkpoint.blueprint.sourcePrefix + text);
    const folder = dirname(files.local('config.json')!);
    const [expected] = await askOracle('run_models.py', [{ folder, texts: prefixed, decodings }]);

    const ids = encoder.sources(texts.map((text) => ({ source: [text] })));
    expect(ids).toHaveLength(10_000);
    expect(texts.filter((_, row) => ids[row]!.join() !== expected.ids[row].join())).toEqual([]);
    const decoded = decodings.map(({ count, ...settings }) =>
      network.generate(ids.slice(0, count), settings),
    );
    expect(decoded.map((outputs) => outputs.map((output) => output.ids))).toEqual(expected.decoded);

    expectMarkersRoundTrip(checkpoint.tokenizer);
    const targets = examplesIn(sharedPath('data', 'vquanda', 'train.json'), 'answer').map(
      ({ target }) => target,
    );
    const changed = targets.filter(
      (target) => spell(checkpoint.tokenizer.decode(checkpoint.tokenizer.encode(target))) !== spell(target),
    );
    expect(changed.filter((target) => checkpoint.tokenizer.canWrite(spell(target)))).toEqual([]);
    network.model.session.close();
  },
);

test.skipIf(!hasShared)('the tokenizer made from spiece.model is that of tokenizer.json', async () => {
  const files = await served('t5-small');
  const spiece = (await files.fetch('spiece.model'))!;
  const lacking = {
    ...files,
    fetch: async (file: string) => (file === 'tokenizer.json' ? null : files.fetch(file)),
  };
  const [made, given] = [(await readCheckpoint(lacking)).tokenizer, (await readCheckpoint(files)).tokenizer];
  const [ours, theirs] = [made.toJSON(), given.toJSON()] as any[];
  // Only T5's tokenizer.json adds the sentinels; mT5's are pieces.
  expect(ours.model.vocab).toEqual(theirs.model.vocab.slice(0, 32_000));
  expect([ours.normalizer, ours.post_processor]).toEqual([theirs.normalizer, theirs.post_processor]);
  const text = ' Who  founded Škoda ﬁrst, in １８９５? </s>';
  expect(made.encode([text])).toEqual(given.encode([text]));
  expectMarkersRoundTrip(made);

  const cut = join(root, 'spiece.model');
  for (const length of [0, 9, 100_000]) {
    writeFileSync(cut, readFileSync(spiece).subarray(0, length));
    await expect(readSentencePiece(cut)).rejects.toThrow(/not a whole SentencePiece model.*save_pretrained/);
  }
});

test.skipIf(!hasPython)('transformers loads a saved folder whole, and decodes the same text', async () => {
  const [jobs, ours] = [[] as object[], [] as object[]];
  for (const [index, name] of [...TINY_MODELS, 'tiny-t5'].entries()) {
    // Any model learns to open with the placeholder, where all its targets do.
    const opening = sampleExamples('answer').filter(({ target }) => spell(target).startsWith('[answer]'));
    const examples = (index === 1 || index === TINY_MODELS.length ? opening : sampleExamples('none')).slice(
      0,
      8,
    );
    const recipe = {
      learningRate: 0.02,
      // A whole number, where transformers may want a float.
      dropout: index < 2 ? null : 0,
      outputVocabulary: index === TINY_MODELS.length ? ('training' as const) : ('full' as const),
    };
    const verbalizer = await openModel(name, { recipe });
    const training = verbalizer.startTraining(examples);
    for (let step = 0; step < 60; step++) training.step(step, 1).wait();
    const folder = mkdtempSync(join(root, 'model-'));
    await verbalizer.save(folder);
    const texts = examples.map(({ source }) => verbalizer.checkpoint.blueprint.sourcePrefix + spell(source));
    jobs.push({ folder, texts, exported: true, maxNewTokens: 40 });
    const outputs = verbalizer.decode(examples, { beams: 1, maxNewTokens: 40 });
    ours.push({
      ids: verbalizer.encoder.sources(examples),
      texts: outputs.map(({ template }) => spell(template)),
      missing: [],
    });
  }
  expect(await askOracle('run_models.py', jobs)).toEqual(ours);
  expect(JSON.stringify(ours)).toContain('[answer]');
});
