// Trained weights are stored as a Hugging Face folder, so that an export is a copy. Where the model's own weights have
// not changed, it holds the name of that base and any adapter.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { folderFiles, type ModelFiles } from '../checkpoints/files.ts';
import { readManifest, writeManifest } from '../checkpoints/manifest.ts';
import { readChatTemplate } from '../prompts/chat-template.ts';
import { PROMPTING_FILE } from '../prompts/stored.ts';
import type { Network } from '../seq2seq/network.ts';
import { withAdapter } from './adapter.ts';
import { type Base, baseSchema } from './base.ts';
import { type Checkpoint, readCheckpoint } from './checkpoint.ts';
import { ADAPTER_CONFIG, readAdapter, type StoredAdapter, writeAdapter } from './peft-files.ts';

/** Decoding settings that hub configs carry, such as beams and an n-gram ban, and that no result here uses. */
const DECODING_KEY =
  /^(task_specific_params|prefix|early_stopping|num_beams|no_repeat_ngram_size|length_penalty|m(in|ax)_length|force(d)?_.*|_name_or_path|torch_dtype)$/;

/** Edited as text: JavaScript would write 1.0 as 1, which transformers refuses where it wants a float. */
function trainedConfig({ blueprint, configText, rows }: Checkpoint): string {
  const dropped = Object.keys(JSON.parse(configText) as object).filter((key) => DECODING_KEY.test(key));
  const changes = {
    architectures: [blueprint.exported.className],
    vocab_size: rows,
    dtype: 'float32',
    ...Object.fromEntries(dropped.map((key) => [key, undefined])),
  };
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  return Object.entries(changes).reduce(
    (text, [key, value]) => applyEdits(text, modify(text, [key], value, { formattingOptions })),
    configText,
  );
}

export function writeConfig(folder: string, checkpoint: Checkpoint): Promise<void> {
  return writeFile(join(folder, 'config.json'), trainedConfig(checkpoint));
}

function generationConfig({ blueprint, configText, tokenizer, rows }: Checkpoint, network: Network): object {
  const { start, end, stops = [], opening, forcesEnd } = blueprint.tokens;
  const written = new Set(network.classes.ids ?? Array(tokenizer.size).keys());
  const suppressed = [...Array(rows).keys()].filter((id) => !written.has(id));
  return {
    ...(blueprint.decoderOnly ? { bos_token_id: start } : { decoder_start_token_id: start }),
    eos_token_id: stops.length > 0 ? [end, ...stops] : end,
    pad_token_id:
      (JSON.parse(configText) as { pad_token_id?: number }).pad_token_id ?? blueprint.exported.padId,
    ...(opening !== undefined && { bos_token_id: opening, forced_bos_token_id: opening }),
    ...(forcesEnd && { forced_eos_token_id: end }),
    ...(suppressed.length > 0 && { suppress_tokens: suppressed }),
    max_new_tokens: 256,
  };
}

async function specialTokens({ blueprint, files }: Checkpoint): Promise<object> {
  if (!blueprint.decoderOnly)
    return { ...blueprint.exported.specialTokens, eos_token: '</s>', unk_token: '<unk>', pad_token: '<pad>' };
  const chat = await readChatTemplate(files);
  return { ...blueprint.exported.specialTokens, ...chat?.specialTokens, chat_template: chat?.source };
}

async function describe(checkpoint: Checkpoint, network: Network): Promise<Record<string, object>> {
  return {
    'generation_config.json': generationConfig(checkpoint, network),
    'tokenizer.json': checkpoint.tokenizer,
    // The general class takes tokenizer.json as it is; the model's own would rebuild parts of it.
    'tokenizer_config.json': {
      tokenizer_class: 'PreTrainedTokenizerFast',
      model_input_names: ['input_ids', 'attention_mask'],
      clean_up_tokenization_spaces: false,
      ...(await specialTokens(checkpoint)),
    },
  };
}

export async function saveFolder(folder: string, checkpoint: Checkpoint, network: Network): Promise<void> {
  const { base, blueprint, weights } = checkpoint;
  await writeManifest(folder, {
    sourcePrefix: blueprint.sourcePrefix,
    outputIds: network.classes.ids,
    decoderOnly: blueprint.decoderOnly,
    ...(base && { base, tensors: network.model.parameters.ownNames }),
  });
  for (const [name, json] of Object.entries(await describe(checkpoint, network))) {
    await writeFile(
      join(folder, name),
      `${JSON.stringify(json, null, name.endsWith('config.json') ? 2 : 0)}\n`,
    );
  }
  if (!base) {
    await writeConfig(folder, checkpoint);
    await network.model.saveWeights(join(folder, 'model.safetensors'));
  } else if (weights.adapter) await writeAdapter(folder, checkpoint, base, network.model);
}

/** What `saveFolder` wrote. `baseFiles` is asked only where the folder rests on a base. */
export async function readFolder(
  folder: string,
  baseFiles: (base: Base) => Promise<ModelFiles>,
): Promise<{ checkpoint: Checkpoint; adapter: StoredAdapter | null }> {
  const own = folderFiles(folder);
  const prompted = own.local(PROMPTING_FILE) !== null;
  const base = baseSchema.optional().parse((await readManifest(folder)).base);
  if (!base) return { checkpoint: await readCheckpoint(own, { prompted }), adapter: null };
  const checkpoint = { ...(await readCheckpoint(await baseFiles(base), { prompted })), base };
  if (!own.local(ADAPTER_CONFIG)) return { checkpoint, adapter: null };
  const adapter = await readAdapter(folder, checkpoint);
  return { checkpoint: withAdapter(checkpoint, adapter.rank, { stored: adapter.values }), adapter };
}
