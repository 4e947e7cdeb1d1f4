import type { Plan } from '../../../lib/domain/plan.ts';
import { isUploaded } from '../../../lib/domain/upload.ts';
import type { CheckedSweep } from '../../../lib/planning/check.ts';
import { leakWarnings, validationLeakWarnings } from '../../../lib/planning/leaks.ts';
import { planSweep } from '../../../lib/planning/plan.ts';
import { inheritedEpochs } from '../../../lib/planning/shared-epochs.ts';
import { textWarnings } from '../../../lib/planning/text-warnings.ts';
import { uploadWarnings } from '../../../lib/planning/uploaded.ts';
import type { DryRun } from '../../../lib/protocol/sweeps.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { loadCatalog } from '../../../lib/store/queries/datasets.ts';
import { estimatePlan } from '../../../lib/store/queries/estimate.ts';
import { findSweep, findUnfinishedTwin } from '../../../lib/store/queries/sweeps.ts';
import { outlastDeletions } from '../../../lib/store/sweeps/deletions.ts';
import { retrySweep } from '../../../lib/store/sweeps/retry.ts';
import { findReuse, findUnscored } from '../../../lib/store/sweeps/reuse.ts';
import { findReplay, submitSweep } from '../../../lib/store/sweeps/submit.ts';
import { unscoredUploadedCells } from '../../../lib/store/sweeps/uploads.ts';
import { authorizeOwner, type Caller } from '../http/access.ts';
import { uncoveredRows } from './coverage.ts';
import { countLeakedQuestions, countValidationLeaks } from './datasets.ts';
import { lessonsOf } from './lessons.ts';
import { promptTrials } from './prompt-trials.ts';
import { requestsOf } from './requests.ts';
import { scoreUploadedCells } from './uploads.ts';

async function planWithWarnings(store: Store, { sweep, faults }: CheckedSweep): Promise<Plan> {
  const catalog = await loadCatalog(store);
  const tryPrompts = promptTrials(store, catalog);
  const plan = await planSweep(sweep, catalog, {
    faults,
    objectionsTo: async (...cell) => [
      ...(await uncoveredRows(store, catalog, ...cell)),
      ...(await tryPrompts(...cell)),
    ],
  });
  plan.warnings.push(...uploadWarnings(plan, catalog.uploads));
  return {
    ...plan,
    warnings: [
      ...plan.warnings,
      ...(await textWarnings(plan, (data) => lessonsOf(store, data))),
      ...(await leakWarnings(plan, (cell) => countLeakedQuestions(store, cell))),
      ...(await validationLeakWarnings(plan, (training, test) =>
        countValidationLeaks(store, training, test),
      )),
    ],
  };
}

export async function dryRun(store: Store, file: CheckedSweep, owner: string): Promise<DryRun> {
  const plan = await planWithWarnings(store, file);
  const preview = await findReuse(store.db, plan.experiments);
  const unscored = await findUnscored(store.db, plan);
  // Uploaded predictions are scored as the sweep is submitted, and need no worker.
  const forWorkers = plan.experiments.filter(({ spec }) => !isUploaded(spec.model));
  const [secondsLeft, unfinishedSweepId] = await Promise.all([
    estimatePlan(store, forWorkers, preview),
    findUnfinishedTwin(store, owner, plan),
  ]);
  const inherited = inheritedEpochs(
    forWorkers.map(({ training }) => training).filter(({ key }) => !preview.reusedTrainings.has(key)),
  );
  return {
    id: null,
    name: plan.name,
    status: 'planned',
    counts: preview.counts,
    warnings: [...plan.warnings, ...unscored.warnings],
    secondsLeft,
    unfinishedSweepId,
    requests: await requestsOf(store, plan.experiments, preview),
    cells: plan.experiments.map(({ spec, training, evaluation }, at) => ({
      spec,
      trainingKey: training.key,
      evaluationKey: evaluation.key,
      reused: preview.reusedTrainings.has(training.key),
      finished: preview.finishedEvaluations.has(evaluation.key) && !unscored.cells.has(plan.experiments[at]!),
      inheritedEpochs: inherited.get(training.key) ?? 0,
    })),
  };
}

export async function submit(
  store: Store,
  file: CheckedSweep,
  owner: string,
  idempotencyKey: string | undefined,
): Promise<{ id: string; replayed: boolean }> {
  const request = { definition: file.sweep, owner, idempotencyKey };
  // Before planning, which may refuse today what it accepted then.
  const replay = file.faults.length === 0 && (await findReplay(store.db, request));
  if (replay) return replay;
  const plan = await planWithWarnings(store, file);
  const uploaded = plan.experiments.filter(({ spec }) => isUploaded(spec.model));
  const { reusedTrainings } = await findReuse(store.db, uploaded);
  const madeForIt = uploaded.map(({ training }) => training.key).filter((key) => !reusedTrainings.has(key));
  return outlastDeletions(async () => {
    await scoreUploadedCells(store, uploaded);
    return submitSweep(store, { ...plan, ...request, madeForIt });
  });
}

export async function retry(store: Store, id: string): Promise<void> {
  await scoreUploadedCells(store, await unscoredUploadedCells(store, id));
  await retrySweep(store, id);
}

export async function changeOwnSweep(
  { store, caller, params }: { store: Store; caller: Caller; params: { id: string } },
  change: (store: Store, id: string) => Promise<unknown>,
): Promise<void> {
  authorizeOwner(caller, (await findSweep(store, params.id)).owner);
  await change(store, params.id);
}
