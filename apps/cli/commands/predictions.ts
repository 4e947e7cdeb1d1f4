import type { Command } from 'commander';
import { allItems, type UploadedPredictions } from '../../../lib/client/index.ts';
import { describeReading } from '../../../lib/client/wording.ts';
import { aboutUpload, nameOfUpload, UPLOADED_PREFIX } from '../../../lib/domain/upload.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { FILE_BYTES, type OutputsQuery } from '../../../lib/protocol/uploads.ts';
import { clientCommand, withClient, type ServerOptions, connected } from '../connection.ts';
import { readInput, readOptionsOf, wholeNumber, withReadFlags, type ReadFlags } from '../input.ts';
import { columns, note, printEither } from '../output.ts';
import { registerReading } from './read-predictions.ts';

function describeUploads(uploads: UploadedPredictions[]): string {
  const rows = uploads.map(({ model, dataset, seed, rows: count, owner }) => [
    model,
    dataset,
    seed,
    count,
    owner,
  ]);
  if (rows.length === 0) return 'No uploads.';
  return [
    columns([['model', 'dataset', 'seed', 'rows', 'owner'], ...rows]),
    ...uploads.flatMap((upload) =>
      upload.warnings.map((warning) => `warning: ${aboutUpload(upload, warning)}`),
    ),
  ].join('\n');
}

export function registerPredictions(program: Command): void {
  const predictions = program
    .command('predictions')
    .description('read and download predictions, or upload those made elsewhere');

  registerReading(predictions);

  const uploading = clientCommand(
    predictions,
    'upload <name> <dataset> <file>',
    "upload another system's predictions for a test split: one a line, or records",
    'predictions upload my-llm vquanda outputs.txt',
  );
  withReadFlags(uploading, 'prediction or question')
    .option('--seed <number>', 'for a system that was run with several seeds', wholeNumber)
    .option('--test-limit <rows>', 'the file covers only the first so many rows', wholeNumber)
    .action(
      async (
        name: string,
        dataset: string,
        path: string,
        options: ServerOptions & OutputsQuery & ReadFlags,
      ) => {
        const file = await readInput(path, FILE_BYTES.predictions);
        const query = { seed: options.seed, testLimit: options.testLimit, ...readOptionsOf(options) };
        const upload = await withClient(options, (client) =>
          client.uploadPredictions(name, dataset, file, query),
        );
        note(describeReading(path, upload.read));
        for (const warning of upload.warnings) note(`warning: ${warning}`);
        printEither(
          options,
          upload,
          ({ rows, model }) =>
            `Stored ${counted(rows, 'prediction')}; a sweep names them as the model ${model}`,
        );
      },
    );

  clientCommand(
    predictions,
    'delete <name> <dataset>',
    'delete uploaded predictions that no sweep uses',
    'predictions delete my-llm vquanda --seed 2',
  )
    .option('--seed <number>', 'the one that they were uploaded with', wholeNumber)
    .action(
      connected(async (client, name: string, dataset: string, options: ServerOptions & OutputsQuery) => {
        const { seed } = options;
        await client.deletePredictions(name, dataset, { seed });
        const upload = { model: UPLOADED_PREFIX + name, dataset, seed: seed ?? null };
        printEither(options, { ...upload, deleted: true }, () => `Deleted ${nameOfUpload(upload)}`);
      }),
    );

  clientCommand(predictions, 'uploads', 'list the uploaded predictions', 'predictions uploads').action(
    connected(async (client, options: ServerOptions) =>
      printEither(options, await allItems((page) => client.listSystems(page)), describeUploads),
    ),
  );
}
