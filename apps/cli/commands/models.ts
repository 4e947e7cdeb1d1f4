import { Option, type Command } from 'commander';
import type { Client } from '../../../lib/client/index.ts';
import { describeCut } from '../../../lib/client/wording.ts';
import type { OptionalField } from '../../../lib/domain/dataset.ts';
import { DAMAGE_NOTE } from '../../../lib/domain/results.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { clientCommand, withClient } from '../connection.ts';
import { withReadFlags } from '../input.ts';
import { withEngineOption, withWorker, type WorkerOptions } from '../local-worker.ts';
import { downloadModel, makeWhole } from '../models/download.ts';
import { withStagedFolder } from '../models/staged-folder.ts';
import type { FileOptions } from '../models/verbalize-file.ts';
import { note, printEither } from '../output.ts';
import { requireEmpty } from '../save.ts';

interface ExportOptions extends WorkerOptions {
  format: 'safetensors' | 'onnx';
  merge?: boolean;
  force?: boolean;
}

type VerbalizeOptions = FileOptions & Partial<Record<OptionalField | 'file', string>>;

async function exportModel(
  client: Client,
  id: string,
  folder: string,
  options: ExportOptions,
): Promise<void> {
  if (options.format === 'onnx')
    return (await import('../models/export-onnx.ts')).exportOnnx(client, id, folder, options);
  const [{ spec }, stored] = [await client.getExperiment(id), await client.getModelFolder(id)];
  if (options.merge && spec.adapter !== 'lora')
    throw new InvalidInputError(`--merge is for an adapter, and this ${spec.model} has none`);
  const files = await withStagedFolder(folder, async ({ staged }) => {
    await downloadModel(client, id, stored.files, staged);
    if (spec.adapter === 'lora' && !options.merge) return stored.files;
    return makeWhole(staged, stored.files, spec);
  });
  printEither(
    options,
    { folder, files },
    () => `Wrote ${counted(files.length, 'file')} to ${folder}; README.md is the model card`,
  );
}

async function verbalize(
  id: string,
  question: string | undefined,
  answer: string | undefined,
  options: VerbalizeOptions,
): Promise<void> {
  const { file, subject, relation, query } = options;
  if (file !== undefined && question === undefined)
    return (await import('../models/verbalize-file.ts')).verbalizeFile(id, file, options);
  if (file !== undefined || question === undefined || answer === undefined)
    throw new InvalidInputError('give either a question and its answer, or --file');
  if ((options.output ?? options.column ?? options.encoding ?? options.force) !== undefined)
    throw new InvalidInputError('--output, --force, --column and --encoding go with --file');
  await withClient(options, async (client) => {
    const inputs = [{ question, answer, subject, relation, query }];
    const result = await withWorker(client, options, () => client.verbalize(id, { inputs }));
    const { text, stopReason, damaged } = result.outputs[0]!;
    printEither(options, result, () => text);
    if (stopReason === 'length')
      note(`warning: the sentence is cut short: ${describeCut((await client.getExperiment(id)).spec)}`);
    if (damaged) note(`warning: ${DAMAGE_NOTE}`);
  });
}

export function registerModels(program: Command): void {
  const exporting = clientCommand(
    program,
    'export <experiment> <folder>',
    'write a trained model as a Hugging Face folder, or as ONNX',
    'export EXPERIMENT my-model',
    'export EXPERIMENT my-model --merge',
    'export EXPERIMENT my-model --format onnx',
  );
  withEngineOption(exporting)
    .addOption(
      new Option('--format <name>', 'onnx is for verbalab/verbalizer, and sets up its exporter on first use')
        .choices(['safetensors', 'onnx'])
        .default('safetensors'),
    )
    .option('--merge', "write a LoRA adapter into its base model's weights, so that it loads without peft")
    .option('--force', 'write into a folder that is not empty')
    .action(async (id: string, folder: string, options: ExportOptions) => {
      await requireEmpty(folder, options.force);
      await withClient(options, (client) => exportModel(client, id, folder, options));
    });

  const verbalizing = clientCommand(
    program,
    'verbalize <experiment> [question] [answer]',
    'have a trained model answer in a full sentence, once or for each row of a file',
    'verbalize EXPERIMENT "What is the capital of Ghana?" Accra',
    'verbalize EXPERIMENT --file questions.csv --output sentences.csv',
  );
  withEngineOption(verbalizing)
    .option('--subject <text>', "the question's subject, for a model trained with answer+entity")
    .option('--relation <text>', 'for vogue, with --subject')
    .option('--query <text>', 'for vogue: SPARQL, in place of a subject and a relation')
    .addOption(
      new Option('--file <file>', 'questions and answers, in any format that a dataset may have').conflicts([
        'subject',
        'relation',
        'query',
      ]),
    )
    .option('--output <file>', 'a .csv or .jsonl file; after a stop, the same command goes on with it')
    .option('--force', 'replace that file');
  withReadFlags(verbalizing, 'question, answer, subject, relation or query').action(verbalize);
}
