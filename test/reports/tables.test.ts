import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { maskingExamples } from '../../lib/datasets/example.ts';
import { datasetStatistics } from '../../lib/datasets/statistics.ts';
import { InvalidInputError } from '../../lib/platform/errors.ts';
import { buildTable, tablesFor } from '../../lib/reports/build.ts';
import type { TableName, TableQuery } from '../../lib/reports/query.ts';
import { renderTable } from '../../lib/reports/render.ts';
import { tableSchema } from '../../lib/reports/types.ts';
import { cellsOf, experimentOf, scoresAt, specOf, specsOf, sweepOf, tableFor } from './sweeps.ts';

const values = (cells: any[]) => cells.map((cell) => cell.value?.toFixed(2) ?? null);
const both = ['answer', 'none'] as ['answer', 'none'];

describe('a cell', () => {
  const seeds = sweepOf({ seed: [40, 42, 47] }, (spec) => spec.seed);

  it('is the mean and the sample sd over seeds, and lists its experiments', async () => {
    const [cell] = cellsOf(await tableFor('masking', seeds), 'vquanda', 'answer');
    // The deviations are -3, -1 and 4.
    expect(cell).toMatchObject({ value: 43, sd: Math.sqrt(13), n: 3, of: 3, missing: {} });
    expect(cell.experiments).toEqual(seeds.map(({ id }) => id));
  });

  it('can be the median', async () => {
    expect(cellsOf(await tableFor('custom', seeds, { aggregate: 'median' }), 'SacreBLEU')[0].value).toBe(42);
  });

  it('shows the seeds that failed or are unfinished', async () => {
    const outcomes = [30, 'failed', 'running'] as const;
    const sweep = sweepOf({ masking: both, seed: [0, 1, 2] }, (spec) =>
      spec.masking === 'none' ? 'failed' : outcomes[spec.seed]!,
    );
    const table = await tableFor('masking', sweep);
    expect(cellsOf(table, 'vquanda', 'answer')[0]).toMatchObject({ value: 30, sd: null, n: 1, of: 3 });
    expect(cellsOf(table, 'vquanda: gain from masking')[0]).toEqual({ kind: 'empty' });
    expect(table.warnings).toEqual(['No score for 5 of 6 experiments: 4 failed, 1 running.']);
    expect(renderTable(table, 'md')).toContain('30.00 (n=1 of 3; 1 failed, 1 running)');
    expect(renderTable(table, 'md')).toContain('failed (n=0 of 3)');
  });

  it('never holds experiments that differ in more than their seed, and none is lost', async () => {
    const spec = fc.record(
      {
        model: fc.constantFrom('t5-base', 'vogue'),
        dataset: fc.constantFrom('vquanda', 'vanilla'),
        testDataset: fc.constantFrom('vquanda', 'vanilla'),
        masking: fc.constantFrom(...both, 'answer+entity' as const),
        trainFraction: fc.constantFrom(0.5, 1),
        testVariant: fc.constantFrom('raw' as const, 'corrected' as const),
        protocol: fc.constantFrom('standard' as const, 'published' as const),
        testLimit: fc.constantFrom(null, 50),
        epochs: fc.constantFrom(1, 2),
        seed: fc.nat(2),
      },
      { requiredKeys: ['seed'] },
    );
    const sweeps = fc.uniqueArray(spec.map(specOf), {
      minLength: 1,
      maxLength: 40,
      size: 'max',
      selector: (one) => JSON.stringify(one),
    });
    const names = fc.constantFrom<TableName>(
      'masking',
      'systems',
      'fractions',
      'correction',
      'subsets',
      'custom',
    );
    await fc.assert(
      fc.asyncProperty(sweeps, names, async (specs, name) => {
        const sweep = specs.map((one, at) => ({ ...experimentOf(one, at), id: String(at) }));
        const table = tableSchema.parse(await tableFor(name, sweep));
        const shown = new Set<string>();
        for (const { rows, labels, columns } of table.parts) {
          expect(new Set(rows.map((row) => row.labels.join())).size).toBe(rows.length);
          for (const row of rows) {
            expect([row.labels.length, row.cells.length]).toEqual([labels.length, columns.length]);
            for (const cell of row.cells.filter((one) => one.kind === 'score')) {
              const unseeded = cell.experiments.map((id) => ({ ...specs[Number(id)], seed: 0 }));
              expect(unseeded).toEqual(unseeded.map(() => unseeded[0]));
              cell.experiments.forEach((id) => shown.add(id));
            }
          }
        }
        const leftOut = Number(/Left out .*: (\d+) experiment/.exec(table.notes.join('\n'))?.[1] ?? 0);
        expect(shown.size + leftOut).toBe(specs.length);
      }),
      { seed: 3, numRuns: 150 },
    );
  });
});

