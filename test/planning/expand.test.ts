import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { specSchema, varyingSettings } from '../../lib/domain/spec.ts';
import { axesIn, parseSweep } from '../../lib/domain/sweep.ts';
import { expandSweep } from '../../lib/planning/expand.ts';

const base = { model: 'small', dataset: 'd' };
const identify = (model) => ({
  canonicalName: model.replace('owner/', ''),
  defaults: {
    epochs: 10,
    batchSize: 32,
    learningRate: model === 'bart' ? 1e-5 : 1e-4,
    warmupSteps: 0,
    clipNorm: 5,
  },
});
const expand = (sweep) => expandSweep(parseSweep(sweep), identify);

function errorsOf(sweep) {
  try {
    parseSweep(sweep);
  } catch (error) {
    return Object.fromEntries(error.errors.map(({ pointer, detail }) => [pointer, detail]));
  }
  return {};
}

describe('validation', () => {
  it('names every bad field at once', () => {
    expect(
      errorsOf({
        nmae: 'x',
        base: { dataset: 'd', epoch: 3, learning_rate: 1, batchSize: 'ten', 'a/b': 1 },
        grid: { masking: ['answer', 'mask'], trainFraction: [0, 20], seed: [], beams: 1.5 },
        overrides: [{ when: { protocol: 'paper' } }],
      }),
    ).toEqual({
      '/nmae': 'unknown key "nmae"; did you mean "name"?',
      '/base/epoch': 'unknown key "epoch"; did you mean "epochs"?',
      '/base/learning_rate': 'unknown key "learning_rate"; did you mean "learningRate"?',
      '/base/a~1b': expect.stringContaining('unknown key'),
      '/base/batchSize': 'must be a number, not "ten"',
      '/base/model': 'is required, in base or in grid',
      '/grid/masking/1': 'must be one of answer, none, answer+entity, target, not "mask"',
      '/grid/trainFraction/0': 'must be above 0, not 0',
      '/grid/trainFraction/1': 'must be at most 1, not 20',
      '/grid/seed': 'must not be empty',
      '/grid/beams': 'must be a whole number, not 1.5',
      '/overrides/0/when/protocol': 'must be one of standard, published, not "paper"',
      '/overrides/0/set': 'is required',
    });
  });

  it('says where a setting belongs that stands at the top', () => {
    expect(errorsOf({ base, epochs: 3 })['/epochs']).toMatch(/belongs under base or grid/);
  });

  it.each(['a\u0000b', 'a\nb', 'a\ud800'])('refuses the name %j, which cannot be stored or shown', (name) => {
    expect(Object.keys(errorsOf({ name, base }))).toEqual(['/name']);
  });

  it('refuses a huge grid without expanding it', () => {
    const many = Array.from({ length: 1000 }, (_, index) => index + 1);
    const grid = { seed: many, epochs: many, batchSize: many, warmupSteps: many };
    expect(errorsOf({ base, grid })['/grid']).toMatch(/1,000,000,000,000 cells, and the limit is 20,000/);
  });

  it.each([
    ['seed', 1],
    ['model', 'small'],
    ['masking', 'none'],
    ['testLimit', null],
  ])('names the limit that a list for %s passes, and no other', (name, value) => {
    const choices = { [name]: Array(20_001).fill(value) };
    const detail = 'must have at most 20,000 items, not 20,001';
    expect(errorsOf({ base, grid: choices, exclude: [choices] })).toEqual({
      [`/grid/${name}`]: detail,
      [`/exclude/0/${name}`]: detail,
    });
  });

  it("does not hold a misplaced list to a text's limit", () => {
    expect(errorsOf({ base: { ...base, model: Array(501).fill('small') } })).toEqual({
      '/base/model': 'must be text, not a list',
    });
  });

  it('names the first of very many bad values', () => {
    const names = ['seed', 'epochs', 'batchSize', 'beams', 'warmupSteps', 'clipNorm', 'learningRate'];
    const rule = Object.fromEntries(names.map((name) => [name, Array(20_000).fill(-1)]));
    const errors = errorsOf({ base, exclude: [rule] });
    expect([Object.keys(errors).length, errors['/exclude/0/seed/0']]).toEqual([
      100,
      'must be at least 0, not -1',
    ]);
  });

  it('answers any JSON with field errors, never a crash', () => {
    const part = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant(base));
    fc.assert(
      fc.property(fc.oneof(part, fc.record({ base: part, grid: part, exclude: part })), (input) => {
        expect(errorsOf(input)).toBeTypeOf('object');
      }),
      { seed: 1 },
    );
  });
});

