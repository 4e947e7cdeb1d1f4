// The interval of a mean over several seeds, which takes each of their sentences to work out.
import { isCounted } from '../metrics/descriptions.ts';
import { requestFor } from './gains.ts';
import type { CellOf, Compare, Part, ReportExperiment } from './types.ts';

/** The cells of scores beyond the five that lack their interval. That of one seed comes with its score. */
export function addedScoreCells(parts: readonly Part[]): CellOf<'score'>[] {
  return parts.flatMap(({ rows }) =>
    rows.flatMap(({ cells }) =>
      cells.filter(
        (cell): cell is CellOf<'score'> => cell.kind === 'score' && cell.n > 1 && !isCounted(cell.metric!),
      ),
    ),
  );
}

/** Gives each cell its interval, and returns how many are pending. */
export async function addIntervals(
  cells: readonly CellOf<'score'>[],
  experiments: readonly ReportExperiment[],
  compare: Compare,
): Promise<number> {
  if (cells.length === 0) return 0;
  const byId = new Map(experiments.map((one) => [one.id, one]));
  const requests = cells.map(({ experiments: ids, values, subset, metric }) => {
    const runs = ids.filter((_, at) => values![at] !== null).map((id) => byId.get(id)!);
    return requestFor([], runs, subset ?? null, metric!);
  });
  const outcomes = await compare(requests);
  outcomes.forEach((outcome, at) => {
    const interval = outcome === 'pending' ? undefined : outcome?.[cells[at]!.metric!]?.interval;
    if (interval && interval[0] < interval[1]) cells[at]!.interval = interval;
  });
  return outcomes.filter((outcome) => outcome === 'pending').length;
}