describe('the masking table', () => {
  it.for([
    [['target', 'none', 'answer'], { 'answer over none': 2, 'target over none': 5, 'target over answer': 3 }],
    [['target', 'answer'], { 'target over answer': 3 }],
  ] as const)('compares target with both other arms of %j', async ([maskings, gains]) => {
    const scores = { none: 60, answer: 62, target: 65 };
    const table = await tableFor(
      'masking',
      maskings.map((masking) => experimentOf(specOf({ masking }), scores[masking])),
    );
    const rows = table.parts[1]!.rows.map(({ labels, cells }) => [labels.at(-1), cells[0]!.value]);
    expect(rows).toEqual(Object.entries(gains));
  });

  it('pairs the arms, and states a setting that goes with one of them', async () => {
    const table = await tableFor('masking', [
      experimentOf(specOf({ masking: 'answer' }), 70),
      experimentOf(specOf({ masking: 'none', learningRate: 0.001 }), 46.99),
      experimentOf(specOf({ masking: 'answer+entity' }), 71),
    ]);
    expect(values(cellsOf(table, 'vquanda: gain from masking', 'answer over none'))[0]).toBe('23.01');
    expect(values(cellsOf(table, 'vquanda: gain from masking', 'answer+entity over none'))[0]).toBe('24.01');
    expect(table.notes).toContain(
      'learningRate goes with masking: 0.0001 for answer, 0.001 for none, 0.0001 for answer+entity.',
    );
  });

  it("keeps the protocols apart, and heads each one's chrF rightly", async () => {
    const table = await tableFor(
      'masking',
      sweepOf({ protocol: ['standard', 'published'] }, () => 1),
    );
    expect(table.parts.map(({ title, columns }) => [title, columns[1]])).toEqual([
      ['vquanda, protocol standard', 'chrF++'],
      ['vquanda, protocol published', 'chrF'],
    ]);
  });

  it('has diagnostics beside the scores and warnings under them', async () => {
    const sweep = [0.4, 0.44].map((truncated, seed) =>
      experimentOf(specOf({ seed, dataset: 'sample', testDataset: 'paraqa', trainFraction: 0.2 }), 50, {
        leakedQuestions: 78 + seed,
        diagnostics: {
          truncated,
          statesAnswer: 0.9999,
          badPlaceholder: 0.0001,
          keepsSubject: null,
          unwritableReference: 0,
        },
      }),
    );
    const table = await tableFor('masking', sweep);
    expect(table.parts[0]!.title).toBe('sample, testDataset paraqa');
    expect(table.parts[0]!.columns.slice(3)).toEqual([
      'cut short',
      'states answer',
      'bad placeholder',
      'unwritable reference',
    ]);
    expect(renderTable(table, 'text')).toMatch(/42\.0% +>99\.9% +<0\.1% +0\.0%/);
    expect(table.warnings).toEqual([
      expect.stringContaining('model-written'),
      expect.stringContaining(
        '78 to 79 of 100 test questions of paraqa also occur in the rows of sample that were trained on',
      ),
      expect.stringContaining('42.0%'),
    ]);
    expect(table.notes).toContainEqual(expect.stringMatching(/^Throughout: trainFraction 0.2, epochs 10/));
  });
});

