import type { PlannedEvaluation, PlannedTraining } from '../../domain/plan.ts';
import type { Transaction } from '../database/store.ts';
import { jsonText } from '../database/text.ts';

// One statement over JSON is ten times as fast as `createMany`, and has no limit on bound parameters.

export type TrainingRow = Omit<PlannedTraining, 'parameters' | 'settings'> & {
  settings: object;
  memoryBytes: number;
};

/** Keys that exist are left as they are, but for a lineage that they lack. */
export async function insertTrainings(tx: Transaction, rows: readonly TrainingRow[]): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO trainings (key, settings, data, model_revision, engine_version, memory_bytes, lineage)
    SELECT * FROM jsonb_to_recordset(${jsonText(rows)}::jsonb)
      AS r(key text, settings jsonb, data jsonb, "modelRevision" text, "engineVersion" int, "memoryBytes" float8,
        lineage text)
    ON CONFLICT (key) DO UPDATE SET lineage = excluded.lineage
    WHERE trainings.lineage IS NULL AND excluded.lineage IS NOT NULL`;
}

export type EvaluationRow = Omit<PlannedEvaluation, 'settings'> & { settings: object; trainingKey: string };

/** Keys that exist are left as they are. */
export async function insertEvaluations(
  tx: Transaction,
  rows: readonly EvaluationRow[],
  status: 'queued' | 'cancelled',
): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO evaluations (key, training_key, settings, data, validation_data, status)
    SELECT r.*, ${status}::status FROM jsonb_to_recordset(${jsonText(rows)}::jsonb)
      AS r(key text, "trainingKey" text, settings jsonb, data jsonb, "validationData" jsonb)
    ON CONFLICT (key) DO NOTHING`;
}

export interface ExperimentRow {
  id: string;
  position: number;
  spec: object;
  evaluationKey: string;
}

/** Each starts with its evaluation's status. */
export async function insertExperiments(
  tx: Transaction,
  sweepId: string,
  rows: readonly ExperimentRow[],
): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO experiments (id, sweep_id, position, spec, evaluation_id, status)
    SELECT r.id, ${sweepId}, r.position, r.spec, v.id, v.status
    FROM jsonb_to_recordset(${jsonText(rows)}::jsonb) AS r(id text, position int, spec jsonb, "evaluationKey" text)
    CROSS JOIN LATERAL (SELECT id, status FROM evaluations WHERE key = r."evaluationKey" LIMIT 1) v`;
}

export function distinctByKey<T extends { key: string }>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [item.key, item])).values()];
}
