// Against Python transformers, whose results test/oracle/real_decoders.py stores.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hubFiles } from '../../lib/models/checkpoints/files.ts';
import { hubName } from '../../lib/models/pretrained/names.ts';
import { modelFixture, openModel, RECIPE } from '../support/models.ts';

const expected = JSON.parse(readFileSync(modelFixture('real-decoders.json'), 'utf8'));

test('both short names are pinned', () => {
  expect(Object.keys(expected).map((name) => hubName(name).revision)).toEqual(
    Array(2).fill(expect.stringMatching(/^[0-9a-f]{40}$/)),
  );
});

// The checkpoints are a download of 0.8 GB.
if (process.env.VERBALAB_TEST_ALL) {
  test.each(Object.keys(expected))(
    "%s gives transformers' ids, loss and gradient norm",
    async (name) => {
      const { pairs, loss, gradientNorm, decoded } = expected[name];
      const { id, revision } = hubName(name);
      const { network } = await openModel(hubFiles(id, revision), { dropout: false });
      const sources = pairs.map(({ source }) => source);
      for (const { ids, ...settings } of decoded)
        expect(network.generate(sources, settings).map((output) => output.ids)).toEqual(ids);
      const step = network.model.step(pairs, 1, 0, RECIPE).wait();
      network.model.session.close();
      expect(Math.abs(step.loss - loss)).toBeLessThan(1e-4);
      expect(Math.abs(step.gradientNorm / gradientNorm - 1)).toBeLessThan(1e-4);
    },
    900_000,
  );
}
