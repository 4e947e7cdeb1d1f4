// The results of all sweeps, held in memory and brought up to date from each sweep's events.
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { versionHash } from '../../datasets/versions.ts';
import { type StoredSummary, withAddedScores } from '../../domain/added-scores.ts';
import type { DatasetVersion } from '../../domain/dataset.ts';
import { completeSpec } from '../../domain/spec.ts';
import type { Scores } from '../../metrics/scores.ts';
import { batched } from '../../platform/memo.ts';
import { mapPaced } from '../../platform/paced.ts';
import type { HashedVersion, Origin, ReportExperiment } from '../../reports/types.ts';
import type { Store } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';
import { ADDED_SUMMARIES } from './added-rows.ts';

/** At a few kilobytes each. A lab with more is still answered, but reads some sweeps anew for each question. */
const MOST_HELD = 200_000;

export interface SweepStamp {
  id: string;
  name: string;
  tags: string[];
  owner: string;
  /** In milliseconds since 1970. */
  submitted: number;
  /** The last event that changed the status or the scores of one of its experiments. */
  lastChange: number;
  /** When an upload last brought warnings, which results of release 0.1.0 take on without an event. */
  warned: string | null;
}

export interface StoredResult extends ReportExperiment {
  position: number;
  finishedAt: string | null;
}

interface Stamps {
  /** Oldest first. */
  sweeps: SweepStamp[];
  /** Whatever is made of these sweeps' results may be kept for as long as this is the same. */
  revision: string;
}

interface Held {
  stamp: SweepStamp;
  results: Promise<readonly StoredResult[]>;
}

interface Memory {
  stamps: ReturnType<typeof batched<Stamps>>;
  sweeps: LRUCache<string, Held>;
}

const memories = new WeakMap<Store, Memory>();

function memoryOf(store: Store): Memory {
  if (!memories.has(store))
    memories.set(store, { stamps: batched(), sweeps: new LRUCache({ maxSize: MOST_HELD }) });
  return memories.get(store)!;
}

