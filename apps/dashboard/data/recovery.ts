import type { Query } from '@tanstack/react-query';
import { isTransient } from '../../../lib/client/index.ts';

type AnyQuery = Query<unknown, unknown>;

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 60_000;

const recovering = new WeakSet<AnyQuery>();

const isStuck = (query: AnyQuery): boolean => query.isActive() && isTransient(query.state.error);

/**
 * Asks again once the server answers, for as long as a page shows the query's outage. What still fails then
 * waits for something else, such as a download, and is asked for ever more rarely.
 */
export async function recover(query: AnyQuery, serverAnswers: () => Promise<void>): Promise<void> {
  if (recovering.has(query)) return;
  recovering.add(query);
  for (let pause = FIRST_PAUSE_MS; isStuck(query); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    await serverAnswers();
    if (isStuck(query)) await query.fetch().catch(() => undefined);
    if (isStuck(query)) await new Promise((resolve) => setTimeout(resolve, pause));
  }
  recovering.delete(query);
}
