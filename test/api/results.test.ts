import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { allItems, type Experiment, type Prediction } from '../../lib/client/index.ts';
import { modelCard } from '../../lib/reports/model-card.ts';
import { renderTable } from '../../lib/reports/render.ts';
import { hasPython, pythonPath } from '../support/python.ts';
import { copySweep, openSite, refusal, type Site } from './server.ts';

const TRAIN =
  'question,answer,sentence\nWho wrote Emma?,Austen,Austen wrote Emma.\nWhere is Lima?,Peru,Lima is in Peru.\n';
const TEST_ROWS = [
  {
    question: 'Where is Lima?',
    answer: 'Peru',
    references: ['Lima is in Peru.', 'It lies in Peru, on the coast.'],
  },
  { question: 'Who has 100% of Émile_Co?', answer: 'Zoé', references: ['Zoé has 100% of Émile_Co.'] },
  {
    question: 'What is the capital of Ghana?',
    answer: 'Accra',
    references: [
      'The capital of Ghana is Accra.',
      'Accra.',
      'Of course the capital city of Ghana is called Accra today.',
    ],
  },
];
const jsonLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');

let site: Site;
let sample: { id: string; experiments: Experiment[] };
let own: Experiment;
let predictions: Prediction[];

beforeAll(async () => {
  site = await openSite();
  await site.lab.launchWorker().ready;
  await site.client.uploadSplit('my data', 'train', TRAIN);
  await site.client.uploadSplit('my data', 'test', jsonLines(TEST_ROWS));
  sample = await site.run(copySweep({ masking: ['answer', 'none'] }));
  own = (await site.run(copySweep({}, { dataset: 'my data' }))).experiments[0]!;
  predictions = (await site.client.listPredictions(sample.experiments[0]!.id)).items;
});
afterAll(() => site.close());

describe('predictions', () => {
  it('score to what is stored', async () => {
    const examples = predictions.map(({ hypothesis, references }) => ({ hypothesis, references }));
    expect(examples).toHaveLength(40);
    expect(await site.client.score({ metric: 'bleu', examples })).toMatchObject(
      sample.experiments[0]!.scores!.bleu,
    );
  });

  it.each([
    ['index', 0],
    ['worst', 1],
    ['best', -1],
  ] as const)('come in pages by %s, each once although scores tie', async (sort, sign) => {
    expect(new Set(predictions.map(({ sentenceBleu }) => sentenceBleu)).size).toBeLessThan(
      predictions.length,
    );
    const paged = await allItems(({ cursor }) =>
      site.client.listPredictions(sample.experiments[0]!.id, { sort, cursor, limit: 3 }),
    );
    expect(paged).toEqual(predictions.toSorted((a, b) => sign * (a.sentenceBleu - b.sentenceBleu)));
  });

  it.each([
    [{ search: 'GHANA' }, [2]],
    [{ search: 'ÉMILE' }, [1]],
    [{ search: '%' }, [1]],
    [{ search: "_'" }, []],
    [{ questionSeenInTraining: true }, [0]],
    [{ statesAnswer: true, answerSeenInTraining: false }, [1, 2]],
    [{ stopReason: 'length' }, []],
  ])('with %j are rows %j', async (query, rows) => {
    expect((await site.client.listPredictions(own.id, query as any)).items.map(({ index }) => index)).toEqual(
      rows,
    );
  });

  it.runIf(hasPython)(
    'download as files on which sacrebleu gives the stored scores, with 1 to 3 references',
    async () => {
      const { files, commands } = await site.client.listDownloads(own.id);
      for (const file of files) {
        writeFileSync(join(site.lab.home, file), await (await site.client.download(own.id, file)).text());
      }
      const printed = [];
      for (const command of commands) {
        const [program, ...args] = command.split(' ');
        const running = promisify(execFile)(pythonPath(program), args, { cwd: site.lab.home });
        running.child.stdin!.end();
        printed.push(...[JSON.parse((await running).stdout)].flat());
      }
      const stored = (['bleu', 'chrf', 'ter'] as const).map((metric) =>
        Number(own.scores![metric].score.toFixed(4)),
      );
      expect(printed.map(({ score }) => score)).toEqual(stored);
    },
  );

  it('download as JSON Lines', async () => {
    const text = await (await site.client.download(own.id, 'predictions.jsonl')).text();
    expect(text).toBe(`${jsonLines((await site.client.listPredictions(own.id)).items)}\n`);
  });
});

