// The metrics that need a model, on VQuAnDa's test rows.
import type { ScoredExample } from '../../lib/metrics/metric.ts';
import type { ModelMetricName } from '../../lib/metrics/model-metrics.ts';
import { SCORERS } from '../../lib/models/scorers/registry.ts';
import { type Answer, alternate, Contestant } from '../contestant.ts';
import { type BenchOptions, type Figure, figure, peakOf, ratios, secondsOf, type Suite } from '../figures.ts';
import { testItems } from '../workload.ts';

const WARM_UP: ScoredExample[] = [
  { hypothesis: 'it is accra.', references: ['the capital of ghana is accra.'] },
];

const PEERS = {
  bertScore: {
    script: 'embedding_scores',
    label: 'bert-score',
    values: (ours: number[]) => [ours[0]! / 100],
  },
  entailment: { script: 'classification', label: 'the pipeline', values: (ours: number[]) => ours.slice(1) },
};

async function race(metric: ModelMetricName, options: BenchOptions): Promise<Figure[]> {
  const { rounds = 1, rows = options.rehearsal ? 8 : null, bertScoreModel } = options;
  const { script, label, values } = PEERS[metric];
  const identity = await SCORERS[metric].identify(
    { metrics: [metric], bertScoreModel, bertScoreLayer: null },
    console.error,
  );
  // No output equals its reference or another output, which would spare verbalab its work.
  const examples = (await testItems('answer', rows)).map(({ input, references }) => ({
    hypothesis: `${input.question} ${input.answer}`,
    references: references.slice(0, 1),
  }));
  const { model, revision, layer } = identity;
  const answers: Record<'ours' | 'peer', Answer<number[][]>[]> = { ours: [], peer: [] };
  // A scorer remembers its work, so each round has new ones.
  for (let round = 0; round < rounds; round++) {
    const ours = Contestant.ours('scorer', options, { identity });
    const peer = Contestant.python(script, options, { model, revision, layer });
    const found = await alternate<'ours' | 'peer', number[][]>(
      round % 2 ? { peer, ours } : { ours, peer },
      1,
      (_, turn) => (turn === 'warm-up' ? WARM_UP : examples),
    );
    answers.ours.push(...found.ours);
    answers.peer.push(...found.peer);
  }
  const { ours, peer } = answers;
  const differences = ours[0]!.result.flatMap((own, row) =>
    values(own).map((value, at) => Math.abs(value - peer[0]!.result[row]![at]!)),
  );
  return [
    figure(`${metric} of ${examples.length} rows, by ${model}`, 's', secondsOf(ours)),
    peakOf(`${metric}: peak memory`, ours),
    figure(`${metric}: against ${label}`, '×', ratios(secondsOf(peer), secondsOf(ours))),
    peakOf(`${metric}: its peak memory`, peer),
    figure(`${metric}: largest difference of a value, on 0 to 1`, '', [Math.max(...differences)]),
  ];
}

export const bertScore: Suite = (options) => race('bertScore', options);

export const entailment: Suite = (options) => race('entailment', options);
