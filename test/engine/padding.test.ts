// TensorFlow takes any shape at no cost, so it can try hundreds of paddings. XLA then gets a few.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openOn } from '../../bench/parity.ts';
import { chooseBuckets, layOutInBuckets } from '../../lib/engine/buckets.ts';
import { pack } from '../../lib/engine/packing.ts';
import { EXACT, steadyRoom } from '../../lib/engine/room.ts';
import { openRnn } from '../../lib/models/families/rnn/network.ts';
import { openVogue } from '../../lib/models/families/vogue/network.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import { openOptions } from '../models/families/support.ts';
import {
  hasBothEngines,
  largestDifference,
  openModel,
  sampleExamples,
  testBackend,
} from '../support/models.ts';

const examples = sampleExamples('answer').map((example, index) => ({
  ...example,
  subject: 'it',
  relation: `r${index % 9}`,
}));
const ids = fc.array(fc.integer({ min: 3, max: 15 }), { minLength: 1, maxLength: 9 });
const batches = (example) => fc.array(example, { minLength: 1, maxLength: 5 });
const pairs = batches(fc.record({ source: ids, target: ids }));

/** Prompts that share all, some or none of a start. */
const prompts = (maxLength) =>
  ids.chain((start) =>
    fc.array(
      fc.tuple(fc.nat(9), ids).map(([shared, own]) => [...start.slice(0, shared), ...own]),
      { minLength: 1, maxLength, size: 'max' },
    ),
  );
const promptedPairs = prompts(5).map((sources) =>
  sources.map((source) => ({ source, target: source.slice(-4) })),
);

const tensorFlow = () => testBackend('tensorflow');
const asIfCompiling = async () => ({ ...(await tensorFlow()), compiles: true });

async function started(open, backend) {
  const verbalizer = await open({ ...openOptions('baseline', { learningRate: 0.02 }), backend });
  return { verbalizer, training: verbalizer.startTraining(examples) };
}

const pretrained =
  (name) =>
  async ({ backend, recipe }) =>
    openOn(await backend(), name, { dropout: false, recipe });

const SYSTEMS = {
  t5: { open: pretrained('tiny-t5'), batch: pairs },
  bart: { open: pretrained('tiny-bart'), batch: pairs },
  qwen3: { open: pretrained('tiny-qwen3'), batch: promptedPairs },
  rnn: {
    open: (options) => openRnn(options, { embedding: 8, hidden: 12, layers: 2, dropout: 0 }),
    batch: pairs,
  },
  vogue: {
    open: (options) =>
      openVogue(options, undefined, {
        width: 16,
        heads: 2,
        layers: 1,
        feedForward: 16,
        dropout: 0,
        positions: 'sinusoidal',
      }),
    batch: batches(fc.record({ question: ids, form: ids, target: ids, matches: fc.boolean() })),
  },
};

const lossAndGradients = ({ session, objective, optimizer }, feeds) =>
  session.run(feeds, [objective.loss, ...optimizer.gradients]).flatMap((values) => [...values]);

function expectClose(found, expected) {
  const scale = expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  expect(largestDifference(found, expected)).toBeLessThan(1e-5 * scale);
}

describe.each(Object.entries(SYSTEMS))('%s', (_, { open, batch }) => {
  test('padding changes no loss and no gradient', async () => {
    const { model } = (await started(open, tensorFlow)).verbalizer.network;
    fc.assert(
      fc.property(batch, fc.nat(), (chosen, seed) => {
        const extra = (name) => Math.floor(seededRandom(seed, name)() * 4) ** 2;
        const rooms = [{ pads: true, size: (name, needed) => needed + extra(name) }, EXACT];
        const [padded, exact] = rooms.map((room) =>
          lossAndGradients(model, model.objective.layOut(chosen, room)(0.1, [0, 0])),
        );
        expectClose(padded, exact);
      }),
      { seed: 3, numRuns: 30 },
    );
  });

  test('padding changes no output, as rows finish and the cache grows', async () => {
    const { verbalizer, training } = await started(open, tensorFlow);
    const padded = (await started(open, asIfCompiling)).verbalizer;
    for (let step = 0; step < 40; step++) training.step(step, 1);
    const [from, to] = [verbalizer.network.model, padded.network.model];
    const values = [...from.weights.values(from.session)];
    to.weights.load(to.session, {
      read: (name) => values[from.weights.shapes.findIndex((part) => part.name === name)],
    });
    for (const settings of [
      { beams: 1, maxNewTokens: 70 },
      { beams: 3, maxNewTokens: 20 },
    ]) {
      expect(padded.decode(examples.slice(0, 70), settings)).toEqual(
        verbalizer.decode(examples.slice(0, 70), settings),
      );
    }
  });
});

