import { allItems, type Client } from '../../lib/client/index.ts';
import { pause } from '../../lib/platform/timing.ts';
import { anyOf, CLIENTS, fetchWhole, hammer, milliseconds, report, SECONDS, TARGET } from './measure.ts';
import { gridSweep, RATES } from './seed.ts';

const TABLES = ['masking', 'fractions', 'systems'];
const PAGES = [
  '',
  'sort=best',
  'sort=worst',
  'search=capital',
  'search=nowhere',
  'statesAnswer=false',
  'stopReason=length',
];

export async function timePredictionPages(
  client: Client,
  storedId: string,
  longRuns: string[],
): Promise<void> {
  const shortRuns = (await allItems((page) => client.listExperiments(storedId, page))).map(({ id }) => id);
  for (const [what, ids] of [
    ['10,000 runs of 500', shortRuns],
    ['runs of 21,000', longRuns],
  ] as const) {
    const nextUrl = (): string => `${client.url}/v1/experiments/${anyOf(ids)}/predictions?${anyOf(PAGES)}`;
    report(
      `prediction pages, sorted, searched or filtered, of ${what}`,
      await hammer(CLIENTS, SECONDS, nextUrl),
      TARGET,
    );
  }
}

export async function timeTables(client: Client, storedId: string): Promise<void> {
  const sweeps: string[] = [];
  for (const rate of RATES.slice(0, 10))
    sweeps.push((await client.submitSweep(gridSweep('part', [rate]))).id);
  const urlOf = (id: string, name: string): string => `${client.url}/v1/sweeps/${id}/tables/${name}`;
  const nextUrl = (): string =>
    `${urlOf(anyOf(sweeps), anyOf(TABLES))}?format=${anyOf(['json', 'md', 'csv', 'tex'])}`;

  const first: number[] = [];
  for (const id of sweeps) {
    for (const name of TABLES) first.push(await milliseconds(() => fetchWhole(urlOf(id, name))));
  }
  report('one client: the first request for a table, which runs its significance tests', first);
  report('tables of ten 50-cell sweeps', await hammer(CLIENTS, SECONDS, nextUrl), TARGET);
  // Spaces round a metric change nothing, but make a request that the server has not seen.
  let spaces = 0;
  const unseenUrl = (): string => `${nextUrl()}&metric=${'+'.repeat(spaces++ % 500)}bleu`;
  report('the same, each built anew', await hammer(CLIENTS, SECONDS, unseenUrl), TARGET);

  const large = `${urlOf(storedId, 'custom')}?rows=learningRate&columns=trainFraction,masking`;
  report('one client: the first table of all 10,000 cells', [await milliseconds(() => fetchWhole(large))]);
  report('that table again', await hammer(CLIENTS, SECONDS, () => large), TARGET);
}

export async function timeDuringScoring(client: Client): Promise<void> {
  const example = {
    hypothesis: 'the capital city of ghana is called accra by all',
    references: ['accra is the capital of ghana'],
  };
  let scoring = true;
  const scored = client
    .score({ metric: 'ter', examples: Array.from({ length: 100_000 }, () => example) })
    .finally(() => (scoring = false));
  const times: number[] = [];
  while (scoring) {
    times.push(await milliseconds(() => fetchWhole(`${client.url}/healthz`)));
    await pause(10);
  }
  await scored;
  report('one client: /healthz while 100,000 sentences are scored', times);
}
