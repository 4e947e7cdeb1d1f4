import type { ReactNode } from 'react';
import type { Status, SweepSummary } from '../../../lib/client/index.ts';
import { describeOutlook, duration } from '../../../lib/client/wording.ts';
import type { Outlook } from '../../../lib/domain/progress.ts';
import { statusSchema } from '../../../lib/domain/status.ts';
import { oneOf, useParams } from '../data/address.ts';
import { ParamSelect } from '../parts/inputs.tsx';

export function useStatusFilter(): Status | undefined {
  return oneOf(statusSchema.options, useParams().get('status'));
}

export function StatusFilter(): ReactNode {
  const choices = statusSchema.options.map((value) => ({ value, label: value }));
  return <ParamSelect name="status" label="Status" choices={[{ value: '', label: 'any' }, ...choices]} />;
}

export function timeOf(sweep: SweepSummary & Partial<Outlook>): string {
  const { createdAt, finishedAt } = sweep;
  if (finishedAt) return `took ${duration((Date.parse(finishedAt) - Date.parse(createdAt)) / 1000)}`;
  return describeOutlook(sweep) ?? 'no time estimate yet';
}
