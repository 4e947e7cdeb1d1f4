import { LRUCache } from 'lru-cache';

/**
 * Keeps the latest results of slow work, each for as many milliseconds as `lifeOf` says, or for good. Callers who ask
 * at the same time share one run, and a failure is not kept. A key must name everything that the result depends on.
 */
export function memo<Value>(
  max: number,
  lifeOf?: (value: Value) => number | undefined,
): (key: unknown[], compute: () => Promise<Value>) => Promise<Value> {
  const cache = new LRUCache<string, { value: Value }, () => Promise<Value>>({
    max,
    // A run that is pushed out before it ends still answers its callers.
    ignoreFetchAbort: true,
    async fetchMethod(_key, _stale, { context: compute, options }) {
      const value = await compute();
      options.ttl = lifeOf?.(value);
      return { value };
    },
  });
  return async (key, compute) => (await cache.forceFetch(JSON.stringify(key), { context: compute })).value;
}

/**
 * For a question that must be answered as of now. Callers who ask while it is under way share the next run, so each
 * gets an answer that was begun after they asked.
 */
export function batched<Value>(): (key: unknown[], ask: () => Promise<Value>) => Promise<Value> {
  const lines = new Map<string, { running: Promise<unknown>; next?: Promise<Value> }>();
  const start = (key: string, ask: () => Promise<Value>): Promise<Value> => {
    const answer = ask();
    const leave = (): boolean => !lines.get(key)!.next && lines.delete(key);
    lines.set(key, { running: answer.then(leave, leave) });
    return answer;
  };
  return (parts, ask) => {
    const key = JSON.stringify(parts);
    const line = lines.get(key);
    return line ? (line.next ??= line.running.then(() => start(key, ask))) : start(key, ask);
  };
}
