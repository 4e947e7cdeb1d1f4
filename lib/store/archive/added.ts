// Ratings and the scores of models join what the store has. Nothing that either side holds is overwritten.
import { withSuffix } from '../../domain/ratings.ts';
import { counted } from '../../platform/numbers.ts';
import { storableText } from '../../platform/storable.ts';
import { recordAddedScore } from '../added-scores.ts';
import type { Store, Transaction } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import { type HeldRating, readRatings, writeRating } from '../ratings.ts';
import { ResultsDeletedError } from '../sweeps/deletions.ts';
import { type EvaluationPart, readParts } from './parts.ts';
import type { RecordOf } from './version-3.ts';

type ArchivedRating = RecordOf<'rating'>;

export interface Merged {
  /** The store has gained something. */
  changed: boolean;
  notes: string[];
}

async function* partsWithAdded(path: string): AsyncGenerator<EvaluationPart> {
  for await (const part of readParts(path))
    if (part.type === 'evaluation' && part.ratings.length + part.scores.length > 0) yield part;
}

/** Null unless the store has these very outputs. One key can stand for others, as when a GPU ran it twice. */
async function sameEvaluation(db: Transaction, { key, predictions }: EvaluationPart): Promise<number | null> {
  const evaluation = await db.evaluation.findUnique({
    where: { key, status: 'succeeded' },
    select: { id: true },
  });
  if (!evaluation) return null;
  const stored = await db.prediction.findMany({
    where: { evaluationId: evaluation.id },
    select: { index: true, hypothesis: true },
    orderBy: { index: 'asc' },
  });
  const isSame =
    stored.length === predictions.length &&
    predictions.every(
      ({ index, hypothesis }, at) =>
        stored[at]!.index === index && stored[at]!.hypothesis === storableText(hypothesis),
    );
  return isSame ? evaluation.id : null;
}

/** The two cannot be one rating: they are of two users, or of opposite scales, or one rater has two minds. */
function clashes(held: HeldRating, archived: ArchivedRating): boolean {
  if (held.owner !== archived.owner || held.better !== archived.better) return true;
  return archived.raters.some(({ rater, values }) =>
    held.raters
      .find((one) => one.rater === rater)
      ?.values.some((value, at) => value !== null && (values[at] ?? value) !== value),
  );
}

const studyOf = ({ name, owner }: ArchivedRating): string => `${name} ${owner}`;

/** For each study, the name that it gets here: one for all its experiments, so that a table keeps them together. */
async function chooseNames({ db }: Store, path: string): Promise<Map<string, string>> {
  const studies = new Map<string, { name: string; barred: Set<string> }>();
  for await (const part of partsWithAdded(path)) {
    const id = part.ratings.length > 0 ? await sameEvaluation(db, part) : null;
    const held = id === null ? [] : await readRatings(db, id);
    for (const rating of part.ratings) {
      const study = studies.get(studyOf(rating)) ?? { name: rating.name, barred: new Set<string>() };
      const rivals = [
        ...held.filter((one) => clashes(one, rating)),
        ...part.ratings.filter((one) => one !== rating),
      ];
      for (const { name } of rivals) study.barred.add(name);
      studies.set(studyOf(rating), study);
    }
  }
  const freeName = ({ name, barred }: { name: string; barred: Set<string> }): string => {
    let chosen = name;
    for (let number = 2; barred.has(chosen); number++) chosen = withSuffix(name, `-${number}`);
    return chosen;
  };
  return new Map([...studies].map(([study, facts]) => [study, freeName(facts)]));
}

/** Null where the archive adds nothing. */
function joined(held: HeldRating | undefined, archived: ArchivedRating): HeldRating | null {
  const raters = new Map(held?.raters.map((one) => [one.rater, one]));
  let gains = false;
  for (const { rater, values, updatedAt } of archived.raters) {
    const own = raters.get(rater)?.values;
    if (own && values.every((value, at) => value === null || own[at] !== null)) continue;
    raters.set(rater, {
      rater,
      values: values.map((value, at) => own?.[at] ?? value),
      updatedAt,
      imported: true,
    });
    gains = true;
  }
  const modelLabelled = archived.modelLabelled || Boolean(held?.modelLabelled);
  return gains ? { ...archived, modelLabelled, raters: [...raters.values()] } : null;
}

/** Returns whether the store has gained anything, or null where it has other outputs. */
async function mergePart(
  tx: Transaction,
  part: EvaluationPart,
  names: Map<string, string>,
): Promise<boolean | null> {
  const evaluationId = await sameEvaluation(tx, part);
  if (evaluationId === null) return null;
  let changed = false;
  for (const { name, variant, signature, rows } of part.scores) {
    if ((await tx.addedScore.count({ where: { evaluationId, name, variant } })) > 0) continue;
    await recordAddedScore(tx, evaluationId, { name, variant, signature, rows, imported: true });
    changed = true;
  }
  for (const archived of part.ratings) {
    const name = names.get(studyOf(archived))!;
    const [held] = await readRatings(tx, evaluationId, name);
    if (held && clashes(held, archived))
      throw new ResultsDeletedError(
        `the rating ${name} was changed during the import; send the archive again`,
      );
    const rating = joined(held, { ...archived, name });
    if (rating) await writeRating(tx, evaluationId, rating);
    changed ||= rating !== null;
  }
  return changed;
}

/** For an archive whose results are stored. Doing it again changes nothing. */
export async function mergeAdded(store: Store, path: string): Promise<Merged> {
  const names = await chooseNames(store, path);
  const outcomes: (boolean | null)[] = [];
  for await (const part of partsWithAdded(path))
    outcomes.push(await changeState(store, (tx) => mergePart(tx, part, names)));
  const notes = [...names].flatMap(([study, name]) => {
    const [own, ...owner] = study.split(' ');
    return name === own
      ? []
      : `The rating "${own}" of ${owner.join(' ')} is stored as "${name}": this store has other numbers, or another user's, under that name.`;
  });
  const strangers = outcomes.filter((outcome) => outcome === null).length;
  if (strangers > 0) {
    notes.push(
      `The ratings and added scores of ${counted(strangers, 'result')} are left out: this store has other outputs for the same settings. ` +
        "To have the archive's, delete the sweeps that hold those, and import it again.",
    );
  }
  return { changed: outcomes.includes(true), notes };
}
