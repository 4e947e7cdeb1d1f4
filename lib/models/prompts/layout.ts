import type { Layout } from '../../domain/prompt.ts';
import type { TextFormat } from '../pretrained/text-encoder.ts';
import { type ChatTemplate, frameOf } from './chat-template.ts';

/** lm-evaluation-harness's delimiters: a space before each shot's sentence, and a blank line after it. */
function plainFrame(opening: string, shots: number): string[] {
  return [opening, ...Array.from({ length: shots }, () => [' ', '\n\n']).flat(), ''];
}

export function encoderDecoderLayout(shots: number): Layout {
  return { frame: plainFrame('', shots), reply: null };
}

export function decoderOnlyLayout(
  { tokenizer, blueprint }: TextFormat,
  chat: ChatTemplate | null,
  shots: number,
): Layout {
  const { end } = blueprint.tokens;
  if (!chat) return { frame: plainFrame(tokenizer.opening, shots), reply: { lead: ' ', end } };
  const frame = frameOf(chat, 2 * shots + 1);
  const [beforeReply, afterReply] = frameOf(chat, 2 * shots + 2).slice(-2) as [string, string];
  const opened = frame.at(-1)!;
  const lead = beforeReply === `${opened} ` ? ' ' : '';
  return { frame, reply: { lead, end: tokenizer.firstSpecialIn(afterReply) ?? end } };
}
