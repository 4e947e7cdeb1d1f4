// From a trained model's Hugging Face folder to one that `loadVerbalizer` takes.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { copyFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { LaidOutPrompting } from '../../domain/prompt.ts';
import type { Spec } from '../../domain/spec.ts';
import { readJson } from '../../models/checkpoints/json-file.ts';
import { readManifest } from '../../models/checkpoints/manifest.ts';
import { readConfig } from '../../models/pretrained/config.ts';
import { MarkedTokenizer } from '../../models/pretrained/tokenizer.ts';
import { PROMPTING_FILE, readPrompting } from '../../models/prompts/stored.ts';
import { makeFolder } from '../../platform/folders.ts';
import { packagePath } from '../../platform/paths.ts';
import { type Description, DESCRIPTION_FILE, DESCRIPTION_VERSIONS } from '../description.ts';

/** The exporter also writes the merged decoder's two halves, which nothing reads. */
const GRAPHS = ['encoder_model.onnx', 'decoder_model_merged.onnx'];
const COPIED = ['generation_config.json', 'tokenizer.json', 'tokenizer_config.json'];

async function describe(trained: string, spec: Spec): Promise<Description> {
  const { blueprint } = readConfig(await readJson(join(trained, 'config.json')), spec.model);
  const prompting = existsSync(join(trained, PROMPTING_FILE))
    ? ((await readPrompting(trained)) as LaidOutPrompting)
    : undefined;
  const tokenizer = new MarkedTokenizer(await readJson(join(trained, 'tokenizer.json')), spec.model, {
    addsMarkers: !prompting,
  });
  const { outputIds = null } = await readManifest(trained);
  return {
    formatVersion: DESCRIPTION_VERSIONS[prompting ? 'prompted' : 'plain'],
    masking: spec.masking,
    case: spec.case,
    beams: spec.beams,
    maxNewTokens: spec.maxNewTokens,
    sourcePrefix: blueprint.sourcePrefix,
    tokens: blueprint.tokens,
    maxLength: Number.isFinite(blueprint.maxLength) ? blueprint.maxLength : null,
    tokenCount: tokenizer.size,
    outputIds: outputIds as number[] | null,
    prompting,
  };
}

export interface Conversion {
  python: string;
  spec: Spec;
  /** The folders that it reads, fills, and may litter. */
  trained: string;
  target: string;
  scratch: string;
  signal?: AbortSignal;
}

export async function convert({ python, spec, trained, target, scratch, signal }: Conversion): Promise<void> {
  const description = await describe(trained, spec);
  const script = packagePath('lib', 'verbalizer', 'exporter', 'to_onnx.py');
  const env = { ...process.env, HF_HUB_OFFLINE: '1', CUDA_VISIBLE_DEVICES: '' };
  await promisify(execFile)(python, ['-I', script, trained, scratch], {
    env,
    signal,
    maxBuffer: 2 ** 26,
  }).catch((error: { stderr?: string; signal?: string }) => {
    const cause = error.signal
      ? `it was ended by ${error.signal}, perhaps for lack of memory`
      : error.stderr?.trim().split('\n').slice(-4).join('\n');
    throw new Error(`the ONNX exporter failed: ${cause}`, { cause: error });
  });
  await makeFolder(join(target, 'onnx'));
  for (const name of GRAPHS) await rename(join(scratch, name), join(target, 'onnx', name));
  // The exporter's spells out the defaults, such as T5's count of decoder layers, which the runtime does not know.
  await rename(join(scratch, 'config.json'), join(target, 'config.json'));
  for (const name of COPIED) await copyFile(join(trained, name), join(target, name));
  await writeFile(join(target, DESCRIPTION_FILE), `${JSON.stringify(description)}\n`);
}
