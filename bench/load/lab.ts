import type { Client } from '../../lib/client/index.ts';
import { METRIC_NAMES } from '../../lib/metrics/scores.ts';
import { pause } from '../../lib/platform/timing.ts';
import { anyOf, CLIENTS, fetchWhole, hammer, milliseconds, report, SECONDS, TARGET } from './measure.ts';
import { gridSweep, RATES, WEEKS } from './seed.ts';

const FILTERS = [
  '',
  'model=copy',
  'masking=none&trainFraction=1',
  'status=succeeded&seed=1',
  ...Array.from({ length: WEEKS }, (_, week) => `tag=week+${week}`),
];
const SORTS = ['submitted', ...METRIC_NAMES];

/** One system, two, and ten. */
const BOARDS = [
  '',
  'rows=masking',
  'rows=masking,trainFraction',
  'rows=masking&metric=ter',
  'rows=masking&tag=week+1',
];

const CHANGE_EVERY_MS = 1000;

/** As in a lab at work, where what was kept for one request is out of date a moment later. */
async function whileResultsChange(client: Client, measure: () => Promise<number[]>): Promise<number[]> {
  const { id } = await client.submitSweep(gridSweep('part', [RATES[0]!], 2));
  let measuring = true;
  const times = measure().finally(() => (measuring = false));
  for (let cancels = true; measuring; cancels = !cancels) {
    await Promise.all([cancels ? client.cancelSweep(id) : client.retrySweep(id), pause(CHANGE_EVERY_MS)]);
  }
  await client.deleteSweep(id);
  return times;
}

export async function timeLab(client: Client): Promise<void> {
  const pageOf = (route: string) => (): string =>
    `${client.url}/v1/${route}&sort=${anyOf(SORTS)}&${anyOf(FILTERS)}`;
  const boardUrl = (options: string): string => `${client.url}/v1/leaderboard?dataset=load&${options}`;
  const rows = pageOf('results?limit=100');
  report('one client: the first page of results after a start', [
    await milliseconds(() => fetchWhole(rows())),
  ]);
  const first: number[] = [];
  for (const options of BOARDS) first.push(await milliseconds(() => fetchWhole(boardUrl(options))));
  report('one client: the first request for a leaderboard, which runs its significance tests', first);
  while ((await client.getLeaderboard({ dataset: 'load', rows: 'masking,trainFraction' })).pendingTests > 0)
    await pause(500);

  for (const [what, nextUrl] of [
    ['pages of 100 flat results of 200 sweeps, filtered and sorted', rows],
    ['pages of 100 whole experiments of 200 sweeps', pageOf('experiments?limit=100')],
    ['leaderboards of up to 10,000 results', () => boardUrl(anyOf(BOARDS))],
  ] as const) {
    const measure = (): Promise<number[]> => hammer(CLIENTS, SECONDS, nextUrl);
    report(what, await measure(), TARGET);
    report('the same, while results change every second', await whileResultsChange(client, measure));
  }
  report('one client: all 10,000 results as CSV', [
    await milliseconds(() => fetchWhole(`${client.url}/v1/results?format=csv`)),
  ]);
}
