import { type AddedSettings, completeSpec, type Spec, withMetrics } from '../../domain/spec.ts';
import { identifyScorers } from '../../planning/scorers.ts';
import { pointerTo, ValidationError } from '../../platform/validation.ts';
import type { MetricsRequest } from '../../protocol/sweeps.ts';
import type { Store, Transaction } from '../database/store.ts';
import { jsonText } from '../database/text.ts';
import { changeState } from '../database/transaction.ts';
import { announceWork } from '../scheduler/queue.ts';
import { settle } from '../scheduler/settle.ts';
import { askForScores } from './ask-for-scores.ts';
import { checkSweepExists } from './trainings-of.ts';

/** A layer that was chosen for another encoder does not carry over. */
function withRequest(cell: Spec, request: MetricsRequest): AddedSettings {
  const { bertScoreModel = cell.bertScoreModel } = request;
  const { bertScoreLayer = bertScoreModel === cell.bertScoreModel ? cell.bertScoreLayer : null } = request;
  return { metrics: withMetrics(cell, request.metrics).metrics, bertScoreModel, bertScoreLayer };
}

async function changedCells(
  db: Transaction,
  sweepId: string,
  request: MetricsRequest,
): Promise<{ id: string; settings: AddedSettings }[]> {
  await checkSweepExists(db, sweepId);
  const cells = await db.$queryRaw<{ id: string; spec: Partial<Spec> }[]>`
    SELECT id, spec FROM experiments WHERE sweep_id = ${sweepId}`;
  return cells.map(({ id, spec }) => ({ id, settings: withRequest(completeSpec(spec), request) }));
}

function refuseIdleSettings({ metrics, ...others }: MetricsRequest): void {
  const idle = metrics.includes('bertScore') ? [] : Object.keys(others);
  if (idle.length === 0) return;
  const detail = 'is for bertScore, which is not among the metrics';
  throw new ValidationError(idle.map((name) => ({ pointer: pointerTo(name), detail })));
}

/**
 * Adds metrics to every cell of a sweep, finished or not, and queues again those of them that had failed or were
 * cancelled. The sweep's definition stays as it was submitted.
 */
export async function addMetrics(store: Store, sweepId: string, request: MetricsRequest): Promise<void> {
  refuseIdleSettings(request);
  const { metrics } = request;
  const { scorers, faults } = await identifyScorers(
    (await changedCells(store.db, sweepId, request)).map(({ settings }) => ({ ...settings, metrics })),
    (_, setting) => pointerTo(setting),
  );
  if (faults.length > 0) throw new ValidationError(faults);
  await changeState(store, async (tx) => {
    const cells = await changedCells(tx, sweepId, request);
    await tx.$executeRaw`
      UPDATE experiments x SET spec = x.spec || r.settings
      FROM jsonb_to_recordset(${jsonText(cells)}::jsonb) AS r(id text, settings jsonb) WHERE x.id = r.id`;
    await tx.$executeRaw`
      INSERT INTO events (sweep_id, type, data)
      SELECT sweep_id, 'experiment', jsonb_build_object('id', id, 'status', status,
        'error', CASE status WHEN 'failed' THEN (SELECT error FROM evaluations WHERE id = x.evaluation_id) END)
      FROM experiments x WHERE sweep_id = ${sweepId} ORDER BY position`;
    await settle(tx, await askForScores(tx, sweepId, { status: 'queued', scorers, metrics }), sweepId);
  });
  await announceWork(store.queue);
}
