import type { SweepEvent } from '../../domain/progress.ts';
import { isUnfinished } from '../../domain/status.ts';
import { pause } from '../../platform/timing.ts';
import { isDatabaseUnavailable } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { fromJson } from '../database/text.ts';
import { databaseTime, progressAsOf } from './progress.ts';

export type StoredEvent = SweepEvent & { id: bigint };

const PAGE = 1000;
const POLL_MILLISECONDS = 200;

interface Place {
  sweepId: string;
  afterId: bigint;
}

interface Page {
  events: StoredEvent[];
  live: boolean;
}

const NOTHING_YET: Page = { events: [], live: true };

function unlessUnavailable<Value>(reading: Promise<Value>, meanwhile: Value): Promise<Value> {
  return reading.catch((error: unknown) => {
    if (isDatabaseUnavailable(error)) return meanwhile;
    throw error;
  });
}

async function readPage({ db }: Store, { sweepId, afterId }: Place): Promise<Page> {
  // The status is read first: a sweep that was finished by then has all its events in place.
  const sweep = await db.sweep.findUnique({ where: { id: sweepId }, select: { status: true } });
  const events = await db.event.findMany({
    where: { sweepId, id: { gt: afterId } },
    select: { id: true, type: true, data: true },
    orderBy: { id: 'asc' },
    take: PAGE,
  });
  return { events: events as unknown as StoredEvent[], live: isUnfinished(sweep?.status) };
}

/** A page from the past may hold the last word of a run that has stood still since. */
async function readPastPage(store: Store, place: Place): Promise<Page> {
  const page = await readPage(store, place);
  const reports = page.events.filter((event) => event.type === 'progress');
  if (!page.live || reports.length === 0) return page;
  const now = await databaseTime(store);
  const attempts = await store.db.attempt.findMany({
    where: { id: { in: reports.map(({ data }) => data.attemptId) }, status: 'running' },
    select: { id: true, progress: true },
  });
  for (const { id, progress } of attempts) {
    const stalledSeconds = progressAsOf(fromJson(progress), now)?.stalledSeconds;
    const { data } = reports.find((report) => report.data.attemptId === id)!;
    if (stalledSeconds !== undefined) Object.assign(data, { secondsLeft: undefined, stalledSeconds });
  }
  return page;
}

/** Those that an event follows, or whose sweep has ended or is gone. */
async function placesWithNews({ db }: Store, places: Place[]): Promise<Place[]> {
  // Ordered by both columns, the lookup can only use their index, whatever the planner's statistics say.
  const rows = await db.$queryRaw<{ index: number }[]>`
    SELECT number::int - 1 AS index
    FROM unnest(${places.map(({ sweepId }) => sweepId)}::text[], ${places.map(({ afterId }) => afterId)}::bigint[])
      WITH ORDINALITY AS p(sweep_id, after_id, number)
    WHERE NOT coalesce((SELECT status IN ('queued', 'running') FROM sweeps WHERE id = p.sweep_id), false)
      OR p.sweep_id = (
        SELECT sweep_id FROM events WHERE (sweep_id, id) > (p.sweep_id, p.after_id) ORDER BY sweep_id, id LIMIT 1)`;
  return rows.map(({ index }) => places[index]!);
}

const keyOf = ({ sweepId, afterId }: Place): string => `${afterId} ${sweepId}`;

/**
 * Asks once a round for all the streams that wait, and reads a page once for all that wait at the same place. A
 * stream whose reader is slow does not wait here, so it holds up no other, and nothing piles up for it.
 */
class SharedPoll {
  readonly #waiting = new Map<(page: Page | Promise<Page>) => void, Place>();
  #polling = false;

  constructor(private readonly store: Store) {}

  nextPage(place: Place, signal: AbortSignal): Promise<Page> {
    return new Promise((resolve) => {
      const leave = (): void => give(NOTHING_YET);
      const give = (page: Page | Promise<Page>): void => {
        this.#waiting.delete(give);
        signal.removeEventListener('abort', leave);
        resolve(page);
      };
      this.#waiting.set(give, place);
      signal.addEventListener('abort', leave);
      if (!this.#polling) void this.#poll();
    });
  }

  async #poll(): Promise<void> {
    this.#polling = true;
    for (;;) {
      await pause(POLL_MILLISECONDS);
      if (this.#waiting.size === 0) break;
      await this.#round().catch((error: Error) => {
        for (const give of this.#waiting.keys()) give(Promise.reject(error));
      });
    }
    this.#polling = false;
  }

  async #round(): Promise<void> {
    const places = new Map([...this.#waiting.values()].map((place) => [keyOf(place), place]));
    const news = await unlessUnavailable(placesWithNews(this.store, [...places.values()]), []);
    const pages = new Map<string, Promise<Page> | null>(news.map((place) => [keyOf(place), null]));
    for (const [give, place] of this.#waiting) {
      const key = keyOf(place);
      if (!pages.has(key)) continue;
      pages.set(key, pages.get(key) ?? readPage(this.store, place));
      give(pages.get(key)!);
    }
  }
}

const polls = new WeakMap<Store, SharedPoll>();

/** Holds no connection while it waits, and outlasts a database restart. Ends once the sweep has. */
export async function* followEvents(
  store: Store,
  sweepId: string,
  afterId: bigint,
  signal: AbortSignal,
): AsyncGenerator<StoredEvent> {
  if (!polls.has(store)) polls.set(store, new SharedPoll(store));
  let place: Place = { sweepId, afterId };
  let behind = true;
  while (!signal.aborted) {
    const reading: Promise<Page> = behind
      ? readPastPage(store, place)
      : polls.get(store)!.nextPage(place, signal);
    const { events, live } = await unlessUnavailable(reading, NOTHING_YET);
    yield* events;
    place = { sweepId, afterId: events.at(-1)?.id ?? place.afterId };
    behind = events.length === PAGE;
    if (!live && !behind) return;
  }
}
