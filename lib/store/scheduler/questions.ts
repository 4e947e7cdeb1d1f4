/** The worker's side of `verbalize`. */
import type { Failure } from '../../domain/failure.ts';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import { GROUPS } from '../../domain/settings.ts';
import { type TrainingSettings, settingsOf } from '../../domain/spec.ts';
import type { Sentence, VerbalizeOrder } from '../../protocol/models.ts';
import type { Store } from '../database/store.ts';
import { jsonText } from '../database/text.ts';
import { failureText } from './end.ts';
import { REACHES_MODEL, VERBALIZE_SECONDS } from './verbalize.ts';

/** How long a question is left to a worker that has its model loaded. */
const RESERVED_SECONDS = 5;

export interface Question {
  id: string;
  trainingKey: string;
  request: VerbalizeOrder;
  settings: TrainingSettings;
  modelRevision: string;
}

/** The oldest that no live worker is answering. */
export async function claimQuestion(
  { db }: Store,
  workerId: string,
  loadedKey?: string,
): Promise<Question | undefined> {
  const [open] = await db.$queryRaw<{ id: string; workerId: string | null }[]>`
    SELECT q.id, q.worker_id AS "workerId" FROM verbalizations q JOIN trainings t ON t.key = q.training_key
    WHERE q.outputs IS NULL AND q.error IS NULL AND t.engine_version = ${ENGINE_VERSION}
      AND EXISTS (SELECT FROM workers w WHERE w.id = ${workerId} AND ${REACHES_MODEL})
      AND NOT EXISTS (SELECT FROM workers WHERE id = q.worker_id AND id <> ${workerId} AND alive_until > now())
      AND (q.training_key = ${loadedKey ?? ''} OR q.created_at < now() - make_interval(secs => ${RESERVED_SECONDS})
        OR NOT EXISTS (SELECT FROM workers WHERE loaded_key = q.training_key AND id <> ${workerId} AND alive_until > now()))
    ORDER BY q.created_at LIMIT 1`;
  if (!open) return undefined;
  const [question] = await db.$queryRaw<Question[]>`
    WITH taken AS (
      UPDATE verbalizations SET worker_id = ${workerId}
      WHERE id = ${open.id} AND worker_id IS NOT DISTINCT FROM ${open.workerId}::text
      RETURNING id, training_key, request
    ), noted AS (
      UPDATE workers w SET loaded_key = taken.training_key FROM taken WHERE w.id = ${workerId}
    )
    SELECT taken.id, t.key AS "trainingKey", taken.request, t.settings, t.model_revision AS "modelRevision"
    FROM taken JOIN trainings t ON t.key = taken.training_key`;
  return question && { ...question, settings: settingsOf(question.settings, GROUPS.training) };
}

export async function answerQuestion({ db }: Store, id: string, answer: Sentence[] | Failure): Promise<void> {
  const [outputs, error] = Array.isArray(answer) ? [jsonText(answer), null] : [null, failureText(answer)];
  await db.$executeRaw`UPDATE verbalizations SET outputs = ${outputs}::jsonb, error = ${error}::jsonb WHERE id = ${id}`;
}

export async function noteUnloaded({ db }: Store, workerId: string): Promise<void> {
  await db.worker.updateMany({ where: { id: workerId }, data: { loadedKey: null } });
}

/** Those whose caller died while it waited. */
export async function forgetOldQuestions({ db }: Store): Promise<void> {
  await db.$executeRaw`DELETE FROM verbalizations WHERE created_at < now() - make_interval(secs => ${VERBALIZE_SECONDS * 2})`;
}