describe('the systems table', () => {
  const datasets = ['vquanda', 'paraqa', 'vanilla'];
  const printed: Record<string, number[]> = {
    vogue: [28.76, 32.05, 35.46],
    't5-base': [39.07, 30.62, 45.87],
    'bart-base': [43.9, 35.57, 45.69],
    'uploaded:mine': [57.52, 32.05, 17.73],
  };
  const sweep = sweepOf(
    { model: Object.keys(printed), dataset: datasets },
    (spec) => printed[spec.model]![datasets.indexOf(spec.dataset)]!,
  );

  it("gives the paper's relative gains, from its figures and from equal ones of ours", async () => {
    const table = await tableFor('systems', sweep, { metric: 'sentenceBleu' });
    const measured = cellsOf(table, 'relative gain', 'mean of t5-base, bart-base', 'vogue');
    const published = cellsOf(table, 'relative gain', 'published');
    expect(values(measured)).toEqual(['44.25', '3.26', '29.10']);
    expect(values(published)).toEqual(['44.25', '3.26', '29.10']);
    expect(measured[0].experiments).toEqual([0, 3, 6].map((at) => sweep[at]!.id));
    expect([measured[0].published, published[0].published]).toEqual([false, true]);
    expect(values(cellsOf(table, 'relative gain', 'uploaded:mine', 'vogue'))).toEqual([
      '100.00',
      '0.00',
      '-50.00',
    ]);
    expect(values(cellsOf(table, 'gain', 't5-base'))).toEqual(['10.31', '-1.43', '10.41']);
  });

  it('marks published figures in every format', async () => {
    const table = await tableFor('systems', sweep);
    expect(renderTable(table, 'md')).toMatch(/rnn .*published.* 15\.43† .* 53\.15†/);
    expect(renderTable(table, 'tex')).toContain('15.43$^\\dagger$');
    expect(renderTable(table, 'csv')).toMatch(/15\.43,+published/);
    expect(table.notes[0]).toContain('Montella');
  });

  it.each([{ dataset: 'vanilla-sample' }, { testDataset: 'paraqa' }])(
    'has no published figure for %j',
    async (settings) => {
      expect(renderTable(await tableFor('systems', [experimentOf(specOf(settings), 1)]), 'md')).not.toContain(
        '†',
      );
    },
  );

  it('sets a system against the baseline that had as much data', async () => {
    const mixed = [0.2, 1].flatMap((trainFraction) => [
      experimentOf(specOf({ model: 'rnn', trainFraction, epochs: 50 }), 10 * trainFraction),
      experimentOf(specOf({ masking: 'none', trainFraction }), 30),
    ]);
    const table = await tableFor('systems', mixed);
    expect(['0.2', '1'].map((fraction) => cellsOf(table, 'gain', fraction)[0].value)).toEqual([28, 20]);
    expect(cellsOf(await tableFor('systems', mixed, { baseline: 't5-base' }), 'gain', '1')[0].value).toBe(
      -20,
    );
  });
});

describe('the fractions table', () => {
  const sweep = sweepOf({ masking: both, trainFraction: [1, 0.07, 0.6] }, ({ masking, trainFraction }) =>
    masking === 'none' ? 40 : 50 + 100 * trainFraction ** 2,
  );

  it('has the gain at each fraction, their mean, and the figure', async () => {
    const table = await tableFor('fractions', sweep);
    expect(table.parts[1]!.columns).toEqual(['7%', '60%', '100%', 'mean']);
    expect(values(table.parts[1]!.rows[0]!.cells)).toEqual(['10.49', '46.00', '110.00', '55.50']);
    expect(table.figure!.panels[0]!.series[0]!.points.at(-1)).toEqual({ x: 100, y: 150, sd: null });
  });

  it('has no mean while a fraction is unfinished', async () => {
    const table = await tableFor('fractions', sweep.with(0, experimentOf(sweep[0]!.spec, 'queued')));
    expect(values(table.parts[1]!.rows[0]!.cells)).toEqual(['10.49', '46.00', null, null]);
  });
});

