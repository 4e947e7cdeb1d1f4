import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { printable } from '../../apps/cli/output.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { copySweep, openSite, type Site } from '../api/server.ts';
import { freePort } from '../support/servers.ts';
import { startCommand } from './command.ts';

let site: Site;
let sweep: any;

const start = (line: string, env = {}) =>
  startCommand(line.split(' '), { ...site.lab.env, VERBALAB_SERVER: site.url, ...env }, site.lab.home);
const verbalab = (line: string, env = {}) => start(line, env).ended;
const write = (name: string, content: string | Buffer) => writeFileSync(join(site.lab.home, name), content);
async function json(line: string, env = {}) {
  const { code, stdout, stderr } = await verbalab(`${line} --json`, env);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

beforeAll(async () => {
  site = await openSite();
  await site.lab.launchWorker({ script: { 13: { at: { 1: 'nan' } }, 14: { stepMilliseconds: 60_000 } } })
    .ready;
  write('sweep.json', JSON.stringify(copySweep({ brackets: ['strip', 'keep'] })));
  sweep = await json('run sweep.json');
});
afterAll(() => site.close());

it('run --json gives the sweep, its experiments and its tables', () => {
  expect(sweep).toMatchObject({
    status: 'succeeded',
    counts: { experiments: 2, trainings: 1 },
    tables: [{ name: 'masking' }],
  });
  expect(sweep.experiments.map(({ rows }) => rows)).toEqual([40, 40]);
});

it('list, show, table and compare print the scores', async () => {
  const [first, second] = sweep.experiments;
  const lines = [
    `list ${sweep.id}`,
    `show ${first.id}`,
    `table ${sweep.id} masking --format tex --metric bleu`,
    `compare ${first.id} ${second.id}`,
  ];
  for (const { code, stdout } of await Promise.all(lines.map((line) => verbalab(line)))) {
    expect([code, stdout]).toEqual([0, expect.stringContaining(first.scores.bleu.score.toFixed(2))]);
  }
});

it('without a name, table prints all that suit in any format that can hold several', async () => {
  const { id } = await site.run(copySweep({ masking: ['none', 'answer'], trainFraction: [0.5, 1] }));
  const names = (await site.client.listTables(id)).items.map(({ name }) => name);
  expect(names.length).toBeGreaterThan(1);
  for (const format of ['md', 'tex']) {
    const [all, ...each] = await Promise.all(
      [id, ...names.map((name) => `${id} ${name}`)].map((which) =>
        verbalab(`table ${which} --format ${format}`),
      ),
    );
    expect(all).toMatchObject({ code: 0, stdout: each.map(({ stdout }) => stdout).join('\n') });
  }
  expect(await verbalab(`table ${id} --format csv`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('name the table'),
  });
});

it('show gives the subsets, the curve and the time of a training', async () => {
  const { experiments } = await site.run(copySweep({}, { epochs: 2, evalEvery: 1 }));
  const { id, subsets, training } = experiments[0]!;
  const [{ stdout }, { scores: curve }] = await Promise.all([
    verbalab(`show ${id}`),
    site.client.getCurves(id),
  ]);
  const lines = stdout.split('\n').map((line) => line.trim().replace(/ +/g, ' '));
  const { rows, scores } = subsets!.unseenAnswers;
  for (const start of [
    `unseenAnswers ${rows} ${scores!.bleu.score.toFixed(2)}`,
    `2 test ${curve[1]!.scores.bleu.score.toFixed(2)}`,
    `steps ${training!.steps}`,
  ])
    expect(lines).toContainEqual(expect.stringContaining(start));
  expect(lines.at(-2)).toMatch(/^1 succeeded \d+ s /);
});

it('a name stands for the newest sweep, but never picks one of several to delete', async () => {
  const submit = (testLimit: number) => site.run({ ...copySweep({ testLimit }), name: 'twice' });
  const [older, newer] = [await submit(3), await submit(4)];
  const [shown, refused] = await Promise.all([json('show twice'), verbalab('delete twice')]);
  expect(shown.id).toBe(newer.id);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('2 sweeps are named "twice"')]);
  await site.client.deleteSweep(newer.id);
  expect(await json('delete twice')).toEqual({ id: older.id, deleted: true });
});