describe('expansion', () => {
  it('fills in the defaults of the model and of the protocol', async () => {
    const { specs } = await expand({ base: { dataset: 'd' }, grid: { model: ['small', 'bart'] } });
    expect(specs.map((spec) => specSchema.parse(spec).learningRate)).toEqual([1e-4, 1e-5]);
    expect(specs[0]).toMatchObject({ masking: 'answer', seed: 1234, testDataset: 'd', evalEvery: null });
    expect(
      (await expand({ base: { ...base, protocol: 'published', brackets: 'strip' } })).specs[0],
    ).toMatchObject({
      maxNewTokens: 19,
      chrfWordOrder: 0,
      references: 'first',
      answerFrom: 'last',
      brackets: 'strip',
    });
  });

  it('matches rules on defaults and lists, and lets the later override win', async () => {
    const { specs, warnings } = await expand({
      base,
      grid: { seed: [1, 2, 3, 4] },
      exclude: [{ masking: 'answer', seed: [1, 2] }, { seed: 9 }],
      overrides: [
        { when: {}, set: { epochs: 1, protocol: 'published' } },
        { when: { seed: 4 }, set: { epochs: 2 } },
      ],
    });
    expect(specs.map(({ seed, epochs, maxNewTokens }) => [seed, epochs, maxNewTokens])).toEqual([
      [3, 1, 19],
      [4, 2, 19],
    ]);
    expect(warnings).toEqual(['/exclude/1 matches no cell']);
  });

  it('warns of a misspelt value in a rule that otherwise matches', async () => {
    const { warnings } = await expand({
      base,
      grid: { dataset: ['a', 'b', 'c'] },
      exclude: [{ dataset: ['A', 'b'] }],
    });
    expect(warnings).toEqual(['/exclude/0 matches no cell with dataset "A"']);
  });

  it('counts equal cells once, however they became equal', async () => {
    const { specs } = await expand({
      base,
      grid: { model: ['small', 'owner/small'], seed: [1, 1, 2] },
      overrides: [{ when: { seed: 2 }, set: { seed: 1 } }],
    });
    expect(specs).toHaveLength(1);
  });

  it('lets other work in while it expands a long sweep', async () => {
    const seed = Array.from({ length: 50 }, (_, index) => index);
    const sweep = parseSweep({ base, grid: { seed } });
    const order: string[] = [];
    const slowly = (model) => {
      for (const start = performance.now(); performance.now() - start < 1;);
      if (order.push('cell') === 1) setImmediate(() => order.push('other'));
      return identify(model);
    };
    expect((await expandSweep(sweep, slowly)).specs).toHaveLength(50);
    expect(order.slice(0, 30)).toContain('other');
  });

  it('gives exactly the product of the axes less the excluded cells', async () => {
    const axis = fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 1, maxLength: 5 });
    const rule = fc.record({ seed: fc.integer({ min: 1, max: 4 }), epochs: fc.integer({ min: 1, max: 4 }) });
    await fc.assert(
      fc.asyncProperty(
        axis,
        axis,
        axis,
        fc.array(rule, { maxLength: 3 }),
        async (seed, epochs, beams, exclude) => {
          const expected = new Set();
          for (const s of seed) {
            for (const e of epochs) {
              if (exclude.some((out) => out.seed === s && out.epochs === e)) continue;
              for (const b of beams) expected.add(`${s} ${e} ${b}`);
            }
          }
          const { specs } = await expand({ base, grid: { seed, epochs, beams }, exclude });
          expect(specs.map((spec) => `${spec.seed} ${spec.epochs} ${spec.beams}`)).toEqual([...expected]);
          expect(['seed', 'epochs', 'beams']).toEqual(expect.arrayContaining(varyingSettings(specs)));
        },
      ),
      { seed: 2 },
    );
  });
});

