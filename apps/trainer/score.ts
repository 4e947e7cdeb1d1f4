import type { PlannedScorer } from '../../lib/domain/scoring.ts';
import type { Scorer, ScorerFamily } from '../../lib/models/scorers/scorer.ts';
import { InvalidInputError, UnavailableError } from '../../lib/platform/errors.ts';
import { type AttemptContext, backendFor } from './context.ts';

async function openScorer(
  family: ScorerFamily,
  { metric, settings, signature }: PlannedScorer,
  context: AttemptContext,
): Promise<Scorer> {
  const { order, worker, reporter } = context;
  const identity = await family.identify(settings, reporter.setup);
  const revision = order.modelRevision ?? identity.revision;
  if (revision === null) {
    throw new UnavailableError(
      `${identity.model}, the model of ${metric}, is neither in this worker's cache nor within its reach; ` +
        'check HF_ENDPOINT and HF_TOKEN',
    );
  }
  const scorer = await family.open(
    { ...identity, revision },
    {
      backend: () => backendFor(context),
      report: reporter.setup,
    },
  );
  if (signature !== null && scorer.signature !== signature) {
    throw new InvalidInputError(
      `${metric} was asked for as ${signature}, and this worker has ${scorer.signature}; add the metric again`,
    );
  }
  const { device, engine } = scorer.backend;
  await worker.recordProvenance({
    device,
    engine,
    modelRevision: revision,
    trains: false,
    resumedFromStep: null,
  });
  reporter.log('info', `scoring on ${device} with ${engine}, as ${scorer.signature}`);
  return scorer;
}

/** Opens a metric's model once, and scores all predictions that wait for it, also those that arrive meanwhile. */
export async function runScorer(
  family: ScorerFamily,
  planned: PlannedScorer,
  context: AttemptContext,
): Promise<'finished'> {
  const { worker, reporter } = context;
  reporter.progress({ phase: 'setup', step: 0, total: 0 });
  const scorer = await openScorer(family, planned, context);
  for (let over = false; !over;) {
    const pending = await worker.takeScoring();
    if (!pending) break;
    const total = pending.examples.length;
    const elapsed = reporter.stopwatch();
    const rows = scorer.score(pending.examples, reporter.counting('scoring', total));
    const unfit = rows.findIndex((row) => !row.every(Number.isFinite));
    if (unfit >= 0)
      throw new InvalidInputError(`the model of ${planned.metric} gave no number for row ${unfit + 1}`);
    const seconds = elapsed();
    reporter.log('info', `scored ${total} rows in ${seconds.toFixed(1)} s`);
    over = await worker.recordScoring(pending.evaluationId, { signature: scorer.signature, rows, seconds });
  }
  return 'finished';
}
