import type { Progress } from '../../domain/progress.ts';
import type { Store } from '../database/store.ts';

/** As `recordReport` leaves it with an attempt. A worker of release 0.1.0 adds neither field. */
export interface StoredProgress extends Progress {
  /** When it last got further, in milliseconds by the database's clock. */
  movedAt?: number;
  /** How long the work in hand may take before the run counts as standing still. */
  quietSeconds?: number;
}

/** In milliseconds. Workers write their times by this clock, which need not be ours. */
export async function databaseTime({ db }: Store): Promise<number> {
  const [clock] = await db.$queryRaw<{ ms: number }[]>`SELECT extract(epoch FROM now())::float8 * 1000 AS ms`;
  return clock!.ms;
}

/** Judged as it is read, since a worker that has died cannot say so. `now` is a `databaseTime`. */
export function progressAsOf(stored: StoredProgress | null, now: number): Progress | null {
  if (!stored) return null;
  const { movedAt = now, quietSeconds = Infinity, ...progress } = stored;
  const seconds = (now - movedAt) / 1000;
  if (seconds <= quietSeconds) return progress;
  const { secondsLeft: _outdated, ...reached } = progress;
  return { ...reached, stalledSeconds: Math.round(seconds) };
}
