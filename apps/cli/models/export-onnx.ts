import { copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '../../../lib/client/index.ts';
import type { ArtifactFile } from '../../../lib/domain/attempt.ts';
import { MANIFEST_FILE } from '../../../lib/models/checkpoints/manifest.ts';
import { NAMED_FAMILIES } from '../../../lib/models/registry.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { MODEL_CARD } from '../../../lib/protocol/models.ts';
import { diskFolder } from '../../../lib/verbalizer/disk-folder.ts';
import { convert } from '../../../lib/verbalizer/exporter/convert.ts';
import { installExporter, installRuntime, libraryIn } from '../../../lib/verbalizer/exporter/set-up.ts';
import { openVerbalizer } from '../../../lib/verbalizer/verbalizer.ts';
import type { WorkerOptions } from '../local-worker.ts';
import { note, printEither } from '../output.ts';
import { downloadModel, makeWhole } from './download.ts';
import { compareOutputs, describeCheck, sampleOutputs } from './onnx-check.ts';
import { withStagedFolder } from './staged-folder.ts';

/** An ONNX file holds 2 GiB, and the decoder is one file. */
const MAX_WEIGHT_BYTES = 2e9;

const readme = (id: string, check: string): string => `# An answer verbalizer, as ONNX

From the verbalab experiment ${id}. ${check}

\`\`\`js
// npm install --ignore-scripts @huggingface/transformers, beside verbalab
import { loadVerbalizer } from 'verbalab/verbalizer';

const verbalizer = await loadVerbalizer('PATH/TO/THIS/FOLDER');
console.log(await verbalizer.verbalize({ question: 'What is the capital of Ghana?', answer: 'Accra' }));
\`\`\`

[The model card](model-card.md) has its settings and scores. The card's Python is for an export without \`--format onnx\`.
`;

function checkSize(model: string, files: readonly ArtifactFile[]): void {
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  if (bytes > MAX_WEIGHT_BYTES)
    throw new InvalidInputError(
      `${model} has ${(bytes / 1e9).toFixed(1)} GB of weights, and the limit for ONNX is ${MAX_WEIGHT_BYTES / 1e9} GB`,
    );
}

async function isDecoderOnly(client: Client, id: string): Promise<boolean> {
  const manifest = await client.downloadModelFile(id, MANIFEST_FILE);
  return ((await manifest.json()) as { decoderOnly?: boolean }).decoderOnly === true;
}

export async function exportOnnx(
  client: Client,
  id: string,
  folder: string,
  options: WorkerOptions,
): Promise<void> {
  const { spec } = await client.getExperiment(id);
  if (NAMED_FAMILIES.some(({ names }) => names.includes(spec.model)))
    throw new InvalidInputError(
      `${spec.model} is a baseline, and only a fine-tuned T5 or BART can be exported as ONNX`,
    );
  const { files } = await client.getModelFolder(id);
  checkSize(spec.model, files);
  if (await isDecoderOnly(client, id))
    throw new InvalidInputError(
      `${spec.model} is a decoder-only model, and only T5 and BART can be exported as ONNX; leave out --format`,
    );
  // Before the long steps, since it may be refused.
  const sample = await sampleOutputs(client, id, options);
  const [python, runtime] = [await installExporter(note), await installRuntime(note)];

  const check = await withStagedFolder(folder, async ({ staged, scratch, signal }) => {
    const trained = join(scratch, 'trained');
    await downloadModel(client, id, files, trained);
    checkSize(spec.model, await makeWhole(trained, files, spec));
    note(`converting ${spec.model}`);
    await convert({ python, spec, trained, target: staged, scratch: join(scratch, 'graphs'), signal });
    note('checking its outputs');
    const verbalizer = await openVerbalizer(libraryIn(runtime), diskFolder(staged));
    const compared = await compareOutputs(verbalizer, sample, spec).finally(() => verbalizer.dispose());
    await copyFile(join(trained, MODEL_CARD), join(staged, 'model-card.md'));
    await writeFile(join(staged, 'README.md'), readme(id, describeCheck(compared)));
    return compared;
  });
  printEither(options, { folder, check }, () => `Wrote an ONNX model to ${folder}. ${describeCheck(check)}`);
}
