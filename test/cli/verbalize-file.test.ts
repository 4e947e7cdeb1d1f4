import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import express from 'express';
import { beforeAll, expect, it } from 'vitest';
import { readQuestions } from '../../lib/datasets/readers/questions.ts';
import { copySweep, openSite } from '../api/server.ts';
import { until } from '../support/until.ts';
import { startCommand } from './command.ts';

const folder = mkdtempSync(join(tmpdir(), 'verbalab-'));
const read = (name: string) => readFileSync(join(folder, name), 'utf8');

let id: string;
let url: string;
/** What becomes of the next requests on their way to the real API. */
let faults: (number | 'pass' | 'hang')[] = [];
let asked: string[] = [];

const start = (...args: string[]) =>
  startCommand(['verbalize', id, ...args], { VERBALAB_SERVER: url }, folder);

beforeAll(async () => {
  const site = await openSite();
  await site.lab.startWorker();
  id = (await site.run(copySweep({}, { testLimit: 1 }))).experiments[0]!.id;
  const relay = express()
    .get(
      '/v1/experiments/:id',
      async (_, response) => void response.json(await site.client.getExperiment(id)),
    )
    .post('/v1/experiments/:id/verbalize', express.json(), async ({ body }, response) => {
      const fault = faults.shift();
      if (fault === 'hang') return;
      if (typeof fault === 'number') return void response.sendStatus(fault);
      asked.push(...body.inputs.map(({ answer }: any) => answer));
      const { outputs } = await site.client.verbalize(id, body);
      // The copy baseline is never cut short or damaged.
      const marks: any = { cut: { stopReason: 'length' }, lost: { damaged: true } };
      response.json({
        outputs: outputs.map((output, at) => ({ ...output, ...marks[body.inputs[at].answer] })),
      });
    })
    .listen(0, '127.0.0.1');
  await once(relay, 'listening');
  url = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
  return async () => {
    relay.close().closeAllConnections();
    await site.close();
    rmSync(folder, { recursive: true });
  };
});

it('reads questions with or without sentences, and keeps a row that lacks a part', () => {
  const rows = (text: string, options = {}) => readQuestions(Buffer.from(text), options).rows;
  const expected = [{ question: 'Who?', answer: 'Ann, Bo' }];
  expect(rows('My quiz\n\nQuestion;Answer\nWho?;Ann, Bo\n;\n')).toEqual(expected);
  expect(rows('{"question": "Who?", "answer": ["Ann", "Bo"]}')).toEqual(expected);
  expect(rows('[{"question": "Who?", "verbalized_answer": "It is [Ann, Bo]."}]')).toEqual(expected);
  expect(rows('Who?\tAnn, Bo\n', { columns: 'question:1,answer:2' })).toEqual(expected);
  expect(rows('question,answer\nWho?,\n,Bo\nWhy?,0')).toEqual([
    { question: 'Who?', answer: '' },
    { question: '', answer: 'Bo' },
    { question: 'Why?', answer: '0' },
  ]);
  expect(() => rows('question,id\nWho?,1')).toThrow('there is no "answer" column');
  expect(() => rows('question,answer\nWho?,')).toThrow('no row has both');
});

it('writes one marked row for each row, as text', async () => {
  const lines = ['Prompt;Fact', '"=1+1\nor?";é', 'Who?;', `${'x'.repeat(2001)};a`, 'A?;cut', 'B?;lost'];
  writeFileSync(join(folder, 'odd.csv'), lines.join('\n'), 'latin1');
  const flags = ['--column', 'question=Prompt', '--column', 'answer=Fact', '--encoding', 'windows-1252'];
  const [csv, json] = await Promise.all([
    start('--file', 'odd.csv', ...flags).ended,
    start('--file', 'odd.csv', ...flags, '--json').ended,
  ]);
  expect(parse(csv.stdout, { columns: true })).toMatchObject([
    { row: '1', question: "'=1+1 or?", text: expect.stringMatching(/^'=1\+1.*é/), damaged: 'false' },
    { row: '2', text: '', skipped: 'no answer' },
    { row: '3', text: '', skipped: 'the question has more than 2000 characters' },
    { row: '4', stopReason: 'length', skipped: '' },
    { row: '5', stopReason: 'end', damaged: 'true' },
  ]);
  expect(csv.stderr).toMatch(/\(2\) skipped: no answer.*\(4\) cut short.*\(5\) damaged.*Wrote 5 rows/s);
  expect(JSON.parse(json.stdout.split('\n')[0]!)).toMatchObject({ question: '=1+1\nor?', skipped: null });
});

it('goes on after Ctrl-C and after failed requests, and asks for no row twice', async () => {
  const answers = Array.from({ length: 300 }, (_, row) => `a${row}`);
  writeFileSync(join(folder, 'many.csv'), `question,answer\n${answers.map((it) => `Who?,${it}\n`).join('')}`);
  const args = ['--file', 'many.csv', '--output', 'out.csv'];
  const outputs = () => readdirSync(folder).filter((name) => name.startsWith('out.csv'));
  [faults, asked] = [['pass', 'hang'], []];
  const first = start(...args);
  await until('the second request', () => faults.length === 0);
  first.ctrlC();
  expect(await first.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('after 16 of 300') });
  expect(outputs()).toEqual([expect.stringMatching(/\.partial$/)]);
  appendFileSync(join(folder, outputs()[0]!), '17,Who?,a1');

  faults = [503, 'pass', 500];
  expect(await start(...args).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/trying again.*stopped after 24 of 300 rows/s),
  });
  expect((await start(...args).ended).code).toBe(0);
  expect(outputs()).toEqual(['out.csv']);
  expect(asked).toEqual(answers);
  expect(parse(read('out.csv'), { columns: true })).toMatchObject(
    answers.map((answer, at) => ({ row: String(at + 1), answer, text: expect.stringContaining(answer) })),
  );
});

it('refuses to write over a file, and half a command', async () => {
  writeFileSync(join(folder, 'own.csv'), 'question,answer\nWho?,Ann');
  const ends = await Promise.all([
    start('--file', 'own.csv', '--output', 'own.csv').ended,
    start('Who?').ended,
  ]);
  expect(ends).toMatchObject([
    { code: 2, stderr: expect.stringContaining('own.csv exists') },
    { code: 2, stderr: expect.stringContaining('a question and its answer, or --file') },
  ]);
  expect(read('own.csv')).toContain('Who?,Ann');
});
