import { InvalidArgumentError, Option, type Command } from 'commander';
import { allItems } from '../../../lib/client/index.ts';
import { RATING_LIMITS, ratingNameSchema } from '../../../lib/domain/ratings.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import type { Rating, RatingOptions } from '../../../lib/protocol/ratings.ts';
import { writeAlpha, writeMean } from '../../../lib/reports/rating-wording.ts';
import { clientCommand, connected, type ServerOptions, withClient } from '../connection.ts';
import { encodingOption, readInput, wholeNumber } from '../input.ts';
import { columns, note, printEither } from '../output.ts';
import { readSheets } from '../ratings/read-sheets.ts';
import { DEFAULT_NAMES, SEPARATORS, writeSheet } from '../ratings/write-sheet.ts';

function moreNames(text: string, earlier: string[] = []): string[] {
  const names = [...earlier, ...text.split(',').map((name) => name.trim())];
  const [issue] = names.flatMap((name) => ratingNameSchema.safeParse(name).error?.issues ?? []);
  if (issue) throw new InvalidArgumentError(`${issue.message.replace(/^must/, 'A name must')}.`);
  if (new Set(names.map((name) => name.toLowerCase())).size < names.length)
    throw new InvalidArgumentError('A name is given twice.');
  return names;
}

function parseScale(text: string): [number, number] {
  const [, lowest, highest] = /^(-?\d{1,9})\s*(?:-|\.\.|to)\s*(-?\d{1,9})$/.exec(text) ?? [];
  if (Number(lowest) < Number(highest)) return [Number(lowest), Number(highest)];
  throw new InvalidArgumentError('Write its lowest and its highest number, as in 1-5 or -3..3.');
}

function sampleSize(text: string): number {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError('It must be at least 1.');
  return wholeNumber(text);
}

function withFactFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--better <end>', 'which numbers are good; at first, higher').choices(['higher', 'lower']),
    )
    .option('--model-labelled', 'a model or a tool gave them, not people; tables then say so');
}

function describeRatings(ratings: Rating[]): string {
  if (ratings.length === 0) return 'No ratings.';
  const rows = ratings.map((rating) => [
    rating.modelLabelled ? `${rating.name} (model-labelled)` : rating.name,
    writeMean(rating),
    rating.rows,
    rating.agreement.units > 0 ? writeAlpha(rating.agreement) : null,
    rating.owner,
    rating.raters.map(({ rater }) => rater).join(', '),
  ]);
  return columns([['name', 'mean', 'rows', 'alpha', 'owner', 'raters'], ...rows]);
}

async function upload(
  id: string,
  name: string,
  path: string,
  flags: ServerOptions & RatingOptions,
): Promise<void> {
  const { rater, better, modelLabelled } = flags;
  const file = await readInput(path, RATING_LIMITS.bytes);
  const rating = await withClient(flags, (client) =>
    client.putRating(id, name, file, { rater, better, modelLabelled }),
  );
  for (const warning of rating.warnings) note(`warning: ${warning}`);
  printEither(
    flags,
    rating,
    () => `${name} is now ${writeMean(rating)}, over ${counted(rating.rows, 'row')}`,
  );
}

export function registerRatings(program: Command): void {
  const ratings = program
    .command('ratings')
    .description('have people rate outputs blind, or store any numbers for them');

  clientCommand(
    ratings,
    'write <sheet> <experiments...>',
    'write a blind sheet of the outputs of some experiments or sweeps, and its key',
    'ratings write sheet.csv SWEEP',
    'ratings write sheet.csv EXPERIMENT EXPERIMENT --rows 50 --name correct --scale 0-1',
  )
    .option('--rows <number>', 'how many test rows to draw', sampleSize, 100)
    .option('--seed <number>', 'of the sample and the order', wholeNumber, 1)
    .option(
      '--name <name>',
      `what is rated; may be repeated (default: ${DEFAULT_NAMES.join(', ')})`,
      moreNames,
    )
    .addOption(new Option('--scale <range>', 'of the ratings').argParser(parseScale).default([1, 5], '1-5'))
    .option('--references', "also show each row's first reference")
    .addOption(
      new Option('--separator <name>', 'Excel wants semicolons where decimals have a comma')
        .choices(Object.keys(SEPARATORS))
        .default('comma'),
    )
    .option('--force', 'replace a sheet and a key that exist')
    .action(writeSheet);

  withFactFlags(
    clientCommand(
      ratings,
      'read <key> <sheets...>',
      'store the ratings of filled sheets',
      'ratings read sheet.key.json rater-1.csv rater-2.csv',
    ),
  )
    .option(
      '--rater <name>',
      "in place of the file's name; give it once, or once for each sheet",
      (name: string, earlier?: string[]) => [...(earlier ?? []), name],
    )
    .option('--replace', 'change ratings that the same rater has given before')
    .addOption(encodingOption())
    .action(readSheets);

  withFactFlags(
    clientCommand(
      ratings,
      'upload <experiment> <name> <file>',
      'store one number for each prediction: one a line, or a JSON list',
      'ratings upload EXPERIMENT comet scores.txt --model-labelled',
    ),
  )
    .option('--rater <name>', 'who or what gave them; their earlier numbers are replaced')
    .action(upload);

  clientCommand(
    ratings,
    'list <experiment>',
    "list an experiment's ratings",
    'ratings list EXPERIMENT',
  ).action(
    connected(async (client, id: string, options: ServerOptions) =>
      printEither(options, await allItems((page) => client.listRatings(id, page)), describeRatings),
    ),
  );

  clientCommand(ratings, 'delete <experiment> <name>', 'delete a rating', 'ratings delete EXPERIMENT fluency')
    .option('--rater <name>', "only this rater's numbers")
    .action(
      connected(
        async (client, id: string, name: string, options: ServerOptions & Pick<RatingOptions, 'rater'>) => {
          const { rater } = options;
          await client.deleteRating(id, name, { rater });
          printEither(
            options,
            { id, name, rater, deleted: true },
            () => `Deleted ${name}${rater ? ` by ${rater}` : ''}`,
          );
        },
      ),
    );
}