describe('include', () => {
  const cellsOf = async (sweep, ...names) => {
    const { specs, warnings } = await expand(sweep);
    return { cells: specs.map((spec) => names.map((name) => spec[name]).join(' ')), warnings };
  };

  it('adds cells over base, which exclude spares and overrides fill in but do not overrule', async () => {
    const sweep = {
      base: { ...base, epochs: 3 },
      grid: { seed: [1, 2] },
      exclude: [{ seed: 2 }],
      include: [{ seed: 2 }, { seed: 1, model: 'bart' }, { seed: 1, model: 'bart', epochs: 5 }],
      overrides: [{ when: { model: 'bart' }, set: { epochs: 4, beams: 2 } }],
    };
    expect(await cellsOf(sweep, 'model', 'seed', 'epochs', 'beams')).toEqual({
      cells: ['small 1 3 1', 'small 2 3 1', 'bart 1 4 2', 'bart 1 5 2'],
      warnings: [],
    });
    expect(axesIn(parseSweep(sweep))).toEqual(['model', 'seed', 'epochs']);
  });

  it('stands beside base where that is a whole cell, and else alone', async () => {
    const include = [{ model: 'a' }, { model: 'b' }];
    const models = async (sweep) => (await cellsOf({ ...sweep, include }, 'model')).cells;
    expect(await models({ base })).toEqual(['small', 'a', 'b']);
    expect(await models({ base, exclude: [{}] })).toEqual(['a', 'b']);
    expect(await models({ base: { dataset: 'd' } })).toEqual(['a', 'b']);
    expect((await cellsOf({ include: [base] }, 'model')).cells).toEqual(['small']);
    expect(axesIn(parseSweep({ include: [base, { ...base, seed: 1234 }] }))).toEqual([]);
  });

  it('warns of a cell that is there already, and of one that falls back to a default', async () => {
    const include = [{ seed: 1 }, { beams: 2 }, { beams: 3 }];
    expect(await cellsOf({ base, grid: { seed: [1, 2] }, include }, 'seed')).toEqual({
      cells: ['1', '2', '1234', '1234'],
      warnings: [
        '/include/0 is a cell that the sweep has already',
        '/include/1 takes nothing from the grid, and so has seed 1234 (and 1 more like it)',
      ],
    });
  });

  it('has each fault named in its place', () => {
    const include = [{ model: 'a', seed: [1, 2] }, { epoch: 1 }, 'b'];
    expect(errorsOf({ base: { dataset: 'd' }, grid: { model: ['small'] }, include })).toEqual({
      '/include/0/seed': 'must be a number, not a list; write one cell of include for each value',
      '/include/1/epoch': 'unknown key "epoch"; did you mean "epochs"?',
      '/include/1/model': 'is required, here or in base',
      '/include/2': 'must be a mapping, not "b"',
    });
    expect(Object.keys(errorsOf({ grid: { seed: 1 }, include: [base] }))).toEqual([
      '/base/model',
      '/base/dataset',
    ]);
    expect(Object.keys(errorsOf({ base: { dataset: 'd' }, include: [] }))).toEqual(['/base/model']);
  });

  it('counts towards the limit of cells', () => {
    const grid = { seed: Array.from({ length: 19_999 }, (_, index) => index) };
    expect(errorsOf({ base, grid, include: [{}] })).toEqual({});
    expect(errorsOf({ base, grid, include: [{}, {}] })).toEqual({
      '/include': 'brings the sweep to 20,001 cells, and the limit is 20,000; split the sweep',
    });
  });
});

describe('metrics', () => {
  it('are a set, and a cell that is asked for twice gets those of both', async () => {
    const { specs } = await expand({
      base: { ...base, metrics: ['entailment', 'entailment'] },
      grid: { seed: [1, 2] },
      include: [{ seed: 2, metrics: ['bertScore'] }],
    });
    expect(specs.map(({ metrics }) => metrics)).toEqual([['entailment'], ['bertScore', 'entailment']]);
    expect(varyingSettings(specs)).toEqual(['seed']);
  });

  it('are no axis', () => {
    expect(errorsOf({ base, grid: { metrics: ['bertScore', 'entailment'] }, metrics: [] })).toEqual({
      '/grid/metrics': 'tells no cells apart, so it belongs under base, include or the set of an override',
      '/metrics': 'is a setting, which belongs under base',
    });
  });
});