test.each(['tiny-t5', 'tiny-llama'])(
  'the cache of %s follows any rearrangement, with empty seats as without',
  async (name) => {
    const [exact, padded] = await Promise.all(
      [tensorFlow, asIfCompiling].map(async (backend) => (await openOn(await backend(), name)).network),
    );
    fc.assert(
      fc.property(prompts(70), fc.integer({ min: 1, max: 3 }), fc.nat(), (sources, each, seed) => {
        const steppers = [exact, padded].map(({ decoding, model }) =>
          decoding.prepare(model.session, sources, steadyRoom(model.backend)).start([...sources.keys()]),
        );
        const random = seededRandom(seed);
        const below = (count) => Math.floor(random() * count);
        // Past the first capacity, and down to few enough sources for the seats to close up.
        for (let [position, open, rows] = [0, sources.length, 1]; position < 68; position++) {
          const tokens = Array.from({ length: open * rows }, () => 3 + below(20));
          const [expected, found] = steppers.map((stepper) => stepper.likeliest(tokens, 2).logProbabilities);
          expect(largestDifference(found, expected)).toBeLessThan(1e-4);
          const kept = [...Array(open).keys()].filter((source) => source === open - 1 || random() > 0.06);
          const parents = kept.flatMap((source) =>
            Array.from({ length: each }, () => source * rows + below(rows)),
          );
          for (const stepper of steppers) stepper.rearrange(parents, kept);
          [open, rows] = [kept.length, each];
        }
      }),
      { seed: 5, numRuns: 6 },
    );
  },
);

test.runIf(hasBothEngines)(
  "XLA's padded batches give the loss and gradients of TensorFlow's bare ones",
  async () => {
    const [bare, padded] = await Promise.all(
      (['tensorflow', 'xla'] as const).map(
        async (engine) => (await openModel('tiny-t5', { engine, dropout: false })).network.model,
      ),
    );
    padded.plan([Array(5).fill({ source: Array(9).fill(3), target: Array(9).fill(3) })], 1);
    fc.assert(
      fc.property(pairs, (batch) =>
        expectClose(
          ...[padded, bare].map((model) => lossAndGradients(model, model.feeds(batch, 0.1, [0, 0]))),
        ),
      ),
      { seed: 3, numRuns: 30 },
    );
  },
);

describe('buckets', () => {
  const layOut = (lengths, room) => pack([lengths], room)[0];
  const shapesOf = (all) => {
    const buckets = chooseBuckets(all, layOut);
    const shapes = all.map((batch) => layOutInBuckets(buckets, batch, layOut));
    return { buckets, shapes: shapes.map(({ tokens, rows, length }) => [length, rows, tokens].join()) };
  };

  test('give every batch one of their own shapes', () => {
    const batch = fc.array(fc.integer({ min: 1, max: 70 }), { minLength: 1, maxLength: 32, size: 'max' });
    fc.assert(
      fc.property(
        fc.array(batch, { minLength: 1, maxLength: 20 }),
        fc.integer({ min: 1, max: 100 }),
        (some, epochs) => {
          const { buckets, shapes } = shapesOf(Array(epochs).fill(some).flat());
          expect(buckets.map(({ sizes }) => [...sizes.values()].join())).toEqual(
            expect.arrayContaining([...new Set(shapes)]),
          );
        },
      ),
      { seed: 7, numRuns: 60 },
    );
  });

  test('set a few long batches apart only in a run that is long enough to gain by it', () => {
    const run = (steps) => Array.from({ length: steps }, (_, step) => Array(32).fill(step % 50 ? 20 : 100));
    expect(shapesOf(run(100)).buckets).toHaveLength(1);
    expect(shapesOf(run(2000)).buckets.map(({ sizes }) => sizes.get('tokens 0'))).toEqual([640, 3584]);
  });
});
