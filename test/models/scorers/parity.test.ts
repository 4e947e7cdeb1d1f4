// Against bert-score and transformers' pipeline, whose results test/oracle/scorers.py stores.
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { cudaProblems } from '../../support/cuda.ts';
import { ENGINE, ENGINES, largestDifference } from '../../support/models.ts';
import { scorerFixture, tinyScorers } from '../../support/scorers.ts';
import { expectedOf, openScorer, pairsOf } from './support.ts';

function parity(kind: 'tiny' | 'real', engine: (typeof ENGINES)[number]) {
  const expected = expectedOf(kind);
  // On the second engine, one encoder shows the ops; the others differ only in their names and tokenizers.
  const encoders = expected.bertScore.filter((_, index) => engine === ENGINE || index === 1);

  test.each(encoders)(
    "bertScore is bert-score's, with $model at layer $layer",
    async ({ model, layer, scores }) => {
      const settings =
        kind === 'real'
          ? { bertScoreModel: model }
          : { bertScoreModel: scorerFixture(model), bertScoreLayer: layer };
      const { scorer, identity } = await openScorer('bertScore', settings, engine);
      const found = scorer.score(expected.examples).map(([score]) => score! / 100);
      expect(largestDifference(found, scores)).toBeLessThan(1e-5);
      expect([identity.layer, scorer.signature]).toEqual([layer, identity.signature]);
      expect(cudaProblems(scorer.judge.graph)).toEqual([]);
    },
  );

  test("entailment has the pipeline's probabilities", async () => {
    const { scorer, identity } = await openScorer('entailment', {}, engine);
    const found = scorer.score(pairsOf(expected.examples)).flatMap((row) => row.slice(1));
    expect(largestDifference(found, expected.entailment.flat(2))).toBeLessThan(1e-4);
    expect(scorer.signature).toBe(identity.signature);
    expect(cudaProblems(scorer.judge.graph)).toEqual([]);
  });
}

describe.each(ENGINES)('tiny checkpoints on %s', (engine) => {
  beforeAll(() => {
    for (const [name, value] of Object.entries({ ...tinyScorers(), VERBALAB_MODEL_ROOTS: scorerFixture() }))
      vi.stubEnv(name, value);
    return () => vi.unstubAllEnvs();
  });
  parity('tiny', engine);
});

// A download of 6 GB.
if (process.env.VERBALAB_TEST_ALL)
  describe('real checkpoints', { timeout: 1_200_000 }, () => parity('real', ENGINE));
