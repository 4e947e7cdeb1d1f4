import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutSecrets } from '../../lib/platform/log.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import { storableText } from '../../lib/platform/storable.ts';
import { StaleAttemptError } from '../../lib/store/database/errors.ts';
import { jsonText } from '../../lib/store/database/text.ts';
import { failAttempt, handBack } from '../../lib/store/scheduler/end.ts';
import { recordEvaluation, takeEvaluation } from '../../lib/store/scheduler/evaluations.ts';
import { expireLeases } from '../../lib/store/scheduler/lease.ts';
import { addMetrics } from '../../lib/store/sweeps/add-metrics.ts';
import { cancelSweep } from '../../lib/store/sweeps/cancel.ts';
import { deleteSweep } from '../../lib/store/sweeps/delete.ts';
import { retrySweep } from '../../lib/store/sweeps/retry.ts';
import { claim, finishJobs, recordAll, scoredRows, scoreNext } from '../support/attempts.ts';
import { useCluster } from '../support/cluster.ts';
import { hasServers } from '../support/servers.ts';

const cluster = useCluster();

/** Each finds the rows that break the rule. */
const RULES = {
  'a training has a job exactly while an evaluation of it is open': `
    SELECT FROM trainings t WHERE scorer IS NULL AND EXISTS (SELECT FROM jobs WHERE training_key = t.key)
      <> EXISTS (SELECT FROM evaluations WHERE training_key = t.key AND status IN ('queued', 'running'))`,
  'a scorer has a job exactly while predictions wait for it': `
    SELECT FROM trainings t WHERE scorer IS NOT NULL AND EXISTS (SELECT FROM jobs WHERE training_key = t.key) <> EXISTS (
      SELECT FROM scorings g JOIN evaluations v ON v.id = g.evaluation_id
      WHERE scorer_key = t.key AND g.status IN ('queued', 'running') AND v.status = 'succeeded')`,
  "an open scoring runs exactly while it has predictions and its scorer's job has an attempt": `
    SELECT FROM scorings g JOIN evaluations v ON v.id = g.evaluation_id
    WHERE g.status IN ('queued', 'running') AND (g.status = 'running') <> (v.status = 'succeeded'
      AND EXISTS (SELECT FROM jobs WHERE training_key = g.scorer_key AND attempt_id IS NOT NULL))`,
  'a scoring has succeeded exactly if its score is stored': `
    SELECT FROM scorings g WHERE (status = 'succeeded')
      <> EXISTS (SELECT FROM added_scores WHERE evaluation_id = g.evaluation_id AND name = g.metric AND variant = g.variant)`,
  'a scoring is asked for, and an open one is wanted': `
    SELECT FROM scorings g WHERE NOT EXISTS (
      SELECT FROM score_requests WHERE scoring_id = g.id AND (status <> 'cancelled' OR g.status NOT IN ('queued', 'running')))`,
  'an experiment has a request for each of its metrics': `
    SELECT FROM experiments x
    WHERE spec -> 'metrics' <> (SELECT coalesce(jsonb_agg(metric ORDER BY metric), '[]') FROM score_requests WHERE experiment_id = x.id)`,
  "a request is cancelled or has its scoring's status": `
    SELECT FROM score_requests r JOIN scorings g ON g.id = r.scoring_id WHERE r.status NOT IN ('cancelled', g.status)`,
  'an attempt runs exactly while it holds a job': `
    SELECT FROM attempts a WHERE (status = 'running') <> EXISTS (SELECT FROM jobs WHERE attempt_id = a.id)`,
  'a job waits in an open sweep': `
    SELECT FROM jobs j WHERE NOT EXISTS (SELECT FROM sweeps WHERE id = j.sweep_id AND status IN ('queued', 'running'))`,
  "an experiment is cancelled or has its evaluation's status": `
    SELECT FROM experiments x JOIN evaluations v ON v.id = x.evaluation_id WHERE x.status NOT IN ('cancelled', v.status)`,
  'a sweep is open exactly while an experiment of it is, or a score of its predictions': `
    SELECT FROM sweeps s WHERE (status IN ('queued', 'running')) <> EXISTS (
      SELECT FROM experiments x WHERE sweep_id = s.id AND (status IN ('queued', 'running') OR status = 'succeeded'
        AND EXISTS (SELECT FROM score_requests WHERE experiment_id = x.id AND status IN ('queued', 'running'))))`,
  'an evaluation has all its predictions or none': `
    SELECT FROM evaluations v
    WHERE (SELECT count(*) FROM predictions WHERE evaluation_id = v.id) <> CASE status WHEN 'succeeded' THEN 2 ELSE 0 END`,
};

