import fc from 'fast-check';
import { expect, it } from 'vitest';
import { withoutFarGuess } from '../../apps/cli/guesses.ts';
import { SETTING_NAMES } from '../../lib/domain/spec.ts';
import { familyFor } from '../../lib/models/lookup.ts';
import { unknownDataset } from '../../lib/planning/catalog.ts';
import { identifyUploaded } from '../../lib/planning/uploaded.ts';
import { nearest } from '../../lib/platform/guess.ts';
import { parseOptions } from '../../lib/reports/query.ts';

it('finds a name after any one slip', () => {
  const slips = [
    (name, at) => name.slice(0, at) + name.slice(at + 1),
    (name, at) => `${name.slice(0, at)}q${name.slice(at)}`,
    (name, at) => `${name.slice(0, at)}q${name.slice(at + 1)}`,
    (name, at) => name.slice(0, at) + name[at + 1] + name[at] + name.slice(at + 2),
  ];
  fc.assert(
    fc.property(fc.constantFrom(...SETTING_NAMES), fc.constantFrom(...slips), fc.nat(), (name, slip, at) => {
      expect(nearest(slip(name, at % (name.length - 1)), SETTING_NAMES)).toBe(name);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it.each([
  ['batch', 'batchSize'],
  ['ｓｅｅｄ', 'seed'],
  ['--max-new-tokens', 'maxNewTokens'],
  ...['', 'lr', 'sd', 'train', 'output', 'max', 'beta', 'steps'].map((name) => [name, undefined]),
])('takes %j for %s', (name, meant) => {
  expect(nearest(name!, SETTING_NAMES)).toBe(meant);
});

it('makes no far guess at a model, a dataset, an upload or an option of a table', () => {
  const catalog: any = { versions: new Map(['vquanda', 'sample'].map((name) => [name, { name }])) };
  const uploads: any = [{ model: 'uploaded:gpt' }, { model: 'uploaded:gpt' }];
  expect(() => familyFor('llama')).toThrow('unknown model "llama". A model is');
  expect(unknownDataset('squad', catalog)).toBe('unknown dataset "squad"; choose from vquanda, sample');
  expect(() => identifyUploaded('uploaded:opt', uploads)).toThrow(/"; choose from uploaded:gpt$/);
  expect(() => identifyUploaded('uploaded:gpt4', uploads)).toThrow('did you mean "uploaded:gpt"?');
  expect(() => parseOptions({ metric: 'rouge' }, [], [])).toThrow('"rouge". It takes');
  expect(() => parseOptions({ rows: 'lr' }, [], [])).toThrow('did you mean "learningRate"?');
  expect(() => parseOptions({ best: 'random_seed' }, [], [])).toThrow('"random_seed". It takes');
});

it.each([
  ["error: unknown option '--seed'\n(Did you mean --server?)\n", "error: unknown option '--seed'\n"],
  [
    "error: unknown option '--sever=x'\n(Did you mean one of --seed, --server?)\n",
    "error: unknown option '--sever=x'\n(Did you mean --server?)\n",
  ],
])('keeps only a near guess of %j', (message, kept) => {
  expect(withoutFarGuess(message)).toBe(kept);
});
