/** What `verbalab verify` and its worker, which has no store, say to each other. */
import type { Assignment, PendingEvaluation, Replay } from '../../domain/attempt.ts';
import type { Progress } from '../../domain/progress.ts';

export interface ReplayOrder extends Pick<Assignment, 'settings' | 'data' | 'modelRevision'> {
  evaluation: Omit<PendingEvaluation, 'id'>;
  /**
   * With `stored` the folder holds the weights to decode with. Otherwise it is empty, and gets the new ones. The
   * caller removes it, with what is left beside it.
   */
  weights: { folder: string; stored: boolean };
}

export interface ReplayerCalls {
  replay(order: ReplayOrder): Promise<Replay>;
}

export interface VerifierCalls {
  /** The path of a file with an uploaded split. */
  fetchDataset(hash: string): Promise<string>;
  notify(progress: Progress): void;
}
