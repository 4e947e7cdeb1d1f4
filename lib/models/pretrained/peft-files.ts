// An adapter as the two files that peft loads.
import { writeFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { adapterName } from '../../engine/adapter.ts';
import type { Weights } from '../../engine/parameters.ts';
import { readJson } from '../checkpoints/json-file.ts';
import { readSafetensors, writeSafetensors } from '../checkpoints/safetensors.ts';
import type { Trainable } from '../training.ts';
import { HEAD, LORA_ALPHA, moduleOf } from './adapter.ts';
import type { Base } from './base.ts';
import type { Checkpoint } from './checkpoint.ts';

export const ADAPTER_CONFIG = 'adapter_config.json';
export const ADAPTER_WEIGHTS = 'adapter_model.safetensors';

/** The modules under which peft knows a table's rows. It ties those of the two stacks only along with the output's. */
function modulesOf(table: string, { weights, blueprint }: Checkpoint): string[] {
  const module = moduleOf(table);
  if (table !== blueprint.embeddings || !weights.shape(`${HEAD}.weight`)) return [module];
  return ['encoder', 'decoder'].map((stack) => module.replace('shared', `${stack}.embed_tokens`));
}

/** The names in peft's file, for each tensor of ours that has other ones there. */
function peftNames(checkpoint: Checkpoint): Map<string, string[]> {
  const table = checkpoint.blueprint.embeddings;
  const names = modulesOf(table, checkpoint).map((module) => adapterName(module, 'rows'));
  return new Map([[adapterName(moduleOf(table), 'rows'), names]]);
}

export async function writeAdapter(
  folder: string,
  checkpoint: Checkpoint,
  base: Base,
  { parameters, weights, session }: Pick<Trainable<never>, 'parameters' | 'weights' | 'session'>,
): Promise<void> {
  const { rank, rows } = checkpoint.weights.adapter!;
  const trainedRows = [...rows].flatMap(([table, ids]) =>
    modulesOf(table, checkpoint).map((module) => [module, ids] as const),
  );
  const { adapted } = parameters;
  const config = {
    peft_type: 'LORA',
    task_type: checkpoint.blueprint.decoderOnly ? 'CAUSAL_LM' : 'SEQ_2_SEQ_LM',
    base_model_name_or_path: base.name,
    revision: isAbsolute(base.name) ? null : base.revision,
    r: rank,
    lora_alpha: LORA_ALPHA,
    lora_dropout: 0,
    bias: 'none',
    target_modules: [...new Set([...adapted.keys()].map((module) => module.split('.').at(-1)))],
    fan_in_fan_out: [...adapted.values()].some(({ transposed }) => transposed),
    trainable_token_indices: rows.size > 0 ? Object.fromEntries(trainedRows) : null,
    inference_mode: true,
  };
  await writeFile(join(folder, ADAPTER_CONFIG), `${JSON.stringify(config, null, 2)}\n`);
  const [values, renamed] = [[...weights.values(session)], peftNames(checkpoint)];
  const tensors = weights.shapes.flatMap(({ name: own, shape }, index) =>
    (renamed.get(own) ?? [own]).map((name) => ({ name, shape, data: values[index]! })),
  );
  await writeSafetensors(
    join(folder, ADAPTER_WEIGHTS),
    tensors,
    tensors.map(({ data }) => data),
  );
}

export interface StoredAdapter {
  rank: number;
  /** Whether the matrices that it adapts are [inputs, outputs]. */
  transposed: boolean;
  values: Weights;
}

/** What `writeAdapter` wrote for this checkpoint. */
export async function readAdapter(folder: string, checkpoint: Checkpoint): Promise<StoredAdapter> {
  const config = await readJson(join(folder, ADAPTER_CONFIG));
  const stored = await readSafetensors([join(folder, ADAPTER_WEIGHTS)]);
  const renamed = peftNames(checkpoint);
  const inFile = (name: string): string => renamed.get(name)?.[0] ?? name;
  return {
    rank: config.r as number,
    transposed: config.fan_in_fan_out === true,
    values: { shape: (name) => stored.shape(inFile(name)), read: (name) => stored.read(inFile(name)) },
  };
}
