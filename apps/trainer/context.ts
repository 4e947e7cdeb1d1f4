import type { PreparedTraining } from '../../lib/datasets/training.ts';
import type { DataSource } from '../../lib/domain/dataset.ts';
import type { Backend } from '../../lib/engine/backend.ts';
import { loadBackend } from '../../lib/engine/runtime/engines.ts';
import type { Verbalizer } from '../../lib/models/family.ts';
import type { AttemptOrder, WorkerCalls } from '../../lib/protocol/trainer/calls.ts';
import type { Evaluator } from './evaluator.ts';
import type { Reporter } from './reporter.ts';

export interface AttemptContext {
  order: AttemptOrder;
  worker: WorkerCalls;
  reporter: Reporter;
  /** Aborted when the worker has been told to stop. */
  interruption: AbortSignal;
}

export function backendFor({ order, reporter }: AttemptContext): Promise<Backend> {
  return loadBackend(order.engine, order.device, {
    report: reporter.setup,
    memoryBytes: order.memoryBytes,
    whileCompiling: reporter.whileCompiling,
  });
}

/** An attempt whose data and model are open. */
export interface Run extends AttemptContext {
  source: DataSource;
  prepared: PreparedTraining;
  verbalizer: Verbalizer;
  evaluator: Evaluator;
  modelRevision: string;
}