describe('tables', () => {
  it('come in every format', async () => {
    const bleu = sample.experiments[0]!.scores!.bleu.score;
    for (const format of ['md', 'tex', 'text'] as const) {
      expect(await site.client.getTableAs(sample.id, 'masking', format)).toContain(bleu.toFixed(2));
    }
    expect(
      (await site.send(`/v1/sweeps/${sample.id}/tables/masking?format=csv`)).headers.get('Content-Type'),
    ).toMatch(/^text\/csv/);
    expect(await site.client.getTableAs(sample.id, 'fractions', 'svg')).toContain('<svg');
    expect(await site.client.getTableAs(sample.id, 'datasets', 'md')).toContain('160');
    expect(await site.client.getTableAs(sample.id, 'examples', 'text')).toContain('[sep_answer]');
  });

  it('refuse what they do not know', async () => {
    expect((await refusal(site.client.getTable(sample.id, 'masking', { metric: 'blue' }))).detail).toContain(
      'did you mean "bleu"',
    );
    expect((await refusal(site.client.getTable(sample.id, 'mask' as any))).status).toBe(404);
  });
});

describe('uploaded predictions', () => {
  it('are a system in the same tables, with a test against a trained one', async () => {
    const perfect = predictions.map(({ references }) => references[0]!.toUpperCase());
    await site.client.uploadPredictions('oracle', 'sample', `\ufeff${perfect.join('\r\n')}\r\n\r\n`);
    const sweep = {
      base: { dataset: 'sample' },
      grid: { model: ['copy', 'uploaded:oracle'], seed: [1234, 1] },
    };
    const planned = await site.client.dryRun(sweep);
    const { id, experiments } = await site.run(sweep);
    expect((await site.client.getSweep(id)).counts).toEqual(planned.counts);

    const [copy, , oracle, ...others] = experiments;
    expect([oracle!.scores!.ter.score, oracle!.attempts, others]).toEqual([0, [], []]);
    const table = await site.client.getTable(id, 'custom', {
      rows: 'dataset',
      columns: 'model',
      baseline: 'copy',
    });
    const gain: any = table.parts
      .flatMap(({ rows }) => rows.flatMap(({ cells }) => cells))
      .find(({ kind }) => kind === 'gain');
    expect(gain.value).toBeCloseTo(100 - copy!.scores!.bleu.score, 9);
    expect(gain.test.p).toBeLessThan(0.001);

    const contrast = await site.client.compareExperiments(oracle!.id, { baseline: copy!.id, top: 2 });
    const imperfect = predictions.filter(({ sentenceBleu }) => sentenceBleu < 100 - 1e-9).length;
    expect([contrast.counts.wins, contrast.counts.losses, contrast.wins.length]).toEqual([imperfect, 0, 2]);
    expect((await refusal(site.client.compareExperiments(own.id, { baseline: copy!.id }))).detail).toContain(
      'different rows',
    );
    expect((await refusal(site.client.getModelFolder(oracle!.id))).status).toBe(409);

    await site.client.uploadPredictions('oracle', 'sample', perfect.map(() => 'no\u0000').join('\n'));
    expect((await site.run(sweep)).experiments[2]!.scores!.bleu.score).toBe(0);
    expect((await site.client.getExperiment(oracle!.id)).scores).toEqual(oracle!.scores);
  });

  it('must fit their test split and their cells', async () => {
    const upload = (file: string, query?: object) =>
      site.client.uploadPredictions('part', 'my data', file, query);
    expect((await refusal(upload('a\nb'))).detail).toContain('2 predictions for 3 test rows');
    const shuffled = TEST_ROWS.toReversed().map(({ question }) => ({ question, hypothesis: 'a' }));
    expect((await refusal(upload(jsonLines(shuffled)))).detail).toMatch(/^row 1 \(line 1\) answers "What is/);
    expect((await site.client.listSystems()).items.map(({ system }) => system)).not.toContain('part');

    await upload('a\nb', { testLimit: 2, seed: 7 });
    const cell = (base: object) => copySweep({}, { model: 'uploaded:part', dataset: 'my data', ...base });
    expect((await refusal(site.client.submitSweep(cell({})))).detail).toContain('with seed 1234');
    expect((await refusal(site.client.submitSweep(cell({ seed: 7 })))).detail).toContain(
      'only the first 2 rows',
    );
    expect((await site.client.submitSweep(cell({ seed: 7, testLimit: 2 }))).status).toBe('succeeded');
  });
});

it('a request for scores names its bad field', async () => {
  const { status, errors } = await refusal(
    site.client.score({ metric: 'ter', examples: [{ hypothesis: 'a', references: [] }] }),
  );
  expect([status, errors![0]!.pointer]).toEqual([422, '/examples/0/references']);
});

it('verbalizes through a worker', async () => {
  const inputs = [{ question: 'Where is Oslo?', answer: 'Norway', query: 'SELECT ?x { r:Oslo o:in ?x }' }];
  expect(await site.client.verbalize(own.id, { inputs })).toEqual({
    outputs: [
      {
        text: 'where is oslo norway.',
        template: 'where is oslo [answer].',
        stopReason: 'end',
        damaged: false,
      },
    ],
  });
  expect(
    (await refusal(site.client.verbalize(own.id, { inputs: [{ question: ' ', answer: 'a' }] }))).errors![0]!
      .pointer,
  ).toBe('/inputs/0/question');
});

describe('datasets', () => {
  it('are described and paged as they were read', async () => {
    expect(await site.client.getDataset('my data')).toMatchObject({
      train: { rows: 2 },
      test: { references: 6 },
      leakedQuestions: 1,
    });
    expect(
      await allItems(({ cursor }) => site.client.listRows('my data', 'test', { cursor, limit: 2 })),
    ).toEqual(TEST_ROWS.map((row, at) => ({ ...row, row: at + 1, columns: {} })));
    expect((await site.client.getSweep(own.sweepId)).warnings).toEqual([
      expect.stringMatching(/^1 of 3 test questions/),
    ]);
  });

  it('stay as they are after a failed upload', async () => {
    const before = await site.client.getDataset('my data');
    expect(
      (await refusal(site.client.uploadSplit('my data', 'test', '{"question": "a"}\n{"question'))).status,
    ).toBe(400);
    const unstorable = jsonLines([{ question: 'a\u0000?', answer: 'b', sentence: 'a b' }]);
    expect((await refusal(site.client.uploadSplit('my data', 'test', unstorable))).detail).toContain('NUL');
    expect((await refusal(site.client.uploadSplit('sample', 'train', TRAIN))).status).toBe(409);
    expect(await site.client.getDataset('my data')).toEqual(before);
  });

  it('keep old results when replaced, and give new ones', async () => {
    // Asked for in another format afterwards, so that the answer is not one that the server has kept.
    const table = renderTable(await site.client.getTable(own.sweepId, 'datasets'), 'text');
    await site.client.uploadSplit(
      'my data',
      'test',
      jsonLines([{ question: 'a?', answer: 'b', sentence: 'a b' }]),
    );
    expect((await site.run(copySweep({}, { dataset: 'my data' }))).experiments[0]).toMatchObject({
      status: 'succeeded',
      rows: 1,
    });
    expect((await site.client.getExperiment(own.id)).scores).toEqual(own.scores);
    expect(await site.client.getTableAs(own.sweepId, 'datasets', 'text')).toBe(table);
    const stale = copySweep({}, { model: 'uploaded:part', dataset: 'my data', seed: 7, testLimit: 1 });
    expect((await refusal(site.client.submitSweep(stale))).detail).toContain('was replaced');
  });
});

describe('a validation split', () => {
  const rows = (...names: string[]) =>
    jsonLines(
      names.map((name) => ({
        question: `Who is ${name}?`,
        answer: name,
        sentence: `It is ${name}, who is ${name}.`,
      })),
    );
  const sweep = copySweep({ beams: [1, 2] }, { dataset: 'tuned' });
  let plain: Experiment;
  let validated: Awaited<ReturnType<Site['run']>>;
  let hash: string;

  beforeAll(async () => {
    await site.client.uploadSplit('tuned', 'train', rows('Ann', 'Bob'));
    await site.client.uploadSplit('tuned', 'test', rows('Cy', 'Di', 'Ed'));
    plain = (await site.run(sweep)).experiments[0]!;
    ({ hash } = await site.client.uploadSplit('tuned', 'validation', rows('Ann', 'Cy', 'Di', 'Flo van Dam')));
    validated = await site.run(sweep);
  });

  it('is scored as a test split would be, on the training that was there before it', async () => {
    await site.client.uploadSplit('twin', 'test', rows('Ann', 'Cy', 'Di', 'Flo van Dam'));
    const [twin] = (await site.run(copySweep({}, { dataset: 'tuned', testDataset: 'twin' }))).experiments;
    const [cell] = validated.experiments;

    expect(cell!.validation).toEqual(twin!.scores);
    expect(cell!.validation).not.toEqual(cell!.scores);
    expect([plain.validation, cell!.scores]).toEqual([null, plain.scores]);
    expect(cell!.attempts.filter(({ trains }) => trains)).toHaveLength(1);
    expect(cell!.provenance).toMatchObject({
      trainingKey: plain.provenance.trainingKey,
      validationData: { validation: hash },
    });
    expect(modelCard(cell!)).toContain(`validation: ${hash}`);
  });

  it('is described, with its questions that other splits hold too', async () => {
    expect((await site.client.listRows('tuned', 'validation')).items).toHaveLength(4);
    expect((await site.client.getDataset('tuned')).validationLeaks).toEqual({ rows: 4, train: 1, test: 2 });
    expect((await site.client.dryRun(sweep)).warnings).toEqual([
      '1 of 4 validation questions of "tuned" occur in its training split',
      '2 of 4 validation questions of "tuned" occur in the test split of "tuned"',
    ]);
    expect((await refusal(site.client.listRows('sample', 'validation'))).status).toBe(404);
  });

  it('serves the tables of the sweeps that had it, and of no other', async () => {
    const splitsOf = async (id: string) =>
      (await site.client.getTable(id, 'datasets')).parts[0]!.rows.map(({ labels }) => labels[1]);
    expect(await splitsOf(validated.id)).toEqual(['train', 'validation', 'test']);
    expect(await splitsOf(plain.sweepId)).toEqual(['train', 'test']);

    const best = (id: string) => site.client.getTableAs(id, 'custom', 'text', { best: 'beams' });
    expect(await best(validated.id)).toContain('chosen on validation');
    expect((await refusal(best(plain.sweepId))).detail).toContain('or a validation split');
  });

  it('travels in an archive of version 2, and its older sweeps still in version 1', async () => {
    const { client, lab } = site;
    const exported = async (id: string) =>
      gunzipSync(await (await client.exportSweep(id)).arrayBuffer()).toString();
    const [older, archive] = [await exported(plain.sweepId), await exported(validated.id)];
    expect([older, archive].map((text) => JSON.parse(text.split('\n')[0]!).version)).toEqual([1, 2]);
    expect(older).not.toContain('validationData');

    const { version } = await client.getDataset('tuned');
    await client.deleteSweep(validated.id);
    await lab.db.datasetChange.deleteMany({ where: { name: { in: ['tuned', 'twin'] } } });
    await lab.db.datasetFile.delete({ where: { hash } });
    const lacking = archive.replace(new RegExp(`^.*"type":"dataset","hash":"${hash}".*$`, 'm'), '');
    expect((await refusal(client.importSweep(lacking))).detail).toContain(
      'lacks rows of the dataset "tuned"',
    );
    await client.importSweep(archive);

    expect((await client.listDatasetVersions('tuned')).items).toMatchObject([
      { version, cause: 'import', author: 'local', splits: { validation: { hash, rows: 4 } } },
    ]);
    expect(await client.getExperiment(validated.experiments[0]!.id)).toMatchObject({
      validation: validated.experiments[0]!.validation,
      provenance: { validationData: { validation: hash } },
    });
    expect((await client.dryRun(sweep)).cells.map(({ finished }) => finished)).toEqual([true, true]);
  });
});
