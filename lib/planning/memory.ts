import type { PlannedTraining } from '../domain/plan.ts';

/** What a trainer takes besides its tensors. */
export const PROCESS_BYTES = 3e8;
/** Weights, gradients and Adam's two moments take 16; the rest is for activations. */
const TRAINING_BYTES_A_PARAMETER = 20;
/** Frozen weights take 4, but the activations are nearly as many. */
const ADAPTING_BYTES_A_PARAMETER = 10;
/** The weights, and a second copy while they load. */
const DECODING_BYTES_A_PARAMETER = 8;

/** A rough floor. A batch that overflows it is met by splitting the batch, not by this estimate. */
export function expectedMemoryBytes({ parameters, settings }: PlannedTraining): number {
  const inTraining = settings.adapter === 'lora' ? ADAPTING_BYTES_A_PARAMETER : TRAINING_BYTES_A_PARAMETER;
  const perParameter = settings.epochs > 0 ? inTraining : DECODING_BYTES_A_PARAMETER;
  return PROCESS_BYTES + (parameters ?? 0) * perParameter;
}
