import { asksForPrompt, type LaidOutPrompting } from '../../domain/prompt.ts';
import type { Unweighted } from '../pretrained/unweighted.ts';
import { readChatTemplate } from './chat-template.ts';
import { decoderOnlyLayout, encoderDecoderLayout } from './layout.ts';
import { promptingOf, type PromptOptions } from './stored.ts';

/** Null for an encoder-decoder with neither `prompt` nor `shots`, which reads the row as it is. */
export async function openPrompting(
  options: PromptOptions,
  format: Unweighted,
): Promise<LaidOutPrompting | null> {
  const { decoderOnly } = format.blueprint;
  if (!decoderOnly && !asksForPrompt(options.recipe)) return null;
  const prompting = await promptingOf(options);
  const { length: shots } = prompting.shots;
  const layout =
    prompting.layout ??
    (decoderOnly
      ? decoderOnlyLayout(format, await readChatTemplate(format.files), shots)
      : encoderDecoderLayout(shots));
  return { ...prompting, layout };
}
