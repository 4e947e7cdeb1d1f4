import { isEndpoint } from '../../domain/endpoint.ts';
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
import { Prisma } from '../generated/client.ts';

export const VERBALIZE_SECONDS = 120;
const POLL_MILLISECONDS = 20;

/** Whether the worker `w` has the endpoint of the training `t`, if that is of one. */
export const REACHES_MODEL = Prisma.sql`(t.settings ->> 'model' NOT LIKE 'endpoint:%' OR w.endpoints @>
  jsonb_build_array(jsonb_build_object('model', t.settings ->> 'model', 'revision', t.model_revision)))`;

async function checkAnswerable({ db }: Store, trainingKey: string): Promise<void> {
  const [found] = await db.$queryRaw<
    { engineVersion: number; model: string; revision: string; hasWorker: boolean }[]
  >`
    SELECT t.engine_version AS "engineVersion", t.settings ->> 'model' AS model, t.model_revision AS revision,
      EXISTS (
        SELECT FROM workers w WHERE alive_until > now() AND engine_version = t.engine_version AND ${REACHES_MODEL}
      ) AS "hasWorker"
    FROM trainings t
    WHERE key = ${trainingKey}
      AND EXISTS (SELECT FROM artifacts WHERE training_key = t.key AND kind = 'weights' AND state = 'stored')`;
  if (!found) throw new NotFoundError(NO_WEIGHTS);
  if (found.hasWorker) return;
  if (isEndpoint(found.model))
    throw new UnavailableError(
      `no running worker has ${found.model} as ${found.revision}, which gave this result`,
    );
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
