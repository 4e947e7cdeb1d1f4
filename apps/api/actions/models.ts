import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type { ArtifactFile } from '../../../lib/domain/attempt.ts';
import { isEndpoint } from '../../../lib/domain/endpoint.ts';
import { settingsOf } from '../../../lib/domain/spec.ts';
import { isUploaded } from '../../../lib/domain/upload.ts';
import { MANIFEST_FILE, readManifest } from '../../../lib/models/checkpoints/manifest.ts';
import { PROMPTING_FILE } from '../../../lib/models/prompts/stored.ts';
import {
  MODEL_CARD,
  type ModelFolder,
  type Verbalization,
  type VerbalizeRequest,
} from '../../../lib/protocol/models.ts';
import { modelCard } from '../../../lib/reports/model-card.ts';
import { DamagedArtifactError, fetchFiles } from '../../../lib/store/artifacts/files.ts';
import { useArtifacts } from '../../../lib/store/artifacts/ledger.ts';
import { ConflictError, NotFoundError } from '../../../lib/store/database/errors.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { finishedEvaluationOf, getExperiment } from '../../../lib/store/queries/experiments.ts';
import { verbalize } from '../../../lib/store/scheduler/verbalize.ts';

async function findModel(store: Store, experimentId: string): ReturnType<typeof finishedEvaluationOf> {
  const evaluation = await finishedEvaluationOf(store, experimentId);
  const { model } = evaluation.spec;
  if (isUploaded(model)) throw new ConflictError(`${model} is a file of predictions, not a model`);
  return evaluation;
}

export async function verbalizeInputs(
  store: Store,
  experimentId: string,
  { inputs }: VerbalizeRequest,
  signal: AbortSignal,
): Promise<Verbalization> {
  const { trainingKey, spec } = await findModel(store, experimentId);
  const order = { inputs, ...settingsOf(spec, ['decoding']) };
  return { outputs: await verbalize(store, trainingKey, order, signal) };
}

interface StoredWeights {
  path: string;
  files: ArtifactFile[];
}

async function findWeights(store: Store, experimentId: string): Promise<StoredWeights> {
  const { trainingKey, spec } = await findModel(store, experimentId);
  if (isEndpoint(spec.model))
    throw new ConflictError(`${spec.model} is served elsewhere, and has no weights to export`);
  const [weights] = await useArtifacts(store.db, trainingKey, 'weights');
  if (!weights)
    throw new NotFoundError(
      'no weights are stored for this experiment: it was imported, or they have expired',
    );
  if (weights.files.length === 0) throw new ConflictError(`${spec.model} has no weights to export`);
  return { path: weights.path, files: weights.files.filter(({ name }) => name !== MODEL_CARD) };
}

/** `use` gets the folder of a local copy, which may go once it returns. */
async function withFile<Result>(
  store: Store,
  path: string,
  file: ArtifactFile,
  use: (folder: string) => Promise<Result>,
): Promise<Result> {
  try {
    return await use(await fetchFiles(store.artifacts, path, [file]));
  } catch (error) {
    if (!(error instanceof DamagedArtifactError)) throw error;
    throw new ConflictError(`the stored weights are damaged: ${error.message}`);
  } finally {
    await store.artifacts.release(path);
  }
}

async function cardOf(store: Store, experimentId: string, { path, files }: StoredWeights): Promise<Buffer> {
  const experiment = await getExperiment(store, experimentId);
  const named = (wanted: string): ArtifactFile | undefined => files.find(({ name }) => name === wanted);
  const prompted = named(PROMPTING_FILE) !== undefined;
  const manifest = prompted ? named(MANIFEST_FILE) : undefined;
  const decoderOnly = manifest && (await withFile(store, path, manifest, readManifest)).decoderOnly === true;
  return Buffer.from(
    modelCard(experiment, { prompted, decoderOnly, adapter: experiment.spec.adapter === 'lora' }),
  );
}

export async function describeModelFolder(store: Store, experimentId: string): Promise<ModelFolder> {
  const weights = await findWeights(store, experimentId);
  const card = await cardOf(store, experimentId, weights);
  return {
    files: [
      ...weights.files,
      { name: MODEL_CARD, bytes: card.length, sha256: createHash('sha256').update(card).digest('hex') },
    ],
  };
}

export async function openModelFile(store: Store, experimentId: string, name: string): Promise<Readable> {
  const { path, files } = await findWeights(store, experimentId);
  if (name === MODEL_CARD) return Readable.from([await cardOf(store, experimentId, { path, files })]);
  const file = files.find((candidate) => candidate.name === name);
  if (!file) throw new NotFoundError(`the model has no file ${JSON.stringify(name)}`);
  // An open file stays readable after its local copy is released.
  return (await withFile(store, path, file, (folder) => open(join(folder, file.name)))).createReadStream();
}