it("run --priority takes the place of the file's", async () => {
  write('urgent.json', JSON.stringify({ ...copySweep({ testLimit: 6 }), priority: 3 }));
  const sweeps = await Promise.all(['', ' --priority -7'].map((flag) => json(`run urgent.json${flag}`)));
  expect(sweeps.map(({ priority }) => priority)).toEqual([3, -7]);
});

it('downloaded predictions score as stored, and upload again as a system', async () => {
  const [{ id, scores }] = sweep.experiments;
  await json(`predictions download ${id} out`);
  expect(readdirSync(join(site.lab.home, 'out'))).toEqual([
    'hypotheses.txt',
    'predictions.jsonl',
    'references.txt',
  ]);
  const [fromText, fromRecords, upload, again] = await Promise.all([
    json('score out/hypotheses.txt out/references.txt'),
    json('score out/predictions.jsonl --metric bleu'),
    json('predictions upload again sample out/predictions.jsonl'),
    verbalab(`predictions download ${id} out`),
  ]);
  expect([fromText, fromRecords]).toEqual([scores, { bleu: scores.bleu }]);
  expect([again.code, again.stderr]).toEqual([2, expect.stringContaining('not empty')]);
  expect((await site.run(copySweep({}, { model: upload.model }))).experiments[0]!.scores).toEqual(scores);
});

it('the warnings of uploaded predictions are printed wherever they or their scores are', async () => {
  write('padded.txt', '<pad> It is so.\n'.repeat(40));
  const upload = await verbalab('predictions upload padded sample padded.txt');
  const warning = /warning: .*special tokens .* 40 of 40 outputs: "<pad>"/;
  expect([upload.code, upload.stderr]).toEqual([0, expect.stringMatching(warning)]);
  const { experiments } = await site.run(copySweep({}, { model: 'uploaded:padded' }));
  const [{ id, sweepId }] = experiments;
  const shown = await Promise.all(
    ['predictions uploads', `show ${id}`, `show ${sweepId}`].map((line) => verbalab(line)),
  );
  for (const { stdout } of shown) expect(stdout).toMatch(warning);
});

it('datasets uploads a spreadsheet as it was saved', async () => {
  write('data.csv', Buffer.from('\ufeffQuestion;Answer;Sentence\r\nWho?;Zoé;It is Zoé.\r\n', 'utf16le'));
  expect((await json('datasets upload mine train data.csv')).rows).toBe(1);
  expect(await json('datasets rows mine train')).toEqual([
    { row: 1, question: 'Who?', answer: 'Zoé', references: ['It is Zoé.'], columns: {} },
  ]);
});

it('datasets says what an upload replaced, and the command that it prints undoes that', async () => {
  const header = 'question,answer,sentence\n';
  const { version } = await site.client.uploadSplit(
    'undone',
    'train',
    header + 'Who?,Al,It is Al.\n'.repeat(2),
  );
  write('slip.csv', `${header}Who?,Bo,It is Bo.\n`);
  const { stdout } = await verbalab('datasets upload undone train slip.csv');
  expect(stdout).toContain('Stored 1 row as the train split of undone, in place of 2 rows');

  const restored = await verbalab(/To undo this: verbalab (.*)/.exec(stdout)![1]!);
  expect(restored.stdout).toContain('train: 2 rows, in place of 1 row');
  const lines = (await verbalab('datasets versions undone')).stdout.trimEnd().split('\n');
  expect([lines.length, lines[1]]).toEqual([
    4,
    expect.stringMatching(`^${version} .* restore +2 rows .* current$`),
  ]);
});

