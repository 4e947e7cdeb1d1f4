import { loadRows } from '../../lib/datasets/load.ts';
import { prepareTraining } from '../../lib/datasets/training.ts';
import type { DataSource } from '../../lib/domain/dataset.ts';
import { failureOf } from '../../lib/domain/failure.ts';
import { watchedBy } from '../../lib/domain/watching.ts';
import type { ModelFamily } from '../../lib/models/family.ts';
import { UnavailableError } from '../../lib/platform/errors.ts';
import { type AttemptContext, backendFor, type Run } from './context.ts';
import { Evaluator } from './evaluator.ts';
import { History } from './history.ts';
import { refuseLongTraining, refusingLongPrompts } from './prompt-lengths.ts';
import { saveWeights } from './save-weights.ts';
import { testSetLoader, trainingVariant, type LoadTestSet } from './test-sets.ts';
import { train, type Trained } from './train.ts';
import { Validation } from './validation.ts';

async function resolveRevision(
  family: ModelFamily,
  { order: { modelRevision, settings }, reporter }: AttemptContext,
): Promise<string> {
  const revision = modelRevision ?? (await family.identify(settings.model, reporter.setup)).revision;
  if (revision !== null) return revision;
  throw new UnavailableError(
    `the model ${settings.model} is neither in this worker's cache nor within its reach; ` +
      'check HF_ENDPOINT and HF_TOKEN, or give the path of a model folder as the model',
  );
}

/** Before any time goes into training: throws where not one of the test sets can be had. */
async function checkTestSets({ worker }: AttemptContext, loadTestSet: LoadTestSet): Promise<void> {
  const errors = new Map<number, unknown>();
  for (let evaluation; (evaluation = await worker.takeEvaluation([...errors.keys()]));) {
    try {
      await loadTestSet(evaluation);
    } catch (error) {
      errors.set(evaluation.id, error);
      continue;
    }
    return worker.putBackEvaluation();
  }
  const causes = [...errors.values()];
  if (causes.length > 0) throw causes.find((error) => failureOf(error).kind !== 'invalid') ?? causes[0];
}

function recordProvenance(
  { worker, verbalizer, modelRevision }: Run,
  trains: boolean,
  resumedFromStep: number | null,
): Promise<void> {
  const { device = 'cpu', engine = null } = verbalizer.backend ?? {};
  return worker.recordProvenance({ device, engine, modelRevision, trains, resumedFromStep });
}

/** Where the run starts. Without its history, a checkpoint does not say which epoch was the best. */
async function findStart({ order, worker, reporter }: Run): Promise<{ folder?: string; history: History }> {
  const checkpoint = await worker.fetchArtifact('checkpoint');
  if (!checkpoint) return { history: new History() };
  const history = await History.of(checkpoint);
  if (history.isWhole || !watchedBy(order.settings)) return { folder: checkpoint.folder, history };
  reporter.log('warn', `passing over the checkpoint of step ${checkpoint.step}, which an older worker wrote`);
  return { history: new History() };
}

/** Returns null where it was interrupted. */
async function fit(run: Run): Promise<Trained | null> {
  const { order, reporter, prepared, verbalizer } = run;
  const training = order.settings.epochs > 0 ? verbalizer.startTraining(prepared.examples) : null;
  if (!training) {
    await recordProvenance(run, true, null);
    return { steps: 0, secondsPerStep: null };
  }
  const { folder, history } = await findStart(run);
  const validation = await Validation.start(run, training, history);
  if (folder) {
    await training.loadCheckpoint(folder);
    await validation.resumeFrom(folder);
    reporter.log('info', `resumed from the checkpoint of step ${history.steps}`);
  }
  await recordProvenance(run, true, folder ? history.steps : null);

  const split = order.parts > 1 ? `, each batch in ${order.parts} parts` : '';
  const where = verbalizer.backend
    ? ` on ${verbalizer.backend.device} with ${verbalizer.backend.engine}`
    : '';
  reporter.log('info', `training on ${prepared.examples.length} examples${where}${split}`);
  return train(training, history, validation, run);
}

/** Also those that arrive meanwhile. One that fails does not keep the others from being recorded. */
async function evaluateAll(run: Run, loadTestSet: LoadTestSet): Promise<'finished' | 'interrupted'> {
  const { worker, reporter, evaluator, interruption } = run;
  const postponed = new Map<number, unknown>();
  for (let over = false; !over;) {
    const evaluation = await worker.takeEvaluation([...postponed.keys()]);
    if (!evaluation) break;
    try {
      const scored = await evaluator.evaluate(await loadTestSet(evaluation), evaluation.settings);
      const { rows, scores } = scored.result;
      reporter.log('info', `BLEU ${scores.bleu.score.toFixed(2)} on ${rows} rows of ${evaluation.data.name}`);
      over = await worker.recordEvaluation(evaluation.id, scored);
    } catch (error) {
      if (interruption.aborted) return 'interrupted';
      const failure = failureOf(error);
      if (failure.kind === 'invalid') over = await worker.failEvaluation(evaluation.id, failure);
      else postponed.set(evaluation.id, error);
    }
  }
  if (postponed.size > 0) throw postponed.values().next().value;
  return 'finished';
}

/** Trains, unless the weights are stored already, and then runs every evaluation that is wanted of them. */
export async function runAttempt(
  family: ModelFamily,
  context: AttemptContext,
): Promise<'finished' | 'interrupted'> {
  const { order, worker, reporter } = context;
  const { settings } = order;
  reporter.progress({ phase: 'setup', step: 0, total: 0 });
  const source: DataSource = { readStored: (hash) => worker.readDataset(hash), report: reporter.setup };
  const variant = trainingVariant(settings);
  const prepared = prepareTraining(await loadRows(order.data, 'train', source, variant), settings);
  const loadTestSet = testSetLoader(settings, prepared.validation, source);
  await checkTestSets(context, loadTestSet);

  const modelRevision = await resolveRevision(family, context);
  const weights = await worker.fetchArtifact('weights');
  const verbalizer = await family.open({
    model: settings.model,
    revision: modelRevision,
    recipe: { ...settings, measuresLoss: !weights && watchedBy(settings) === 'loss' },
    examples: prepared.examples,
    weightsFolder: weights?.folder,
    backend: () => backendFor(context),
    report: reporter.setup,
    remote: {
      answers: worker,
      interruption: context.interruption,
      retrySeconds: order.retrySeconds,
      onWait: (message) => reporter.waiting(message),
      onBeat: () => reporter.beat(),
    },
  });
  const evaluator = new Evaluator(verbalizer, prepared, settings, reporter);
  const run: Run = { ...context, source, prepared, verbalizer, evaluator, modelRevision };
  const loadFitting = refusingLongPrompts(run, loadTestSet);

  if (weights) {
    await recordProvenance(run, false, null);
  } else {
    if (verbalizer.excessOf && settings.epochs > 0) {
      await refuseLongTraining(run);
      await checkTestSets(context, loadFitting);
    }
    const trained = await fit(run);
    if (!trained) return 'interrupted';
    const { awkward, ...counts } = prepared.counts;
    const rowCounts = { ...counts, ...awkward };
    await saveWeights(verbalizer, { ...trained, examples: counts.examples, rowCounts }, context);
    if (context.interruption.aborted) return 'interrupted';
  }
  return evaluateAll(run, loadFitting);
}
