import { USE_A_FOLDER } from '../checkpoints/hub/client.ts';

/** The hub's errors advise naming a folder as `model`, which is not the setting of a metric's model. */
export function withAdvice<Result>(work: Promise<Result>, advice: string): Promise<Result> {
  return work.catch((error: unknown) => {
    if (error instanceof Error) error.message = error.message.replace(USE_A_FOLDER, () => advice);
    throw error;
  });
}