it('uploads and score take the columns that they are told, and say what they read', async () => {
  write('own.tsv', 'ask\tspan\tlong\tmine\nWho?\tZoé\tIt is Zoé.\tZoé it is.</s>\n');
  const split = await verbalab(
    'datasets upload own test own.tsv --column question=ask --column answer=span --column sentence=long',
  );
  expect(split.stderr).toBe(
    'Read own.tsv as TSV (utf-8): 1 row kept, 0 dropped. The first:\n  question, from "ask": "Who?"\n' +
      '  answer, from "span": "Zoé"\n  sentence, from "long": "It is Zoé."\n  other columns, kept: "mine"\n',
  );
  for (const { code, stderr } of await Promise.all([
    verbalab('predictions upload own own own.tsv --field mine'),
    verbalab('score own.tsv own.tsv --field mine --column reference=long --metric bleu'),
  ]))
    expect([code, stderr]).toEqual([0, expect.stringMatching(/prediction, from "mine".*warning: .*<\/s>/s)]);
});

it('every command that reads a file of text takes its encoding', async () => {
  const files = {
    'rows.csv': 'question,answer,sentence\nWho?,Zoé,It is Zoé.\n',
    'out.txt': 'It is Zoé.\n',
    'mac.yaml': 'name: Zoé\nbase: {model: copy, dataset: sample}',
  };
  for (const [name, text] of Object.entries(files)) write(name, iconv.encode(text, 'macintosh'));
  await json('datasets upload mac test rows.csv --encoding macintosh');
  await json('predictions upload mac mac out.txt --encoding macintosh');
  expect((await site.client.listRows('mac', 'test')).items[0]!.answer).toBe('Zoé');
  const where = { system: 'mac' };
  expect((await site.lab.db.uploadedOutput.findFirstOrThrow({ where })).outputs).toEqual(['It is Zoé.']);
  expect((await json('score out.txt out.txt --encoding macintosh')).chrf.score).toBe(100);
  expect((await json('run mac.yaml --dry-run --encoding macintosh')).name).toBe('Zoé');
  expect(
    (await site.client.dryRun(iconv.encode(files['mac.yaml'], 'cp850'), { encoding: 'cp850' })).name,
  ).toBe('Zoé');
});

it('archive moves a sweep as one file', async () => {
  const { id } = await site.run(copySweep({ testLimit: 5 }));
  await json(`archive export ${id} sweep.gz`);
  await site.client.deleteSweep(id);
  expect(await json('archive import sweep.gz')).toMatchObject({ id, status: 'succeeded' });
});

it('an archive named .br is far smaller, and is imported along with others', async () => {
  // Each result is longer than gzip's window, as real ones are.
  const rows = readFileSync(packagePath('examples', 'data', 'sample', 'train.jsonl'), 'utf8');
  await site.client.uploadSplit('longer', 'test', rows);
  const many = await site.run(copySweep({ testLimit: [157, 158, 159, 160] }, { testDataset: 'longer' }));
  const other = await site.run(copySweep({ testLimit: 6 }));
  await Promise.all(
    [`${many.id} many.gz`, `${many.id} many.br`, `${other.id} other.gz`].map((rest) =>
      json(`archive export ${rest}`),
    ),
  );
  const [gzip, brotli] = ['many.gz', 'many.br'].map((name) => readFileSync(join(site.lab.home, name)));
  expect(brotliDecompressSync(brotli).toString()).toBe(gunzipSync(gzip).toString());
  expect(brotli.length).toBeLessThan(gzip.length / 2);
  for (const { id } of [many, other]) await site.client.deleteSweep(id);

  write('cut.br', brotli.subarray(0, -100));
  write('notes.txt', 'no archive');
  const refusals = await Promise.all(
    ['cut.br', 'many.br lost.gz', 'notes.txt many.br'].map((files) => verbalab(`archive import ${files}`)),
  );
  expect(refusals).toMatchObject([
    { code: 2, stderr: expect.stringContaining('cannot unpack cut.br as Brotli') },
    { code: 2, stderr: expect.stringContaining('cannot read lost.gz') },
    { code: 2, stderr: expect.stringMatching(/^error: notes\.txt: .*archive/) },
  ]);
  const { code, stdout } = await verbalab('archive import many.br other.gz');
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(new RegExp(`${many.id}.*4 succeeded.*${other.id}`, 's')),
  ]);
});

