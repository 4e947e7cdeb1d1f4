import type { Answer } from './endpoint.ts';
import type { MarkedText } from './marked-text.ts';
import type { OutputFlags, Prediction } from './results.ts';

export interface ModelInput {
  /** The question, followed by the separator and the answer under the maskings `none` and `target`. */
  source: MarkedText;
  /** What the output says for the answer: a marker when it is masked, else its text as targets write it. */
  answerSlot: MarkedText;
  /** The lower-cased fields of the row, for models that read more than `source`. */
  question: string;
  answer: string;
  subject?: string;
  relation?: string;
  query?: string;
  /** Under `case: keep`, the fields in their own case, which `source`, `answerSlot` and a target then keep too. */
  cased?: Pick<ModelInput, 'question' | 'answer' | 'subject'>;
}

export interface TrainingExample extends ModelInput {
  target: MarkedText;
}

/** A flag is left out by a system that it does not apply to. */
export interface ModelOutput extends OutputFlags {
  template: MarkedText;
  stopReason: Prediction['stopReason'];
  /** What it was read from, where an endpoint wrote it. */
  answer?: Answer;
}
