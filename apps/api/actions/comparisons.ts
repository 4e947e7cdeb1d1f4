import type { AddedRow } from '../../../lib/metrics/added.ts';
import { memo } from '../../../lib/platform/memo.ts';
import { pause } from '../../../lib/platform/timing.ts';
import type { Compare, ComparisonRequest, Tests } from '../../../lib/reports/types.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { findAddedRows } from '../../../lib/store/queries/added-rows.ts';
import {
  findComparisons,
  loadComparedPredictions,
  loadPredictionFlags,
  saveComparison,
} from '../../../lib/store/queries/reports.ts';
import type { Context } from '../http/route.ts';
import { offload } from '../threads/offload.ts';

/** A table waits this long for its tests, unless it lacks so many that waiting is hopeless. */
const PATIENCE_MS = 15_000;
const MOST_AWAITED = 50;
/** The rest are asked for again by the next request for their table. */
const MOST_QUEUED = 5000;

type Outcome = Tests | null;

async function compute(store: Store, request: ComparisonRequest): Promise<Outcome> {
  // It may have been stored since the table that asks for it looked.
  const stored = await findComparisons(store, [request.key]);
  if (stored.has(request.key)) return stored.get(request.key)!;
  const predictions: Record<string, string> = {};
  const addedRows: Record<string, AddedRow[]> = {};
  const load = request.added ? loadPredictionFlags : loadComparedPredictions;
  for (const { evaluationKey, digest } of [...request.baseline, ...request.system]) {
    predictions[evaluationKey] ??= await load(store, evaluationKey);
    if (!digest) continue;
    const rows = await findAddedRows(store, evaluationKey, digest);
    // The score was replaced meanwhile, and may be put back.
    if (!rows) return null;
    addedRows[digest] = rows;
  }
  // The sweep was deleted meanwhile, and an outcome must hold for whoever runs these cells again.
  if (Object.values(predictions).includes('[]')) return null;
  const outcome = await offload('comparison', [request, predictions, addedRows]);
  await saveComparison(store, request.key, outcome);
  return outcome;
}

/** Both lanes may come to the same test at the same time. */
const underWay = memo<Outcome>(10, () => 1);

/** Runs significance tests one at a time, each once. */
class Lane {
  readonly #queued = new Map<string, Promise<Outcome>>();
  #last: Promise<unknown> = Promise.resolve();

  get full(): boolean {
    return this.#queued.size >= MOST_QUEUED;
  }

  add({ store, log, closing }: Context, request: ComparisonRequest): Promise<Outcome> {
    let outcome = this.#queued.get(request.key);
    if (!outcome) {
      outcome = this.#last
        .then(() => (closing.aborted ? null : underWay([request.key], () => compute(store, request))))
        .finally(() => this.#queued.delete(request.key));
      this.#queued.set(request.key, outcome);
      this.#last = outcome.catch((error: unknown) => log.warn({ err: error }, 'a significance test failed'));
    }
    return outcome;
  }
}

// Two lanes, so that the tests of a huge sweep do not hold up those of a small one.
const [awaited, background] = [new Lane(), new Lane()];

export function storedComparisons(context: Context): Compare {
  return async (requests) => {
    const known = await findComparisons(
      context.store,
      requests.map(({ key }) => key),
    );
    const missing = requests.filter(({ key }) => !known.has(key));
    if (missing.length > MOST_AWAITED) {
      for (const request of missing) if (!background.full) void background.add(context, request);
    } else if (missing.length > 0) {
      const timer = new AbortController();
      const all = missing.map(async (request) => known.set(request.key, await awaited.add(context, request)));
      await Promise.race([Promise.all(all), pause(PATIENCE_MS, timer.signal)]).finally(() => timer.abort());
    }
    return requests.map(({ key }) => (known.has(key) ? known.get(key)! : 'pending'));
  };
}
