import { Button } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Experiment } from '../../../lib/client/index.ts';
import { labelOf } from '../../../lib/client/wording.ts';
import { defaultOf, isMoot, SETTING_NAMES, settingOf } from '../../../lib/domain/spec.ts';
import { isUploaded } from '../../../lib/domain/upload.ts';
import { addressOf, oneOf } from '../data/address.ts';
import { experimentQuery, useSweep } from '../data/queries.ts';
import { Page, Tabs, tabsUnder } from '../parts/layout.tsx';
import { JobProgress } from '../parts/progress.tsx';
import { ExperimentTags, Failure, Loaded, Warnings } from '../parts/states.tsx';
import { Log } from './log.tsx';
import { Model } from './model.tsx';
import { axesOf, shortModel } from './names.ts';
import { Overview } from './overview.tsx';
import { Predictions } from './predictions.tsx';
import { Provenance } from './provenance.tsx';
import { Ratings } from './ratings.tsx';

const VIEWS = {
  overview: Overview,
  predictions: Predictions,
  ratings: Ratings,
  log: Log,
  provenance: Provenance,
  model: Model,
};

const LABELS: Record<keyof typeof VIEWS, string> = {
  overview: 'Scores and curves',
  predictions: 'Predictions',
  ratings: 'Ratings',
  log: 'Log and attempts',
  provenance: 'Provenance',
  model: 'Try the model',
};

function ExperimentView({ experiment, tab }: { experiment: Experiment; tab?: string }): ReactNode {
  const { id, sweepId, spec, status, progress, error, waitingReason } = experiment;
  const { data: sweep } = useSweep(sweepId);
  const current = oneOf(Object.keys(VIEWS) as (keyof typeof VIEWS)[], tab) ?? 'overview';
  const View = VIEWS[current];
  // Besides the sweep's axes, those that decide what its scores are scores of.
  const changed = SETTING_NAMES.filter(
    (name) => settingOf(name).role === 'benchmark' && spec[name] !== defaultOf(name, spec),
  );
  const masking = isUploaded(spec.model) ? [] : (['masking'] as const);
  const settings = new Set([...masking, ...axesOf(sweep), ...changed, 'seed'] as const);
  return (
    <Page
      title={`${shortModel(spec.model)} on ${spec.dataset}`}
      parent={<Link href={`/sweeps/${sweepId}/experiments`}>{sweep?.name ?? 'Sweep'}</Link>}
      badge={<ExperimentTags experiment={experiment} />}
      summary={labelOf(
        spec,
        [...settings].filter((name) => name !== 'model' && name !== 'dataset' && !isMoot(name, spec)),
      )}
      actions={
        status === 'succeeded' && (
          <Button variant="default" component={Link} href={addressOf('/compare', { system: id })}>
            Compare with…
          </Button>
        )
      }
    >
      {status === 'running' && progress && <JobProgress progress={progress} />}
      {status === 'failed' && error && <Failure error={new Error(`${error.kind}: ${error.message}`)} />}
      <Warnings warnings={[waitingReason, ...experiment.warnings]} />
      <Tabs label="Views of the experiment" tabs={tabsUnder(`/experiments/${id}`, LABELS, current)} />
      <View experiment={experiment} />
    </Page>
  );
}

export function ExperimentPage({ id, tab }: { id: string; tab?: string }): ReactNode {
  return (
    <Loaded query={useQuery(experimentQuery(id))}>
      {(experiment) => <ExperimentView experiment={experiment} tab={tab} />}
    </Loaded>
  );
}
