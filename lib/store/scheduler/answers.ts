import type { Answer } from '../../domain/endpoint.ts';
import type { Store } from '../database/store.ts';
import { fromJson, jsonValue } from '../database/text.ts';
import { asAttempt } from './current.ts';
import { restoreTries } from './end.ts';

export async function findAnswers({ db }: Store, trainingKey: string, requests: string[]): Promise<Answer[]> {
  const rows = await db.answer.findMany({ where: { trainingKey, request: { in: requests } } });
  return rows.map(({ answer }) => fromJson<Answer>(answer));
}

/** An answer is to its job what a checkpoint is to a training: the job has got further. */
export function storeAnswer(store: Store, attemptId: string, answer: Answer): Promise<void> {
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    const data = { trainingKey, request: answer.request, answer: jsonValue(answer) };
    await tx.answer.createMany({ data, skipDuplicates: true });
    await restoreTries(tx, trainingKey);
  });
}
