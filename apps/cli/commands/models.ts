import type { Command } from 'commander';
import type { Client } from '../../../lib/client/index.ts';
import { describeCut } from '../../../lib/client/wording.ts';
import type { OptionalField } from '../../../lib/domain/dataset.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { clientCommand, withClient, type ServerOptions } from '../connection.ts';
import { withEngineOption, withWorker, type WorkerOptions } from '../local-worker.ts';
import { note, printEither } from '../output.ts';
import { fileIn, requireEmpty, saveResponse } from '../save.ts';

async function exportModel(
  client: Client,
  id: string,
  folder: string,
  options: ServerOptions,
): Promise<void> {
  const { files } = await client.getModelFolder(id);
  for (const { name, sha256 } of files)
    await saveResponse(await client.downloadModelFile(id, name), fileIn(folder, name), sha256);
  printEither(
    options,
    { folder, files },
    () => `Wrote ${counted(files.length, 'file')} to ${folder}; README.md is the model card`,
  );
}

export function registerModels(program: Command): void {
  clientCommand(
    program,
    'export <experiment> <folder>',
    'write a trained model as a Hugging Face folder',
    'export EXPERIMENT my-model',
  )
    .option('--force', 'write into a folder that is not empty')
    .action(async (id: string, folder: string, options: ServerOptions & { force?: boolean }) => {
      await requireEmpty(folder, options.force);
      await withClient(options, (client) => exportModel(client, id, folder, options));
    });

  const verbalize = clientCommand(
    program,
    'verbalize <experiment> <question> <answer>',
    'have a trained model answer in a full sentence',
    'verbalize EXPERIMENT "What is the capital of Ghana?" Accra',
  );
  withEngineOption(verbalize)
    .option('--subject <text>', "the question's subject, for a model trained with answer+entity")
    .option('--relation <text>', 'for vogue, with --subject')
    .option('--query <text>', 'for vogue: SPARQL, in place of a subject and a relation')
    .action(
      (
        id: string,
        question: string,
        answer: string,
        options: WorkerOptions & Partial<Record<OptionalField, string>>,
      ) =>
        withClient(options, async (client) => {
          const { subject, relation, query } = options;
          const inputs = [{ question, answer, subject, relation, query }];
          const result = await withWorker(client, options, () => client.verbalize(id, { inputs }));
          printEither(options, result, ({ outputs }) => outputs[0]!.text);
          if (result.outputs[0]!.stopReason === 'length')
            note(`warning: the sentence is cut short: ${describeCut((await client.getExperiment(id)).spec)}`);
        }),
    );
}