it('the correction table has the median of the signed gains and of their sizes', async () => {
  const gains: Record<string, number[]> = { a: [-3, 1], b: [0.1, 2], c: [0.2, 4], d: [2, 8] };
  const variants = ['corrected', 'raw'] as ['corrected', 'raw'];
  const sweep = sweepOf(
    { dataset: ['vanilla'], model: Object.keys(gains), trainVariant: variants, testVariant: variants },
    (spec) =>
      50 + (spec.testVariant === 'raw' ? 0 : gains[spec.model]![spec.trainVariant === 'raw' ? 0 : 1]!),
  );
  const table = await tableFor('correction', [experimentOf(specOf({}), 1), ...sweep]);
  expect(table.parts[2]!.rows.map(({ labels, cells }) => [...labels, ...values(cells)])).toEqual([
    ['raw', 'corrected', 'measured', '0.15', '1.10', '4.00'],
    ['corrected', 'corrected', 'measured', '3.00', '3.00', '4.00'],
    ['raw', 'corrected', 'published', '0.13', null, null],
    ['corrected', 'corrected', 'published', '0.81', null, null],
  ]);
});

describe('a custom table', () => {
  const sweep = sweepOf(
    { epochs: [1, 2], learningRate: [0.0001, 0.001], seed: [1, 3] },
    (spec) => 10 * spec.epochs + spec.seed,
  );

  it('adds the rows that it needs, and says so', async () => {
    const table = await tableFor('custom', sweep, {
      rows: 'model',
      columns: 'epochs',
      baseline: '1',
      metric: 'bleu, ter',
    });
    expect(table.parts[0]).toMatchObject({
      labels: ['model', 'learningRate'],
      columns: ['epochs 1 SacreBLEU', 'epochs 1 TER', 'epochs 2 SacreBLEU', 'epochs 2 TER'],
    });
    expect(values(cellsOf(table, 'gain over epochs 1', '0.001'))).toEqual(['10.00', '10.00']);
    expect(table.notes[0]).toContain('also split by learningRate');
  });

  it('can show each seed, of some experiments', async () => {
    const table = await tableFor('custom', sweep, {
      rows: 'epochs',
      columns: 'seed',
      where: 'learningRate=1e-4',
    });
    expect(table.parts[0]!.rows.map(({ cells }) => values(cells))).toEqual([
      ['11.00', '13.00'],
      ['21.00', '23.00'],
    ]);
  });

  it.each<[TableName, TableQuery, RegExp]>([
    ['custom', { rows: 'epoch' }, /did you mean "epochs"/],
    ['custom', { metric: 'blue' }, /did you mean "bleu"/],
    ['custom', { rows: 'epochs', columns: 'epochs' }, /both rows and columns/],
    ['custom', { where: 'epochs' }, /setting=value/],
    ['custom', { where: 'epochs=7' }, /no experiment has epochs "7"; there are 1, 2/],
    ['custom', { baseline: '1' }, /give columns/],
    ['custom', { best: 'seed' }, /best cannot be "seed"/],
    ['custom', { best: 'epochs' }, /validationFraction/],
    ['custom', { best: 'beams' }, /nothing to choose/],
    ['masking', { rows: 'epochs' }, /masking table does not take rows/],
    ['datasets', { metric: 'ter' }, /does not take metric/],
  ])('%s refuses %j', async (name, query, message) => {
    await expect(tableFor(name, sweep, query)).rejects.toThrow(message);
    await expect(tableFor(name, sweep, query)).rejects.toThrow(InvalidInputError);
  });

  it('refuses a table of nearly all empty cells', async () => {
    const diagonal = Array.from({ length: 800 }, (_, at) =>
      experimentOf(specOf({ epochs: at, seed: at }), 1),
    );
    await expect(tableFor('custom', diagonal, { rows: 'epochs', columns: 'seed' })).rejects.toThrow(
      '640000 cells',
    );
  });
});

