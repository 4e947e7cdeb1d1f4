import { afterAll, beforeAll, expect, it } from 'vitest';
import { copySweep, openSite, type Site } from '../api/server.ts';
import { startCommand } from './command.ts';

let site: Site;
let first: Awaited<ReturnType<Site['run']>>;

const verbalab = (line: string) => startCommand(line.split(' '), { VERBALAB_SERVER: site.url }).ended;
const all = (...lines: string[]) => Promise.all(lines.map(verbalab));
const asPrinted = (csv: string) => csv.replaceAll('\r\n', '\n');

beforeAll(async () => {
  site = await openSite();
  const { items: rows } = await site.client.listRows('sample', 'test');
  await site.client.uploadPredictions(
    'terse',
    'sample',
    rows.map(({ answer }) => `It is ${answer}.`).join('\n'),
  );
  const wordy = rows.map(({ question, answer }) => `${question} Well, ${answer}.`);
  await site.client.uploadPredictions('wordy', 'sample', wordy.join('\n'));
  first = await site.run({ name: 'first', tags: ['paper'], ...copySweep({}, { model: 'uploaded:terse' }) });
  const grid = { model: ['uploaded:terse', 'uploaded:wordy'], testLimit: [null, 10] };
  await site.run({ name: 'systems', ...copySweep(grid) });
});
afterAll(() => site.close());

it('results finds, sorts and writes the results of all sweeps', async () => {
  const [text, csv, json, none] = await all(
    'results --testLimit null --sort bleu --reverse --limit 1',
    'results --test-limit 10 --model uploaded:terse --model uploaded:wordy --format csv',
    'results --tag paper --json',
    'results --model terse',
  );
  const { id, scores } = first.experiments[0]!;
  expect(text!.stdout.split('\n').slice(1)).toEqual([
    expect.stringMatching(
      `^${id} +uploaded:terse sample .* ${scores!.bleu.score.toFixed(2)} .* first, systems$`,
    ),
    '',
  ]);
  expect(text!.stderr).toBe('The first 1 of 2 results\n');
  expect(csv!.stdout).toBe(asPrinted(await site.client.listResultsAs('csv', { testLimit: 10 })));
  expect(JSON.parse(json!.stdout)).toMatchObject([{ id, bleu: scores!.bleu.score }]);
  expect(none).toEqual({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('uploaded:terse, uploaded:wordy'),
  });
});

it('table takes a sweep, a filter or both', async () => {
  const [across, narrowed, named, forced, both] = await all(
    'table custom --testLimit 10 --format csv',
    'table systems custom --model uploaded:wordy --format md',
    'table systems --json',
    'table systems --all --json',
    'table first custom --sweep systems',
  );
  expect(across!.stdout).toBe(
    asPrinted(await site.client.getResultTableAs('custom', 'csv', { testLimit: 10 })),
  );
  expect(narrowed!.stdout).toBe(
    await site.client.getResultTableAs('custom', 'md', { model: 'uploaded:wordy' }),
  );
  // A sweep that has a table's name is still found by it.
  expect(JSON.parse(named!.stdout).map(({ name }) => name)).toEqual(['masking', 'systems']);
  expect(named!.stderr).toContain('add --all');
  expect(JSON.parse(forced!.stdout).name).toBe('systems');
  expect([both!.code, both!.stderr]).toEqual([2, 'error: --sweep cannot go with the sweep first\n']);
});

it('leaderboard ranks the systems on a test set', async () => {
  const [board, misspelt] = await all(
    'leaderboard sample --metric chrf --testLimit null',
    'leaderboard sampel',
  );
  expect(board!.stdout).toMatch(
    /chrF\+\+.*\nuploaded:wordy +measured +1 +a .*\nuploaded:terse +measured +2 +b /s,
  );
  expect(board!.stdout).not.toContain('first 10 rows');
  expect([misspelt!.code, misspelt!.stderr]).toEqual([2, expect.stringContaining('did you mean "sample"?')]);
});
