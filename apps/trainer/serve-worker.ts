import { Worker } from 'node:worker_threads';
import { sentenceOf } from '../../lib/datasets/filling.ts';
import { inputFor } from '../../lib/datasets/masking.ts';
import { failureOf } from '../../lib/domain/failure.ts';
import { settingsOf, type TextSettings } from '../../lib/domain/spec.ts';
import type { Backend } from '../../lib/engine/backend.ts';
import { type EngineName, loadBackend } from '../../lib/engine/runtime/engines.ts';
import type { ModelMetricName } from '../../lib/metrics/model-metrics.ts';
import type { ModelFamily, Verbalizer } from '../../lib/models/family.ts';
import type { ScorerFamily } from '../../lib/models/scorers/scorer.ts';
import {
  type Notice,
  PULSE_DESCRIPTOR,
  type TrainerCalls,
  type WorkerCalls,
} from '../../lib/protocol/trainer/calls.ts';
import { openChannel } from '../../lib/protocol/trainer/channel.ts';
import { runAttempt } from './attempt.ts';
import { Reporter } from './reporter.ts';
import { runScorer } from './score.ts';

export interface TrainerParts {
  familyFor: (model: string) => ModelFamily;
  scorers: Record<ModelMetricName, ScorerFamily>;
  checkGpu: (engine: EngineName, report: (message: string) => void) => Promise<unknown>;
}

/** Makes this process a trainer. Only its worker ends it, whose process id `ps` shows as its argument. */
export function serveWorker({ familyFor, scorers, checkGpu }: TrainerParts): void {
  // A scheduler signals every process of a job at once, and the worker still needs a checkpoint from this one.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
  // The thread also keeps the process running.
  new Worker(new URL('./pulse.js', import.meta.url), { workerData: PULSE_DESCRIPTOR });

  const reporter = new Reporter((notice) => worker.notify(notice));
  const interruption = new AbortController();
  let loaded: { verbalizer: Verbalizer; settings: TextSettings };

  const calls: TrainerCalls = {
    runAttempt(order) {
      const context = { order, worker, reporter, interruption: interruption.signal };
      return order.scorer
        ? runScorer(scorers[order.scorer.metric], order.scorer, context)
        : runAttempt(familyFor(order.settings.model), context);
    },
    interrupt: async () => interruption.abort(),
    async checkGpu(engine) {
      await checkGpu(engine, reporter.setup);
    },
    async loadModel({ settings, modelRevision: revision, weightsFolder, engine }) {
      const { model } = settings;
      const options = { model, revision, recipe: settings, weightsFolder, report: () => undefined };
      const backend = (): Promise<Backend> => loadBackend(engine, 'cpu', { report: reporter.setup });
      loaded = { verbalizer: await familyFor(model).open({ ...options, backend }), settings };
    },
    async verbalize({ inputs, ...decoding }) {
      const prepared = inputs.map((input) => inputFor(input, loaded.settings.masking, loaded.settings.case));
      const outputs = await loaded.verbalizer.decode(prepared, settingsOf(decoding, ['decoding']));
      return outputs.map((output, place) => ({
        ...sentenceOf(prepared[place]!, output),
        stopReason: output.stopReason,
      }));
    },
  };
  const onError = (error: unknown): void => {
    if (error instanceof Error && failureOf(error).kind === 'crashed')
      reporter.log('error', String(error.stack));
  };
  const worker = openChannel<WorkerCalls & { notify(notice: Notice): void }>(process, calls, onError).remote;
}