async function readStamps({ db }: Store, idsOrNames?: readonly string[]): Promise<Stamps> {
  // A name that is another sweep's id does not count. BETWEEN makes the lookup use the index on both columns.
  const which = idsOrNames
    ? Prisma.sql`WHERE id = ANY(${idsOrNames})
        OR (name = ANY(${idsOrNames}) AND NOT EXISTS (SELECT FROM sweeps other WHERE other.id = sweeps.name))`
    : Prisma.empty;
  const [{ json }] = await db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(s ORDER BY submitted, id), '[]')::text AS json FROM (
      SELECT id, name, coalesce(tags, '{}') AS tags, owner, extract(epoch FROM created_at)::float8 * 1000 AS submitted,
        coalesce((
          SELECT id FROM events WHERE sweep_id BETWEEN sweeps.id AND sweeps.id AND type = 'experiment'
          ORDER BY sweep_id DESC, id DESC LIMIT 1
        ), 0) AS "lastChange",
        (SELECT max(updated_at) FROM uploaded_outputs WHERE warnings <> '[]') AS warned
      FROM sweeps ${which}) s`;
  return {
    sweeps: JSON.parse(json) as SweepStamp[],
    revision: createHash('sha1').update(json).digest('hex'),
  };
}

/** Of all sweeps, or of those with these ids or names. */
export function stampSweeps(store: Store, idsOrNames?: readonly string[]): Promise<Stamps> {
  return memoryOf(store).stamps([idsOrNames], () => readStamps(store, idsOrNames));
}

type Row = Omit<StoredResult, 'origin'> &
  Omit<Origin, 'train' | 'test'> & {
    train: DatasetVersion;
    test: DatasetVersion;
    added: StoredSummary[] | null;
  };

/** Thousands of results name the same few versions and signatures, which would be most of their memory. */
function sharer(): <Value>(value: Value, make?: (value: Value) => Value) => Value {
  const known = new Map<string, unknown>();
  return <Value>(value: Value, make = (same: Value): Value => same): Value => {
    const key = JSON.stringify(value);
    if (!known.has(key)) known.set(key, make(value));
    return known.get(key) as Value;
  };
}

async function readResults({ db }: Store, which: Prisma.Sql): Promise<StoredResult[]> {
  const rows = await db.$queryRaw<{ json: string }[]>`
    SELECT json_build_object(
      'id', e.id, 'position', e.position, 'status', e.status, 'spec', e.spec, 'evaluationKey', v.key,
      'imported', v.imported, 'result', CASE WHEN e.status = 'succeeded' THEN v.result END,
      'finishedAt', CASE WHEN e.status = 'succeeded' THEN v.finished_at END,
      'added', ${ADDED_SUMMARIES}, 'train', t.data, 'test', v.data, 'validation', v.validation_data -> 'validation',
      'modelRevision', t.model_revision, 'engineVersion', t.engine_version)::text AS json
    FROM experiments e
    CROSS JOIN LATERAL (SELECT * FROM evaluations WHERE id = e.evaluation_id OFFSET 0) v
    CROSS JOIN LATERAL (SELECT * FROM trainings WHERE key = v.training_key OFFSET 0) t
    WHERE ${which} ORDER BY e.position`;
  const share = sharer();
  const hashed = (data: DatasetVersion): HashedVersion =>
    share(data, () => ({ ...data, hash: versionHash(data) })) as HashedVersion;
  const shareSignatures = (scores: Scores | null | undefined): void => {
    for (const score of Object.values(scores ?? {})) score.signature = share(score.signature);
  };
  return mapPaced(rows, ({ json }) => {
    const row = JSON.parse(json) as Row;
    const { train, test, validation, modelRevision, engineVersion, finishedAt } = row;
    const spec = completeSpec(row.spec);
    const result = withAddedScores(row.result, row.added, spec);
    shareSignatures(result?.validation);
    for (const part of result ? [result, ...Object.values(result.subsets)] : []) shareSignatures(part.scores);
    // V8 reads these several times as fast if they share a layout, which the fields and the copy of the spec ensure.
    return {
      id: row.id,
      position: row.position,
      status: row.status,
      evaluationKey: row.evaluationKey,
      imported: row.imported,
      result,
      spec: { ...spec },
      finishedAt: finishedAt && new Date(finishedAt).toISOString(),
      origin: share({ train: hashed(train), test: hashed(test), validation, modelRevision, engineVersion }),
    };
  });
}

async function catchUp(store: Store, { stamp, results }: Held): Promise<StoredResult[]> {
  const before = await results;
  const changed = await readResults(
    store,
    Prisma.sql`e.id = ANY(ARRAY(
      SELECT data ->> 'id' FROM events WHERE sweep_id = ${stamp.id} AND id > ${stamp.lastChange} AND type = 'experiment'))`,
  );
  const byId = new Map(changed.map((one) => [one.id, one]));
  return before.map((one) => byId.get(one.id) ?? one);
}

/** In grid order, and at least as new as the stamp. Callers share them, and must not change them. */
export async function resultsOfSweep(store: Store, stamp: SweepStamp): Promise<readonly StoredResult[]> {
  const cache = memoryOf(store).sweeps;
  const earlier = cache.get(stamp.id);
  const usable = earlier?.stamp.warned === stamp.warned ? earlier : undefined;
  if (usable && usable.stamp.lastChange >= stamp.lastChange) return usable.results;

  const results = usable ? catchUp(store, usable) : readResults(store, Prisma.sql`e.sweep_id = ${stamp.id}`);
  cache.set(stamp.id, { stamp, results }, { size: 1 });
  const isCurrent = (): boolean => cache.peek(stamp.id)?.results === results;
  try {
    const { length } = await results;
    if (isCurrent()) cache.set(stamp.id, { stamp, results }, { size: length + 1 });
  } catch (error) {
    if (isCurrent()) cache.delete(stamp.id);
    throw error;
  }
  return results;
}
