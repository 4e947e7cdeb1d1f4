// Large things are stored before the short transaction that makes use of them, and a deletion can come in between.
import { ConflictError } from '../database/errors.ts';

const TRIES_AGAINST_DELETIONS = 10;

export class ResultsDeletedError extends ConflictError {
  constructor(
    message = 'results that this sweep shares were deleted with another sweep meanwhile; send it again',
  ) {
    super(message);
  }
}

/** For work that checks, in its last transaction, for what it stored before, and throws `ResultsDeletedError`. */
export async function outlastDeletions<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ResultsDeletedError) || tries === TRIES_AGAINST_DELETIONS) throw error;
    }
  }
}
