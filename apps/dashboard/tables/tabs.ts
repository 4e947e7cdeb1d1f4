import type { TableName } from '../../../lib/client/index.ts';
import type { TableList } from '../../../lib/protocol/tables.ts';

const LABELS: Record<TableName, string> = {
  masking: 'Scores',
  systems: 'Systems',
  fractions: 'Training size',
  correction: 'Correction',
  subsets: 'Subsets',
  ratings: 'Ratings',
  custom: 'Custom',
  datasets: 'Data',
  examples: 'Examples',
  leaderboard: 'Leaderboard',
};

const ALWAYS: TableName[] = ['masking', 'systems', 'subsets', 'custom', 'datasets', 'examples'];

/** By name, the labels of the tables that any results have, of those that suit these, and of the one in view. */
export function tableLabels(suited: TableList | undefined, current: string): Record<string, string> {
  const offered = new Set([...ALWAYS, ...(suited?.items.map(({ name }) => name) ?? []), current]);
  return Object.fromEntries(Object.entries(LABELS).filter(([name]) => offered.has(name)));
}
