import { applyEdits, modify } from 'jsonc-parser';
import type { Marker } from '../../domain/marked-text.ts';
import type { Weights } from '../../engine/parameters.ts';
import { type ModelFiles, weightFiles } from '../checkpoints/files.ts';
import { readSafetensors } from '../checkpoints/safetensors.ts';
import type { Base } from './base.ts';
import type { Blueprint } from './blueprint.ts';
import { readConfig } from './config.ts';
import type { MarkedTokenizer } from './tokenizer.ts';
import { readUnweighted } from './unweighted.ts';
import { preparedWeights } from './weights.ts';

/** A pretrained model, ready to take the markers. */
export interface Checkpoint {
  files: ModelFiles;
  /** Where its own weights stay as they are: what it is stored as resting on, in place of them. */
  base?: Base;
  blueprint: Blueprint;
  /** All of config.json, to be written out again. */
  configText: string;
  tokenizer: MarkedTokenizer;
  weights: Weights;
  /** Of the embedding matrix, which may have more than there are tokens. */
  rows: number;
}

/** A marker's embedding starts as that of these words. */
const MARKER_WORDS: Record<Marker, string> = {
  answer: 'answer',
  answers: 'answers',
  separator: 'answer:',
  entity: 'entity',
};

/** With another rate of dropout, also in the config.json that is saved. Null keeps the checkpoint's. */
export function withDropout(checkpoint: Checkpoint, rate: number | null = null): Checkpoint {
  if (rate === null) return checkpoint;
  // Edited as text: JavaScript would write 1.0 as 1, which transformers refuses where it wants a float.
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  const configText = checkpoint.blueprint.dropoutKeys.reduce(
    (text, key) => applyEdits(text, modify(text, [key], rate, { formattingOptions })),
    checkpoint.configText,
  );
  const { blueprint } = readConfig(JSON.parse(configText) as Record<string, unknown>, 'the model');
  return { ...checkpoint, configText, blueprint };
}

export async function readCheckpoint(
  files: ModelFiles,
  options?: { prompted?: boolean },
): Promise<Checkpoint> {
  const unweighted = await readUnweighted(files, options);
  const { blueprint, tokenizer } = unweighted;
  const stored = await readSafetensors(await weightFiles(files));
  const added = tokenizer.newMarkers.map((marker) => ({
    id: tokenizer.markerIds[marker],
    from: tokenizer.encode([` ${MARKER_WORDS[marker]}`]),
  }));
  return { ...unweighted, ...preparedWeights(stored, blueprint, tokenizer, added) };
}
