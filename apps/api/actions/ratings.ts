import { UNNAMED_RATER } from '../../../lib/domain/ratings.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { didYouMean, nearest } from '../../../lib/platform/guess.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import {
  type Rating,
  type RatingBody,
  type RatingOptions,
  ratingSchema,
  type RatingWithValues,
  type StoredRating,
} from '../../../lib/protocol/ratings.ts';
import { NotFoundError } from '../../../lib/store/database/errors.ts';
import type { Store, Transaction } from '../../../lib/store/database/store.ts';
import { changeState } from '../../../lib/store/database/transaction.ts';
import { evaluationOf, finishedEvaluationOf } from '../../../lib/store/queries/experiments.ts';
import {
  checkRoomFor,
  describeRating,
  type HeldRating,
  readRatings,
  writeRating,
} from '../../../lib/store/ratings.ts';
import { authorizeOwner, type Caller } from '../http/access.ts';

interface Target {
  id: string;
  name: string;
}

const withoutValues = (rating: HeldRating): Rating => ratingSchema.parse(describeRating(rating));

async function namesOn(db: Transaction, evaluationId: number): Promise<string[]> {
  return (await db.rating.groupBy({ by: ['name'], where: { evaluationId } })).map(({ name }) => name);
}

async function findRating(db: Transaction, evaluationId: number, { id, name }: Target): Promise<HeldRating> {
  const [rating] = await readRatings(db, evaluationId, name);
  if (rating) return rating;
  const guess = didYouMean(nearest(name, await namesOn(db, evaluationId)));
  throw new NotFoundError(`the experiment ${id} has no rating ${JSON.stringify(name)}${guess}`);
}

export async function listRatings(store: Store, id: string): Promise<Rating[]> {
  return (await readRatings(store.db, (await evaluationOf(store, id)).id)).map(withoutValues);
}

export async function getRating(store: Store, target: Target): Promise<RatingWithValues> {
  return describeRating(await findRating(store.db, (await evaluationOf(store, target.id)).id, target));
}

function joined(query: RatingOptions, body: RatingBody): RatingBody {
  const names = Object.keys(query) as (keyof RatingOptions)[];
  const twice = names.find((name) => body[name] !== undefined && body[name] !== query[name]);
  if (twice) throw new InvalidInputError(`the query and the body differ in ${twice}`);
  return { ...body, ...query };
}

/** Signs that numbers of another kind have joined the mean. */
function warningsFor({ name, owner, raters }: Rating, rater: string, caller: Caller): string[] {
  const own = raters.find((one) => one.rater === rater)!;
  const others = raters.filter((one) => one !== own);
  const apart =
    others.length > 0 && others.every((one) => one.lowest > own.highest || one.highest < own.lowest);
  return [
    owner !== caller.name && `${name} belongs to ${owner}, and these numbers are now part of it.`,
    apart &&
      own.lowest < own.highest &&
      `The numbers of ${rater}, from ${own.lowest} to ${own.highest}, lie outside those of every other rater of ${name}. ` +
        'A mean of different scales means nothing: give each scale a name of its own.',
  ].filter((text) => typeof text === 'string');
}

/** Replaces what one rater has under the name. Other raters stay. */
export async function putRating(
  store: Store,
  caller: Caller,
  { id, name }: Target,
  query: RatingOptions,
  readBody: () => Promise<RatingBody>,
): Promise<StoredRating> {
  const { rater = UNNAMED_RATER, values, better, modelLabelled } = joined(query, await readBody());
  const { id: evaluationId } = await finishedEvaluationOf(store, id);
  const stored = await changeState(store, async (tx) => {
    const [held] = await readRatings(tx, evaluationId, name);
    if (held) authorizeOwner(caller, held.owner, `the rating ${JSON.stringify(name)} of ${id}`);
    const rows = await tx.prediction.count({ where: { evaluationId } });
    if (rows === 0) throw new NotFoundError(`there is no experiment ${id}`);
    if (values.length !== rows) {
      throw new InvalidInputError(
        `${counted(values.length, 'value')} came for ${counted(rows, 'prediction')}; give one for each, ` +
          'in test order, with null or an empty line for one that is not rated',
      );
    }
    if (values.every((value) => value === null)) throw new InvalidInputError('no row is rated');
    const rating: HeldRating = {
      name,
      owner: held?.owner ?? caller.name,
      better: better ?? held?.better ?? 'higher',
      modelLabelled: modelLabelled ?? held?.modelLabelled ?? false,
      raters: [
        ...(held?.raters ?? []).filter((one) => one.rater !== rater),
        { rater, values, imported: false, updatedAt: new Date().toISOString() },
      ],
    };
    checkRoomFor(rating, await namesOn(tx, evaluationId));
    await writeRating(tx, evaluationId, rating);
    return rating;
  });
  const rating = withoutValues(stored);
  return { ...rating, warnings: warningsFor(rating, rater, caller) };
}

/** Of one rater, or of all. */
export async function deleteRating(
  store: Store,
  caller: Caller,
  target: Target,
  rater?: string,
): Promise<void> {
  const { id: evaluationId } = await evaluationOf(store, target.id);
  await changeState(store, async (tx) => {
    const held = await findRating(tx, evaluationId, target);
    authorizeOwner(caller, held.owner, `the rating ${JSON.stringify(held.name)} of ${target.id}`);
    const raters = held.raters.filter((one) => rater !== undefined && one.rater !== rater);
    if (raters.length === held.raters.length)
      throw new NotFoundError(`${held.name} has no rater ${JSON.stringify(rater)}`);
    await writeRating(tx, evaluationId, { ...held, raters });
  });
}
