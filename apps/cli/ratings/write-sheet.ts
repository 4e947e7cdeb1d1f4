import { existsSync } from 'node:fs';
import { format, parse } from 'node:path';
import { allItems, type Client, type Experiment } from '../../../lib/client/index.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { blindSheet, type RatedSystem, type SheetOptions } from '../../../lib/reports/rating-sheet.ts';
import { type ServerOptions, withClient } from '../connection.ts';
import { note, printEither } from '../output.ts';
import { saveResponse } from '../save.ts';
import { sweepIdOf } from '../sweep-names.ts';

export const SEPARATORS = { comma: ',', semicolon: ';', tab: '\t' } as const;

export const DEFAULT_NAMES = ['fluency', 'adequacy'];

export interface WriteFlags extends ServerOptions, Pick<SheetOptions, 'rows' | 'seed' | 'scale'> {
  name?: string[];
  references?: boolean;
  separator: keyof typeof SEPARATORS;
  force?: boolean;
}

/** A sweep stands for all its results. */
async function experimentsNamed(client: Client, given: string): Promise<Experiment[]> {
  if (/^ex_[0-9a-f]+$/.test(given)) {
    const experiment = await client.getExperiment(given);
    if (experiment.status === 'succeeded') return [experiment];
    throw new InvalidInputError(`the experiment ${given} has no result: its status is ${experiment.status}`);
  }
  const sweepId = await sweepIdOf(client, given);
  const all = await allItems((page) => client.listExperiments(sweepId, page));
  const finished = all.filter(({ status }) => status === 'succeeded');
  if (finished.length === 0) throw new InvalidInputError(`the sweep ${given} has no result yet`);
  if (finished.length < all.length)
    note(
      `warning: ${counted(all.length - finished.length, 'experiment')} of ${given} without a result left out`,
    );
  return finished;
}

async function chooseExperiments(client: Client, names: string[]): Promise<[Experiment, ...Experiment[]]> {
  const byResult = new Map<string, Experiment>();
  for (const given of names)
    for (const one of await experimentsNamed(client, given)) byResult.set(one.provenance.evaluationKey, one);
  const [first, ...others] = [...byResult.values()] as [Experiment, ...Experiment[]];
  const stranger = others.find(
    ({ provenance }) => provenance.testData.test !== first.provenance.testData.test,
  );
  if (stranger) {
    const [one, other] = [first, stranger].map(({ id, spec }) => `${id} (${spec.testDataset})`);
    throw new InvalidInputError(
      `${one} and ${other} have different test rows; write a sheet for each test set`,
    );
  }
  return [first, ...others];
}

export async function writeSheet(file: string, names: string[], flags: WriteFlags): Promise<void> {
  const { dir, name, ext } = parse(file);
  if (!/^\.(?:csv|tsv|txt)$/i.test(ext))
    throw new InvalidInputError(`the sheet comes first and is a text file, such as sheet.csv, not ${file}`);
  const keyFile = format({ dir, name, ext: '.key.json' });
  const existing = [file, keyFile].find((one) => existsSync(one));
  if (existing && !flags.force)
    throw new InvalidInputError(`${existing} exists; name another file, or pass --force`);

  const systems: RatedSystem[] = [];
  const experiments = await withClient(flags, async (client) => {
    const chosen = await chooseExperiments(client, names);
    for (const { id } of chosen)
      systems.push({ id, predictions: await allItems((page) => client.listPredictions(id, page)) });
    return chosen;
  });
  const lowered = new Set(experiments.map(({ spec }) => spec.case)).size > 1;
  const { sheet, key, unshared } = blindSheet(systems, {
    ...flags,
    names: flags.name ?? DEFAULT_NAMES,
    references: flags.references ?? false,
    separator: SEPARATORS[ext.toLowerCase() === '.tsv' ? 'tab' : flags.separator],
    lowered,
  });
  await saveResponse(new Response(`${JSON.stringify(key, null, 1)}\n`), keyFile);
  await saveResponse(new Response(sheet), file);

  if (lowered) note('Capitals would give away the systems that keep them, so all outputs are in lower case.');
  if (unshared > 0)
    note(
      `Not drawn from, since a system lacks them or had another answer: ${counted(unshared, 'test row')}.`,
    );
  const [rows, items] = [new Set(key.items.map(({ row }) => row)).size, key.items.length];
  printEither(
    flags,
    { sheet: file, key: keyFile, experiments: systems.map(({ id }) => id), rows, items },
    () =>
      [
        `Wrote ${file}: ${counted(rows, 'test row')} of ${counted(systems.length, 'system')}, with ${whole(items)} distinct outputs to rate.`,
        `Give each rater a copy, and keep ${keyFile} from them: it names the systems. Then:`,
        `  verbalab ratings read ${keyFile} RATER.csv ...`,
      ].join('\n'),
  );
}
