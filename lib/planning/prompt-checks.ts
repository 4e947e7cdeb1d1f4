import { showsAnswerUnder } from '../datasets/masking.ts';
import { MARKERS } from '../domain/marked-text.ts';
import { type Objection, type Spec, trainsNothing } from '../domain/spec.ts';
import { hasSlot } from '../models/prompts/template.ts';
import { InvalidInputError } from '../platform/errors.ts';

function faultOf(prompt: string, masking: Spec['masking']): string | undefined {
  try {
    if (!hasSlot(prompt, 'question')) return 'the prompt needs {question}';
  } catch (error) {
    if (error instanceof InvalidInputError) return error.message;
    throw error;
  }
  if (!showsAnswerUnder(masking) || hasSlot(prompt, 'answer')) return undefined;
  return `the prompt needs {answer} under masking: ${masking}, which shows the model the answer`;
}

export function objectionToPrompt({ prompt, masking }: Spec): Objection | undefined {
  const message = prompt === null ? undefined : faultOf(prompt, masking);
  return message === undefined ? undefined : { setting: 'prompt', message };
}

function placeholderWarning(spec: Spec): string | undefined {
  const { prompt, masking, shots } = spec;
  if (prompt === null || masking === 'none' || prompt.toLowerCase().includes(MARKERS.answer))
    return undefined;
  if (!showsAnswerUnder(masking) && hasSlot(prompt, 'answer')) {
    return (
      `masking: ${masking} hides the answer, so {answer} in the prompt is the placeholder ${MARKERS.answer}; ` +
      'masking: none shows it'
    );
  }
  if (shots > 0 || !trainsNothing(spec)) return undefined;
  return `masking: ${masking} wants ${MARKERS.answer} in each output, and neither the prompt nor a shot tells the model so`;
}

/** Of settings that are sound, but may not do what their author expects. */
export function promptWarnings(spec: Spec): string[] {
  const trainsWithShots = spec.shots > 0 && !trainsNothing(spec);
  return [
    placeholderWarning(spec),
    trainsWithShots &&
      `${spec.model} is fine-tuned with its shots in every prompt; epochs: 0 would only prompt it`,
  ].filter((warning) => typeof warning === 'string');
}