describe('exit codes', () => {
  // Written once, since the commands that read them run at the same time.
  beforeAll(() => {
    write('bad.yaml', 'base: {model: copy, dataset: sample, epoch: 1}');
    write('three.txt', 'a\nb\nc\n');
  });

  it('are 1 for a failed sweep, whose cause is printed and logged', async () => {
    write('diverges.json', JSON.stringify(copySweep({ seed: 13 }, { epochs: 1 })));
    const { code, stderr } = await verbalab('run diverges.json');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/error: 1 experiment failed: .*step 1/)]);
    expect((await verbalab(/verbalab (logs \w+)/.exec(stderr)![1]!)).stdout).toContain('step 1');
  });

  it('are 1 for a sweep that is cancelled while it is watched', async () => {
    const { id } = await site.client.submitSweep(copySweep({ seed: 14 }, { epochs: 1 }));
    const watching = start(`watch ${id}`);
    await watching.says(/sweep: 1/);
    expect((await json(`cancel ${id}`)).status).toBe('cancelled');
    expect((await watching.ended).code).toBe(1);
  });

  it.concurrent.each([
    ['run none.yaml', 'there is no such file'],
    ['run bad.yaml', 'did you mean "epochs"'],
    ['run sweep.json --priority 101', 'a whole number from -100 to 100'],
    ['run sweep.json --priority high', 'a whole number from -100 to 100'],
    ['run sweep.json --slots 0', 'from 1 to 64'],
    ['run sweep.json --slots 2', "a server's workers have their own"],
    ['show sw_none', 'there is no sweep'],
    ['lsit', 'Did you mean list'],
    ['score bad.yaml three.txt', 'has 1 line, but three.txt has 3'],
  ])('are 2 for: %s', async (line, cause) => {
    expect(await verbalab(line)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
  });

  it('are 3 for a server that is not there', async () => {
    const { code, stderr } = await verbalab(`list --server 127.0.0.1:${await freePort()}`);
    expect([code, stderr]).toEqual([3, expect.stringContaining('cannot reach')]);
  });
});

it('up serves with the tokens that token makes, and stops on SIGTERM', async () => {
  const up = start('up --port 0 --workers 0 --require-tokens');
  try {
    const [[url], { secret }] = await Promise.all([
      up.says(/http:\S+:\d+(?= )/),
      json('token create reader --role read'),
    ]);
    const [refused, listed] = await Promise.all([
      verbalab(`list --server ${url}`),
      json(`list --server ${url}`, { VERBALAB_TOKEN: secret }),
    ]);
    expect([refused.code, listed.at(-1).id]).toEqual([2, sweep.id]);
  } finally {
    up.signal('SIGTERM');
  }
  expect((await up.ended).code).toBe(0);
});

it('the demo says how to point at a folder where the hub is out of reach', async () => {
  const { code, stderr } = await verbalab('demo', {
    HF_HUB_OFFLINE: '1',
    HF_HUB_CACHE: join(site.lab.home, 'hub'),
  });
  expect([code, stderr]).toEqual([3, expect.stringContaining('npm run demo -- --model FOLDER')]);
});

it('the demo falls back to the sample set where VQuAnDa is out of reach', async () => {
  const proxy = createServer().on('connect', (_request, socket) =>
    socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'),
  );
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const offline = {
    HTTPS_PROXY: address,
    https_proxy: address,
    NO_PROXY: '',
    no_proxy: '',
    VERBALAB_DATA_MIRROR: '',
  };
  const { code, stdout, stderr } = await verbalab('demo --model copy', {
    ...offline,
    VERBALAB_CACHE: join(site.lab.home, 'cache'),
  });
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/^VQuAnDa cannot be fetched, so the demo uses "sample".*\nSubmitted/),
  ]);
  expect(stdout).toContain('"sample" is a small model-written set');
});

it('text from users cannot steer the terminal', () => {
  expect(printable('a\u001b[2J\rb\n\u009b')).toBe('a\ufffd[2J\ufffdb\n\ufffd');
});

it('the package exports the client and the metrics', async () => {
  const { default: manifest } = await import('../../package.json');
  for (const [entry, name] of [
    ['./client', 'Client'],
    ['./metrics', 'score'],
  ] as const) {
    expect(existsSync(packagePath(manifest.exports[entry].types))).toBe(true);
    expect(await import(packagePath(manifest.exports[entry].default))).toHaveProperty(name);
  }
});
