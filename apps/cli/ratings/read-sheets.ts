import { allItems, type Client } from '../../../lib/client/index.ts';
import type { RatingKey } from '../../../lib/domain/rating-key.ts';
import type { RatingValues } from '../../../lib/domain/ratings.ts';
import { may } from '../../../lib/domain/roles.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { grouped } from '../../../lib/platform/grouped.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import type { RatingOptions } from '../../../lib/protocol/ratings.ts';
import { shownOutput } from '../../../lib/reports/rating-sheet.ts';
import { type ServerOptions, withClient } from '../connection.ts';
import { columns, note, printEither } from '../output.ts';
import { gatherRatings, type Given, readKey } from './gather.ts';

export interface ReadSheetFlags extends ServerOptions, Omit<RatingOptions, 'rater'> {
  rater?: string[];
  encoding?: string;
  replace?: boolean;
}

interface Change {
  id: string;
  name: string;
  rater: string;
  values: RatingValues;
  /** Those that are stored with another number. */
  replaced: (Given & { stored: number })[];
}

/** By test row, the place of its prediction. Throws unless the experiment still has the outputs that were rated. */
async function placesIn(client: Client, id: string, key: RatingKey): Promise<Map<number, number>> {
  const predictions = await allItems((page) => client.listPredictions(id, page));
  const places = new Map(predictions.map(({ row }, place) => [row, place]));
  for (const { row, output } of key.items.filter(({ experiments }) => experiments.includes(id))) {
    const stored = predictions[places.get(row) ?? -1];
    if (!stored || shownOutput(stored.hypothesis, key.lowered) !== output)
      throw new InvalidInputError(`row ${row} of ${id} does not have the output that the key gives it`);
  }
  return places;
}

/** A sheet adds to what its rater has rated before, since a study may come in batches. */
async function changesOf(client: Client, id: string, key: RatingKey, given: Given[]): Promise<Change[]> {
  const places = await placesIn(client, id, key);
  const [caller, held] = [await client.getCaller(), await allItems((page) => client.listRatings(id, page))];
  const changes: Change[] = [];
  for (const [name, ofName] of grouped(given, (one) => one.name)) {
    const rating = held.some((one) => one.name === name) ? await client.getRating(id, name) : null;
    if (rating && !may(caller, 'write', rating.owner)) {
      throw new InvalidInputError(
        `the rating "${name}" of ${id} belongs to ${rating.owner}; ` +
          'give yours another name, in the key and in the heading of its column',
      );
    }
    for (const [rater, own] of grouped(ofName, (one) => one.rater)) {
      const values =
        rating?.raters.find((one) => one.rater === rater)?.values ?? Array.from(places, () => null);
      const replaced: Change['replaced'] = [];
      for (const one of own) {
        const place = places.get(one.item.row)!;
        const stored = values[place] ?? null;
        if (stored !== null && stored !== one.value) replaced.push({ ...one, stored });
        values[place] = one.value;
      }
      changes.push({ id, name, rater, values, replaced });
    }
  }
  return changes;
}

function refuseReplacing(changes: readonly Change[]): void {
  const [first] = changes.flatMap(({ replaced }) => replaced);
  if (!first) return;
  throw new InvalidInputError(
    `${first.where}: the ${first.name} is ${first.value}, but ${first.rater} has given it ${first.stored} before. ` +
      'Pass --replace if the sheet corrects that, or --rater if it is from someone else',
  );
}

/** Everything is checked before anything is stored, and storing the same sheets again changes nothing. */
export async function readSheets(keyFile: string, files: string[], flags: ReadSheetFlags): Promise<void> {
  const key = await readKey(keyFile);
  const { given, warnings } = await gatherRatings(key, files, flags);
  const experiments = [...new Set(given.flatMap(({ item }) => item.experiments))];
  await withClient(flags, async (client) => {
    const changes: Change[] = [];
    for (const id of experiments) {
      const own = given.filter(({ item }) => item.experiments.includes(id));
      changes.push(...(await changesOf(client, id, key, own)));
    }
    if (!flags.replace) refuseReplacing(changes);
    const { better, modelLabelled } = flags;
    for (const { id, name, rater, values } of changes)
      warnings.push(...(await client.putRating(id, name, values, { rater, better, modelLabelled })).warnings);
  });
  const raters = [...grouped(given, ({ rater }) => rater)].map(([rater, own]) => ({
    rater,
    rated: Object.fromEntries(key.names.map((name) => [name, own.filter((one) => one.name === name).length])),
  }));
  for (const warning of new Set(warnings)) note(`warning: ${warning}`);
  printEither(
    flags,
    { experiments, items: key.items.length, raters, warnings: [...new Set(warnings)] },
    () => {
      const rows = raters.map(({ rater, rated }) => [
        rater,
        ...Object.values(rated).map((count) => `${whole(count)} of ${whole(key.items.length)}`),
      ]);
      return [
        columns([['rater', ...key.names], ...rows]),
        `Stored for ${counted(experiments.length, 'experiment')}. Tables show them with --metric ${key.names.join()}, ` +
          'and `verbalab table SWEEP ratings` says how well the raters and the scores agree.',
      ].join('\n');
    },
  );
}