test.skipIf(!hasServers).for(['without', 'with'])(
  'any mix of changes, three at a time and %s metrics, leaves the store consistent and able to finish',
  async (kind) => {
    const asked =
      kind === 'with' ? ([['entailment'], ['bertScore'], ['bertScore', 'entailment']] as const) : [];
    const lab = await cluster.lab();
    const { store, db } = lab;
    const random = seededRandom('invariants');
    const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)]!;
    const sweeps: string[] = [];
    const attempts: string[] = [];
    const scored = await scoredRows(store, 2);
    const options = { inStep: true, retrySeconds: 0 };
    const onSweep = (change: typeof cancelSweep) => () => sweeps.length > 0 && change(store, pick(sweeps));
    const onAttempt = (change: (id: string) => Promise<unknown>) => () =>
      attempts.length > 0 && change(pick(attempts.slice(-4)));
    const take = async () => {
      const job = await claim(store, { leaseSeconds: pick([-1, 60]) });
      if (job) attempts.push(job.attemptId);
    };
    const submit = async () => {
      const grid = { seed: [pick([1, 2, 3, 4, 5, 6]), pick([6, 7, 8, 9])], beams: [1, pick([2, 3, 4])] };
      sweeps.push((await lab.submit(grid, { metrics: pick([[], ...asked]) }, { priority: pick([0, 1]) })).id);
    };
    /** Scorers come last in their sweeps, so few would get their turn if all were left to chance. */
    const advance = async () => {
      for (const { attemptId, training } of await db.job.findMany({ include: { training: true } }))
        if (attemptId) await (training.scorer ? scoreNext : recordAll)(store, attemptId);
    };
    const changes = [
      submit,
      take,
      take,
      onSweep(cancelSweep),
      onSweep(retrySweep),
      () => sweeps.length > 4 && deleteSweep(store, sweeps.shift()!),
      () => expireLeases(store),
      onAttempt((id) => handBack(store, id)),
      onAttempt((id) =>
        failAttempt(
          store,
          id,
          { kind: pick(['crashed', 'diverged', 'out-of-memory'] as const), message: '' },
          options,
        ),
      ),
      onAttempt(async (id) => {
        const evaluation = await takeEvaluation(store, id);
        if (evaluation) await recordEvaluation(store, id, evaluation.id, scored);
      }),
      ...asked.flatMap((metrics) => [
        onSweep((_, id) => addMetrics(store, id, { metrics: [...metrics] })),
        advance,
        take,
      ]),
    ];
    const tolerate = (error: Error) => expect(error.name).toMatch(/^(StaleAttempt|NotFound)Error$/);

    let mostScores = 0;
    for (let round = 0; round < 120; round++) {
      await Promise.all([1, 2, 3].map(() => Promise.resolve(pick(changes)()).catch(tolerate)));
      for (const [rule, sql] of Object.entries(RULES)) expect(await db.$executeRawUnsafe(sql), rule).toBe(0);
      mostScores = Math.max(mostScores, await db.addedScore.count());
    }
    expect(attempts.length).toBeGreaterThan(30);
    expect(mostScores > 10).toBe(kind === 'with');

    for (const id of attempts)
      await handBack(store, id).catch((error) => expect(error).toBeInstanceOf(StaleAttemptError));
    for (const id of sweeps) await retrySweep(store, id);
    await finishJobs(store);
    expect(await Promise.all(sweeps.map(lab.statusOf))).toEqual(sweeps.map(() => 'succeeded'));
  },
);

test('JSON for Postgres changes nothing but the characters that it cannot hold', () => {
  const unit = fc.constantFrom('\0', '\ud83d', '\ude00', '\\', 'u0000', 'ud83d', '"', 'a');
  const property = fc.property(fc.string({ unit }), (text) => {
    const expected = Buffer.from(text).toString().replaceAll('\0', '\ufffd');
    expect([storableText(text), JSON.parse(jsonText(text))]).toEqual([expected, expected]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.for([
  ['postgresql://me:p@ss@db:5432/lab', 'postgresql://me:[hidden]@db:5432/lab'],
  ['redis://:pass@cache', 'redis://:[hidden]@cache'],
  ['Bearer abcdefghijklmnopqrstuvwxyz', 'Bearer [hidden]'],
  ['/file?X-Amz-Signature=abc&part=2', '/file?X-Amz-Signature=[hidden]&part=2'],
  ['http://127.0.0.1:7410/v1/sweeps', 'http://127.0.0.1:7410/v1/sweeps'],
])('a log shows %s as %s', ([text, shown]) => {
  expect(withoutSecrets(text!)).toBe(shown);
});
