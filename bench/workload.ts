// The real data and checkpoints that every contestant gets.
import { dirname, isAbsolute } from 'node:path';
import { builtinVersion } from '../lib/datasets/builtin.ts';
import { loadRows } from '../lib/datasets/load.ts';
import { prepareTest, type TestItem } from '../lib/datasets/test-items.ts';
import { prepareTraining } from '../lib/datasets/training.ts';
import type { Row, Split } from '../lib/domain/dataset.ts';
import type { TrainingExample } from '../lib/domain/example.ts';
import { DEFAULTS, PROTOCOLS, type Masking, type Recipe } from '../lib/domain/spec.ts';
import { folderFiles, hubFiles, requiredFile } from '../lib/models/checkpoints/files.ts';
import { type Checkpoint, readCheckpoint } from '../lib/models/pretrained/checkpoint.ts';
import { readConfig } from '../lib/models/pretrained/config.ts';
import { identify } from '../lib/models/pretrained/identify.ts';
import { hubName } from '../lib/models/pretrained/names.ts';
import { TextEncoder } from '../lib/models/pretrained/text-encoder.ts';
import { readChatTemplate } from '../lib/models/prompts/chat-template.ts';
import { PromptEncoder } from '../lib/models/prompts/encoder.ts';
import { decoderOnlyLayout } from '../lib/models/prompts/layout.ts';
import { drawPrompting } from '../lib/models/prompts/shots.ts';
import type { Pair } from '../lib/models/seq2seq/objective.ts';
import { batchSampler } from '../lib/models/training.ts';

export interface Model {
  folder: string;
  checkpoint: Checkpoint;
  encoder: TextEncoder;
  recipe: Recipe;
}

export async function loadModel(model: string): Promise<Model> {
  const files = isAbsolute(model)
    ? folderFiles(model)
    : hubFiles(hubName(model).id, (await identify(model)).revision!, console.error);
  const checkpoint = await readCheckpoint(files);
  const { defaults } = readConfig(JSON.parse(checkpoint.configText) as Record<string, unknown>, model).family;
  const folder = dirname(await requiredFile(files, 'config.json'));
  return { folder, checkpoint, encoder: new TextEncoder(checkpoint), recipe: { ...DEFAULTS, ...defaults } };
}

export function rowsOf(dataset: string, split: Split): Promise<Row[]> {
  const readStored = (): Promise<never> => Promise.reject(new Error('the benchmark reads no uploaded data'));
  return loadRows(builtinVersion(dataset)!, split, { readStored, report: console.error });
}

export async function trainingExamples(masking: Masking, trainFraction = 1): Promise<TrainingExample[]> {
  return prepareTraining(await rowsOf('vquanda', 'train'), { ...DEFAULTS, masking, trainFraction }).examples;
}

export async function testItems(masking: Masking, testLimit: number | null = null): Promise<TestItem[]> {
  return prepareTest(await rowsOf('vquanda', 'test'), { ...PROTOCOLS.standard, masking, testLimit }).items;
}

/** Of a decoder-only model, with the default prompt. */
export async function promptEncoder(checkpoint: Checkpoint, shots: number): Promise<PromptEncoder> {
  const prompting = drawPrompting(
    { ...DEFAULTS, masking: 'answer', shots },
    await trainingExamples('answer'),
  );
  const layout = decoderOnlyLayout(checkpoint, await readChatTemplate(checkpoint.files), shots);
  return new PromptEncoder(checkpoint, { ...prompting, layout });
}

/** The first `steps` batches of a real run; one epoch unless given. */
export function batchesOf(pairs: readonly Pair[], recipe: Recipe, steps?: number): Pair[][] {
  const batchAt = batchSampler(pairs.length, recipe);
  const length = steps ?? Math.ceil(pairs.length / recipe.batchSize);
  return Array.from({ length }, (_, step) => batchAt(step).map((index) => pairs[index]!));
}
