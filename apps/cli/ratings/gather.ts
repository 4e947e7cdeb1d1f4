// From filled sheets to who gave which number to which item.
import { parse } from 'node:path';
import { refuseFaults } from '../../../lib/datasets/readers/rating-cells.ts';
import { type GivenRating, readSheet } from '../../../lib/datasets/readers/rating-sheet.ts';
import { KEY_FORMAT, type RatingKey, ratingKeySchema } from '../../../lib/domain/rating-key.ts';
import { RATING_LIMITS, raterSchema } from '../../../lib/domain/ratings.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { grouped } from '../../../lib/platform/grouped.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { decodeText } from '../../../lib/platform/text.ts';
import { validate } from '../../../lib/platform/validation.ts';
import { parseJsonText } from '../../../lib/planning/sweep-file.ts';
import { readInput } from '../input.ts';

export type Given = Required<GivenRating>;

function about<Value>(subject: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    throw new InvalidInputError(error.message.replace(/^/gm, () => `${subject}: `));
  }
}

export async function readKey(file: string): Promise<RatingKey> {
  const bytes = await readInput(file, RATING_LIMITS.bytes);
  if (!bytes.includes(KEY_FORMAT))
    throw new InvalidInputError(
      `${file} is not a key; name the .key.json of \`ratings write\` first, then the sheets`,
    );
  return about(file, () => validate(ratingKeySchema, parseJsonText(decodeText(bytes))));
}

/** A name that is written once in a column of raters stands for the whole sheet. */
function withRaters(ratings: GivenRating[], file: string, flag: string | undefined): Given[] {
  const named = [...new Set(ratings.flatMap(({ rater }) => rater ?? []))];
  if (flag !== undefined && named.some((rater) => rater !== flag))
    throw new InvalidInputError(`its column of raters has ${named.join(', ')}, but --rater is ${flag}`);
  const unnamed = ratings.find(({ rater }) => rater === undefined);
  if (unnamed && named.length > 1)
    throw new InvalidInputError(`${unnamed.where}: it names none of the sheet's raters`);
  if (file === '-' && !flag && named.length === 0) throw new InvalidInputError('name its rater with --rater');
  const usual = flag ?? named[0] ?? parse(file).name.normalize('NFC').trim();
  for (const rater of [usual, ...named]) about("the rater's name", () => validate(raterSchema, rater));
  return ratings.map((one) => ({ ...one, rater: one.rater ?? usual, where: `${file}, ${one.where}` }));
}

function withoutRepeats(all: readonly Given[]): Given[] {
  const repeats = [...grouped(all, ({ rater, name, item }) => `${item.id} ${name} ${rater}`).values()];
  refuseFaults(
    repeats.flatMap(([first, ...others]) => {
      const other = others.find(({ value }) => value !== first.value);
      if (!other) return [];
      const { rater, name, item } = first;
      return (
        `${rater} gave ${item.id} the ${name} ${first.value} (${first.where}) and ${other.value} (${other.where}); ` +
        'keep one, or tell the raters apart with --rater'
      );
    }),
  );
  return repeats.map(([first]) => first);
}

/** Fewer could well be the same by chance. */
const FEWEST_OF_A_COPY = 10;

/** A sheet that was saved twice would pass for two raters in perfect agreement. */
function copiesAmong(given: readonly Given[]): string[] {
  const raters = [...grouped(given, ({ rater }) => rater)].filter(
    ([, own]) => own.length >= FEWEST_OF_A_COPY,
  );
  const alike = grouped(raters, ([, own]) =>
    own
      .map(({ item, name, value }) => `${item.id} ${name} ${value}`)
      .sort()
      .join(),
  );
  return [...alike.values()]
    .filter((same) => same.length > 1)
    .map(
      (same) => `${same.map(([rater]) => rater).join(' and ')} gave the very same ratings; is one a copy?`,
    );
}

export async function gatherRatings(
  key: RatingKey,
  files: readonly string[],
  { rater: raters = [], encoding }: { rater?: string[]; encoding?: string },
): Promise<{ given: Given[]; warnings: string[] }> {
  if (raters.length > 1 && raters.length !== files.length)
    throw new InvalidInputError(
      `--rater is given ${raters.length} times for ${counted(files.length, 'sheet')}`,
    );
  const [sheets, warnings, refusals]: [Given[][], string[], string[]] = [[], [], []];
  for (const [at, file] of files.entries()) {
    const bytes = await readInput(file, RATING_LIMITS.bytes);
    try {
      about(file, () => {
        const sheet = readSheet(bytes, key, encoding);
        const empty = sheet.ratings.length === 0 ? ['it holds no rating'] : [];
        warnings.push(...[...sheet.warnings, ...empty].map((warning) => `${file}: ${warning}`));
        sheets.push(withRaters(sheet.ratings, file, raters[at] ?? raters[0]));
      });
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      refusals.push(error.message);
    }
  }
  if (refusals.length > 0) throw new InvalidInputError(refusals.join('\n'));
  const given = withoutRepeats(sheets.flat());
  if (given.length === 0)
    throw new InvalidInputError(`no rating is filled in under ${key.names.join(' or ')}`);
  return { given, warnings: [...warnings, ...copiesAmong(given)] };
}
