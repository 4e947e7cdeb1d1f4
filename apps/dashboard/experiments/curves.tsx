import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Curves as CurvePoints, Experiment } from '../../../lib/client/index.ts';
import { trainsNothing } from '../../../lib/domain/spec.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import { epochsBetweenPoints, watchedBy } from '../../../lib/domain/watching.ts';
import { METRIC_NAMES } from '../../../lib/metrics/scores.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { curveLabel, curveWarning, describeCurveBasis } from '../../../lib/reports/curve-wording.ts';
import { oneOf, useParams } from '../data/address.ts';
import { BUSY_MS } from '../data/queries.ts';
import { api } from '../data/session.ts';
import { Chart } from '../parts/chart.tsx';
import { ParamSelect } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Empty, Loaded, Warnings } from '../parts/states.tsx';

interface CurveProps {
  experiment: Experiment;
  curves: CurvePoints;
}

function Loss({ experiment: { status, training }, curves }: CurveProps): ReactNode {
  const points = curves.loss.map(({ step, loss }) => ({ x: step, y: loss }));
  const size =
    training &&
    training.steps > 0 &&
    `${counted(training.steps, 'step')} on ${counted(training.examples, 'example')}`;
  return (
    <Panel title="Training loss" actions={<span className="dim">{size}</span>}>
      {points.length > 0 ? (
        <Chart title="Loss by step" xLabel="step" yLabel="loss" series={[{ name: 'loss', points }]} />
      ) : isUnfinished(status) ? (
        <Empty title="No loss yet">The curve starts with the first training steps.</Empty>
      ) : (
        <Empty title="No loss was recorded">This experiment took no training step with a loss.</Empty>
      )}
    </Panel>
  );
}

function NoScoreCurve({ spec, status }: Experiment): ReactNode {
  const { epochs, keepBest } = spec;
  const every = epochsBetweenPoints(spec);
  if (every === null)
    return (
      <Empty title="No score curve">A sweep that sets evalEvery gets a point every so many epochs.</Empty>
    );
  const first = keepBest ? Math.min(every, epochs) : every;
  return (
    <Empty title={isUnfinished(status) && first <= epochs ? 'No points yet' : 'No points'}>
      The first comes after {counted(first, 'epoch')}, and this run has {counted(epochs, 'epoch')}.
    </Empty>
  );
}

function ScoreCurve({ experiment, curves: { scores, basis, keptEpoch } }: CurveProps): ReactNode {
  const title = 'Scores during training';
  // What the run watches comes first, and so is shown unless another is chosen.
  const measures = [...new Set([watchedBy(experiment.spec) ?? 'bleu', ...METRIC_NAMES])];
  const measure = oneOf(measures, useParams().get('metric')) ?? measures[0]!;
  if (!basis)
    return (
      <Panel title={title}>
        <NoScoreCurve {...experiment} />
      </Panel>
    );
  const labelOf = (name: typeof measure): string => (name === 'loss' ? 'Loss' : curveLabel(name, basis));
  const label = labelOf(measure);
  const choices = measures.map((value) => ({ value, label: labelOf(value) }));
  const points = scores.flatMap((point) => {
    const y = measure === 'loss' ? point.loss : point.scores[measure]?.score;
    return y === undefined ? [] : { x: point.epoch, y };
  });
  const kept = points.filter(({ x }) => x === keptEpoch);
  const series = [
    { name: scores[0]!.split, points },
    ...(kept.length > 0 ? [{ name: 'kept epoch', points: kept }] : []),
  ];
  return (
    <Panel title={title} actions={<ParamSelect name="metric" label="Metric" hideLabel choices={choices} />}>
      <Chart title={`${label} by epoch`} xLabel="epoch" yLabel={label} series={series} />
      <span className="detail">{describeCurveBasis(basis)}</span>
      <Warnings warnings={[curveWarning(basis)]} />
    </Panel>
  );
}

export function Curves({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, status } = experiment;
  const query = useQuery({
    // With the status in the key, the last points are fetched when the run ends.
    queryKey: ['curves', id, status],
    queryFn: () => api().getCurves(id),
    refetchInterval: isUnfinished(status) && BUSY_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {(curves) =>
        trainsNothing(experiment.spec) && curves.loss.length === 0 ? (
          <div className="dim">Nothing is trained in this experiment, so it has no loss and no curve.</div>
        ) : (
          <div className="columns even">
            <Loss experiment={experiment} curves={curves} />
            <ScoreCurve experiment={experiment} curves={curves} />
          </div>
        )
      }
    </Loaded>
  );
}
