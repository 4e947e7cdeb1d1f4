// A cell's longest prompts are measured at submission, to spare its author the queue. Its trainer measures them all.
import { isAbsolute } from 'node:path';
import { loadRowsOffline } from '../datasets/load.ts';
import { prepareTest } from '../datasets/test-items.ts';
import { prepareTraining } from '../datasets/training.ts';
import type { DatasetVersion, DataSource } from '../domain/dataset.ts';
import { isEndpoint } from '../domain/endpoint.ts';
import type { ModelInput, TrainingExample } from '../domain/example.ts';
import { spell } from '../domain/marked-text.ts';
import type { Objection, Spec } from '../domain/spec.ts';
import { hubFiles } from '../models/checkpoints/files.ts';
import { type Base, baseFiles, baseOf } from '../models/pretrained/base.ts';
import { readUnweighted, type Unweighted } from '../models/pretrained/unweighted.ts';
import { PromptEncoder } from '../models/prompts/encoder.ts';
import { refuseLongExamples, refuseLongItems } from '../models/prompts/lengths.ts';
import { openPrompting } from '../models/prompts/open.ts';
import { drawPrompting } from '../models/prompts/shots.ts';
import { InvalidInputError, UnavailableError } from '../platform/errors.ts';
import { memo } from '../platform/memo.ts';

export interface Trial {
  spec: Spec;
  modelRevision: string | null;
  training: DatasetVersion;
  test: DatasetVersion;
}

const MEASURED_ROWS = 10;
const KEPT_MILLISECONDS = 60_000;

const formats = memo<Unweighted>(1, () => KEPT_MILLISECONDS);

/** Without `report`, a busy hub is not waited for. */
async function readFormat(base: Base): Promise<Unweighted> {
  const files = isAbsolute(base.name)
    ? await baseFiles(base, () => undefined)
    : hubFiles(base.name, base.revision);
  return readUnweighted(files, { prompted: true });
}

function longest<Item>(
  items: readonly Item[],
  inputOf: (item: Item) => ModelInput | TrainingExample,
): Item[] {
  const sized = items.map((item) => {
    const input = inputOf(item);
    return {
      item,
      size: Buffer.byteLength(spell([...input.source, ...('target' in input ? input.target : [])])),
    };
  });
  return sized
    .toSorted((a, b) => b.size - a.size)
    .slice(0, MEASURED_ROWS)
    .map(({ item }) => item);
}

async function tryPrompts({ spec, modelRevision, training, test }: Trial, source: DataSource): Promise<void> {
  // A corrected split may take a download.
  const rows = spec.trainVariant === 'raw' && (await loadRowsOffline(training, 'train', source));
  if (!rows) return;
  const { examples } = prepareTraining(rows, spec);
  if (isEndpoint(spec.model) || modelRevision === null) return void drawPrompting(spec, examples);
  const base = baseOf(spec.model, modelRevision);
  const format = await formats([base], () => readFormat(base));
  const prompting = await openPrompting({ recipe: spec, examples }, format);
  if (!prompting) return;
  const encoder = new PromptEncoder(format, prompting);
  const testRows = spec.testVariant === 'raw' && (await loadRowsOffline(test, 'test', source));
  const { items } = prepareTest(testRows || [], spec);
  refuseLongItems(
    encoder,
    longest(items, ({ input }) => input),
    'test',
  );
  if (spec.epochs === 0) return;
  refuseLongExamples(
    encoder,
    longest(examples, (example) => example),
    rows,
    'training',
  );
}

/** None where the data or the tokenizer is not to be had. */
export async function objectionsToPrompts(trial: Trial, source: DataSource): Promise<Objection[]> {
  try {
    await tryPrompts(trial, source);
    return [];
  } catch (error) {
    if (error instanceof UnavailableError) return [];
    if (!(error instanceof InvalidInputError)) throw error;
    return [{ setting: trial.spec.shots > 0 ? 'shots' : 'prompt', message: error.message }];
  }
}
