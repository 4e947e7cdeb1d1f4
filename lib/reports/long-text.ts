// A prompt can be pages long, and must still fit a row's label.
import { promptLabel } from '../domain/prompt.ts';

const MOST_QUOTED = 600;

/** A setting's value as a name holds it: of a prompt the first words and a tag. */
export function briefValue<Value>(name: string, value: Value): Value | string {
  return name === 'prompt' && typeof value === 'string' ? promptLabel(value) : value;
}

/** Such as `#3fa9c1`. Unlike a prompt or its label, it holds no comma, and so can be named in a list. */
export const tagOf = (prompt: string): string => promptLabel(prompt).split(' ').at(-1)!;

/** On one line, with its line breaks spelt out. */
export function spellOut(prompt: string): string {
  const start = Array.from(prompt).slice(0, MOST_QUOTED).join('');
  return start === prompt
    ? `The prompt ${tagOf(prompt)} is ${JSON.stringify(prompt)}.`
    : `The prompt ${tagOf(prompt)} starts with ${JSON.stringify(start)}; an experiment's settings have it whole.`;
}