describe('the choice on validation', () => {
  // The more epochs, the better on the test set and the worse on validation; with `none` it is the reverse.
  const sweep = specsOf({ validationFraction: [0.1], masking: both, epochs: [1, 2, 3], seed: [1, 2] }).map(
    (spec) =>
      experimentOf(spec, 10 * spec.epochs, {
        validation: scoresAt(spec.masking === 'none' ? spec.epochs : 9 - spec.epochs),
      }),
  );
  const chosen = async (experiments = sweep, metric = 'bleu') => {
    const table = await tableFor('masking', experiments, { best: 'epochs', metric });
    return both.map((masking) => cellsOf(table, 'chosen on validation', masking)[0].text);
  };

  it('never looks at the test set, and compares the chosen cells', async () => {
    expect(await chosen()).toEqual(['1', '3']);
    const table = await tableFor('masking', sweep, { best: 'epochs' });
    expect(cellsOf(table, 'vquanda: gain from masking')[0].value).toBe(-20);
  });

  it('takes the lowest TER', async () => {
    expect(await chosen(sweep, 'ter')).toEqual(['3', '1']);
  });

  it('passes over a cell that lost a seed', async () => {
    expect(await chosen(sweep.with(0, experimentOf(sweep[0]!.spec, 'failed')))).toEqual(['2', '3']);
  });

  it('can be followed in the subsets table', async () => {
    const cells = cellsOf(await tableFor('subsets', sweep), 'vquanda: SacreBLEU', 'answer', '2');
    expect(values(cells)).toEqual(['20.00', null, '20.00', '20.00', '7.00']);
    expect(cells[1].missing).toEqual({ 'without rows': 2 });
  });
});

describe('the tables about data', () => {
  const row = {
    question: 'Which river is longest?',
    answer: 'Avon',
    references: ['The longest is the Avon.'],
  };
  const train = [row, { question: 'Who?', answer: 'Ann Lee', references: ['Nobody.'] }];
  const described = {
    name: 'mine',
    statistics: datasetStatistics({ train, test: [row] }),
    examples: maskingExamples(train),
  };
  const source = {
    experiments: sweepOf({ dataset: ['mine'] }, () => 'queued'),
    compare: () => Promise.resolve([]),
    describe: () => Promise.resolve(described),
  };

  it('count rows, words and awkward rows', async () => {
    const table = await buildTable('datasets', source);
    expect(cellsOf(table, '', 'train').map((cell) => cell.value)).toEqual([
      2,
      2,
      2,
      2,
      1,
      2.5,
      1.5,
      3,
      undefined,
    ]);
    expect(cellsOf(table, '', 'test').at(-1).value).toBe(1);
    expect(table.parts[1]!.rows.map(({ labels }) => labels[0])).toEqual([
      expect.stringContaining('do not hold their answer'),
    ]);
  });

  it('show an example under each masking', async () => {
    const table = await buildTable('examples', source);
    expect(cellsOf(table, 'mine', 'answer').map((cell) => cell.text)).toEqual([
      'which river is longest?',
      'the longest is the [answer].',
    ]);
    expect(cellsOf(table, 'mine', 'none')[0].text).toContain('[sep_answer]');
  });
});

it('a sweep gets the tables of what it varies', () => {
  expect(tablesFor(specsOf({ seed: [1, 2] }))).toEqual(['masking']);
  const wide = specsOf({ model: ['a', 'b'], trainFraction: [0.5, 1], testVariant: ['raw', 'corrected'] });
  expect(tablesFor(wide)).toEqual(['masking', 'systems', 'fractions', 'correction']);
});

describe("the paper's gains from masking", () => {
  const published = async (name: TableName, grid: object, query: TableQuery = {}) => {
    const sweep = sweepOf(
      { masking: both, trainFraction: [0.5, 1], protocol: ['published'], ...grid },
      () => 1,
    );
    const { parts } = await tableFor(name, sweep, query);
    return parts
      .filter(({ title }) => title.endsWith('in the paper'))
      .map(({ title, rows }) => [title.split(':')[0], ...rows.flatMap(({ cells }) => values(cells))]);
  };

  it('stand beside the gains of the published protocol', async () => {
    expect(await published('masking', { protocol: ['standard', 'published'] })).toEqual([
      ['vquanda, protocol published', '23.01', '21.56'],
    ]);
    expect(await published('fractions', { dataset: ['paraqa', 'sample'] })).toEqual([
      ['paraqa', '13.81', '13.00'],
    ]);
  });

  it.each([
    [{ scoreOn: ['template'] }, {}],
    [{ testDataset: ['paraqa'] }, {}],
    [{ masking: ['answer'] }, {}],
    [{}, { metric: 'ter' }],
    [{}, { subset: 'unleaked' }],
  ] as const)('are left out for %j and %j', async (grid, query) => {
    expect(await published('masking', grid, query)).toEqual([]);
  });
});
