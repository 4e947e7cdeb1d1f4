import { seededRandom } from '../../lib/platform/random.ts';

export const CLIENTS = 20;
export const SECONDS = 5;
export const TARGET = 200;

const random = seededRandom('load');
export const anyOf = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)]!;

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;
}

export async function fetchWhole(url: string): Promise<void> {
  const response = await fetch(url);
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
}

/** Each client sends its next request as soon as it has read the last answer. */
export async function hammer(clients: number, seconds: number, nextUrl: () => string): Promise<number[]> {
  const times: number[] = [];
  const end = performance.now() + seconds * 1000;
  const client = async (): Promise<void> => {
    while (performance.now() < end) times.push(await milliseconds(() => fetchWhole(nextUrl())));
  };
  await Promise.all(Array.from({ length: clients }, client));
  return times;
}

/** The target is for the 95th percentile. Missing it sets the exit code. */
export function report(what: string, times: readonly number[], target?: number): void {
  const [median, p95] = [percentile(times, 0.5), percentile(times, 0.95)];
  const missed = target !== undefined && p95 >= target;
  if (missed) process.exitCode = 1;
  const verdict = target === undefined ? '' : `${missed ? 'MISSES' : 'under'} ${target} ms`;
  console.log(`| ${what} | ${times.length} | ${median.toFixed(0)} | ${p95.toFixed(0)} | ${verdict} |`);
}
