import type { Failure } from '../../domain/failure.ts';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import { InvalidInputError, UnavailableError } from '../../platform/errors.ts';
import { pause } from '../../platform/timing.ts';
import type { Sentence, VerbalizeOrder } from '../../protocol/models.ts';
import { NO_WEIGHTS } from '../artifacts/weights.ts';
import { NotFoundError } from '../database/errors.ts';
import { newId } from '../database/ids.ts';
import type { Store } from '../database/store.ts';
import { fromJson, jsonValue } from '../database/text.ts';

export const VERBALIZE_SECONDS = 120;
const POLL_MILLISECONDS = 20;

async function checkAnswerable({ db }: Store, trainingKey: string): Promise<void> {
  const [found] = await db.$queryRaw<{ engineVersion: number; hasWorker: boolean }[]>`
    SELECT t.engine_version AS "engineVersion",
      EXISTS (SELECT FROM workers WHERE alive_until > now() AND engine_version = t.engine_version) AS "hasWorker"
    FROM trainings t
    WHERE key = ${trainingKey}
      AND EXISTS (SELECT FROM artifacts WHERE training_key = t.key AND kind = 'weights' AND state = 'stored')`;
  if (!found) throw new NotFoundError(NO_WEIGHTS);
  if (found.hasWorker) return;
  const which = found.engineVersion === ENGINE_VERSION ? '' : ` of engine version ${found.engineVersion}`;
  throw new UnavailableError(`no worker${which} is running to answer; start one with \`verbalab worker\``);
}

/** Has a worker write one sentence for each input, with a training's stored weights. */
export async function verbalize(
  store: Store,
  trainingKey: string,
  request: VerbalizeOrder,
  signal?: AbortSignal,
): Promise<Sentence[]> {
  await checkAnswerable(store, trainingKey);
  const where = { id: newId('vb') };
  const deadline = performance.now() + VERBALIZE_SECONDS * 1000;
  await store.db.verbalization.createMany({ data: { ...where, trainingKey, request: jsonValue(request) } });
  try {
    while (performance.now() < deadline && !signal?.aborted) {
      await pause(POLL_MILLISECONDS, signal);
      const row = await store.db.verbalization.findUnique({ where, select: { outputs: true, error: true } });
      if (!row) throw new NotFoundError(NO_WEIGHTS);
      if (row.outputs) return fromJson<Sentence[]>(row.outputs);
      if (!row.error) continue;
      const { kind, message } = fromJson<Failure>(row.error);
      throw kind === 'invalid' ? new InvalidInputError(message) : new UnavailableError(message);
    }
    throw new UnavailableError(
      signal?.aborted ? 'the request was withdrawn' : `no worker answered in ${VERBALIZE_SECONDS} s`,
    );
  } finally {
    // Upkeep removes a row that stays behind.
    await store.db.verbalization.deleteMany({ where }).catch(() => undefined);
  }
}
