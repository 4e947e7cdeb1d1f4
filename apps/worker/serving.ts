import { failureOf } from '../../lib/domain/failure.ts';
import { enginesFor } from '../../lib/engine/runtime/engines.ts';
import { pause, type Repeating } from '../../lib/platform/timing.ts';
import type { Sentence } from '../../lib/protocol/models.ts';
import { withWeights } from '../../lib/store/artifacts/weights.ts';
import {
  answerQuestion,
  claimQuestion,
  noteUnloaded,
  type Question,
} from '../../lib/store/scheduler/questions.ts';
import { startChore } from '../../lib/store/scheduler/upkeep.ts';
import { VERBALIZE_SECONDS } from '../../lib/store/scheduler/verbalize.ts';
import type { WorkerContext } from './context.ts';
import { environmentFor } from './devices.ts';
import { waitForDatabase } from './patience.ts';
import { startLoneTrainer, type TrainerProcess } from './trainer-process.ts';

const POLL_MILLISECONDS = { loaded: 30, unloaded: 250 };

interface Loaded {
  trainingKey: string;
  trainer: TrainerProcess;
  usedAt: number;
}

/**
 * Answers verbalizations from a process beside the slots, and keeps the last model loaded in it. That process
 * runs on the CPU, so it neither waits for a training nor takes its GPU's memory.
 */
export function startServing({ id, store, settings, log }: WorkerContext, besideGpus: boolean): Repeating {
  const stopper = new AbortController();
  let loaded: Loaded | undefined;

  async function unload(): Promise<void> {
    const trainer = loaded?.trainer;
    loaded = undefined;
    await trainer?.kill();
  }

  async function load({ trainingKey, settings: training, modelRevision }: Question): Promise<Loaded> {
    await unload();
    const [engine] = enginesFor(settings.engine, 'cpu');
    const environment = environmentFor(null, {
      engine,
      threads: settings.threads,
      precision: training.precision,
      besideGpus,
    });
    // It is idle between questions, each of which has a deadline.
    const trainer = startLoneTrainer({ ...settings, stallSeconds: Infinity }, environment, {
      onLog: (line) => log.info(line),
      onOutput: (line) => log.debug(line),
    });
    const model = (loaded = { trainingKey, trainer, usedAt: performance.now() });
    await withWeights(store, trainingKey, (weightsFolder) =>
      trainer.calls.loadModel({ settings: training, modelRevision, weightsFolder, engine }),
    );
    return model;
  }

  async function decode(question: Question): Promise<Sentence[]> {
    // Its caller has given up by then.
    const tooLate = setTimeout(() => void unload(), VERBALIZE_SECONDS * 1000);
    const kept = loaded?.trainingKey === question.trainingKey ? loaded : undefined;
    try {
      const model = kept ?? (await load(question));
      const outputs = await model.trainer.calls.verbalize(question.request);
      model.usedAt = performance.now();
      return outputs;
    } catch (error) {
      // It may have died while it waited, which is no fault of this question.
      const diedWhileKept = kept && kept === loaded && !kept.trainer.running;
      await unload();
      if (diedWhileKept) return decode(question);
      throw error;
    } finally {
      clearTimeout(tooLate);
    }
  }

  async function serveNext(): Promise<void> {
    const question = await claimQuestion(store, id, loaded?.trainingKey);
    if (question) {
      const answer = await decode(question).catch(failureOf);
      // Stopping kills the process; the question then goes to another worker.
      if (stopper.signal.aborted) return;
      await waitForDatabase(stopper.signal, () => answerQuestion(store, question.id, answer));
      if (!loaded) await noteUnloaded(store, id);
    } else if (loaded && performance.now() - loaded.usedAt > settings.keepModelSeconds * 1000) {
      await unload();
      await noteUnloaded(store, id);
    } else if (!loaded) {
      await pause(POLL_MILLISECONDS.unloaded - POLL_MILLISECONDS.loaded, stopper.signal);
    }
  }

  const chore = startChore('verbalize', POLL_MILLISECONDS.loaded, log, serveNext);
  return {
    async stop() {
      stopper.abort();
      await Promise.all([chore.stop(), unload()]);
      await unload();
    },
  };
}
