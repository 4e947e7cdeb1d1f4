import { basename, isAbsolute, resolve } from 'node:path';
import type { AddedSettings } from '../../../domain/spec.ts';
import { InvalidInputError, UnavailableError } from '../../../platform/errors.ts';
import { guessOrStop, nearest } from '../../../platform/guess.ts';
import { folderFiles, hubFiles } from '../../checkpoints/files.ts';
import { allowedFolder } from '../../checkpoints/folders.ts';
import { resolveRevision } from '../../checkpoints/hub/revision.ts';
import { type EncoderSize, parametersOf } from '../../families/bert/config.ts';
import { parseHubName } from '../../pretrained/names.ts';
import type { ScorerIdentity, ScorerOptions } from '../scorer.ts';
import { knownEncoder, SHORT_NAMES } from './known-models.ts';
import { readEncoderConfig, revisionOfFolder } from './source.ts';

/** The release whose scores these equal. */
const BERT_SCORE_VERSION = '0.3.13';

/** A folder's revision follows its content, so the path to it does not matter. */
export function signatureOf(model: string, revision: string, layer: number): string {
  const name = isAbsolute(model) ? basename(model) : model;
  return `model:${name}|rev:${revision}|layer:${layer}|idf:no|rescale:no|space:no|version:${BERT_SCORE_VERSION}`;
}

interface Found {
  model: string;
  /** Null when the model cannot be reached from here. */
  checkpoint: { revision: string; size: EncoderSize } | null;
}

async function findFolder(path: string): Promise<Found> {
  const [model, folder] = [resolve(path), await allowedFolder(path)];
  if (!folder) return { model, checkpoint: null };
  const files = folderFiles(folder);
  return {
    model,
    checkpoint: { size: await readEncoderConfig(files), revision: await revisionOfFolder(files) },
  };
}

async function findOnHub(given: string, report?: ScorerOptions['report']): Promise<Found> {
  const [name = '', ...rest] = given.split('@');
  const known = knownEncoder(name);
  const parsed = parseHubName([known?.id ?? name, ...rest].join('@'));
  if (!parsed) {
    const names = [...SHORT_NAMES.keys()];
    throw new InvalidInputError(
      `unknown bertScoreModel ${JSON.stringify(given)}${guessOrStop(nearest(given, names))} ` +
        `It is a hub id (owner/name), the absolute path of a folder, or one of: ${names.join(', ')}`,
    );
  }
  const { id: model } = parsed;
  if (known?.pinned && (rest.length === 0 || parsed.revision === known.pinned.commit))
    return { model, checkpoint: { revision: known.pinned.commit, size: known.pinned } };
  try {
    const { commit, warning } = await resolveRevision({ id: model, report }, parsed.revision);
    if (warning) report?.(warning);
    return {
      model,
      checkpoint: { revision: commit, size: await readEncoderConfig(hubFiles(model, commit, report)) },
    };
  } catch (error) {
    if (!(error instanceof UnavailableError)) throw error;
    report?.(error.message);
    return { model, checkpoint: null };
  }
}

export async function identify(
  { bertScoreModel, bertScoreLayer }: AddedSettings,
  report?: ScorerOptions['report'],
): Promise<ScorerIdentity> {
  const { model, checkpoint } = await (isAbsolute(bertScoreModel)
    ? findFolder(bertScoreModel)
    : findOnHub(bertScoreModel, report));
  const layer = bertScoreLayer ?? knownEncoder(model)?.layer;
  if (layer === undefined) {
    const range = checkpoint ? `, from 0 to ${checkpoint.size.layers}` : '';
    throw new InvalidInputError(
      `no layer of ${model} is known to be the best; name one as bertScoreLayer${range}`,
    );
  }
  if (checkpoint && layer > checkpoint.size.layers)
    throw new InvalidInputError(
      `bertScoreLayer is ${layer}, but ${model} has only ${checkpoint.size.layers} layers`,
    );
  const signature = checkpoint && signatureOf(model, checkpoint.revision, layer);
  const parameters = checkpoint && parametersOf({ ...checkpoint.size, layers: layer });
  return { metric: 'bertScore', model, revision: checkpoint?.revision ?? null, layer, signature, parameters };
}
