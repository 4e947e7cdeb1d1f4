// What the page and the terminal both say of a comparison.
import { formatScore } from '../metrics/descriptions.ts';
import { counted, whole } from '../platform/numbers.ts';
import type { Contrast } from './contrast-schema.ts';

const list = new Intl.ListFormat('en-GB');

export function chosenLabel({ overall, metric }: Contrast): string {
  return overall.find((one) => one.metric === metric)!.label;
}

/** Above 0 where the system is the better. */
export function advantageIn({ better, gain }: Contrast['overall'][number]): number {
  return better === 'lower' ? -gain : gain;
}

export function verdictOf({ overall, differingReferences }: Contrast): string {
  if (overall.every(({ test }) => !test)) return 'There are too few rows for a test.';
  const findings = Object.entries({ ahead: 1, behind: -1 }).flatMap(([position, sign]) => {
    const metrics = overall.filter((one) => one.significant && sign * advantageIn(one) > 0);
    return metrics.length > 0 ? `${position} in ${list.format(metrics.map(({ label }) => label))}` : [];
  });
  const caveat = differingReferences > 0 ? ', though against other references' : '';
  return findings.length > 0
    ? `The system is significantly ${findings.join(', and ')} (p < 0.05)${caveat}.`
    : 'No difference is significant (p < 0.05), so these rows do not tell the two apart.';
}

export function describeTally(contrast: Contrast): string {
  const { counts, differingTies } = contrast;
  const rows = counts.wins + counts.losses + counts.ties;
  const differing = counts.ties > 0 ? `, of which ${whole(differingTies)} with different outputs` : '';
  return (
    `By ${chosenLabel(contrast)}, the system wins ${whole(counts.wins)} of ${counted(rows, 'row')}, ` +
    `loses ${whole(counts.losses)} and ties ${whole(counts.ties)}${differing}.`
  );
}

export function describeTests({ overall }: Contrast): string {
  return (
    `Intervals (95%) and p-values are corrected for testing ${counted(overall.length, 'metric')}. ` +
    "They cover the choice of test sentences, and not the variation between seeds, which a table's gains add."
  );
}

export function describeLeftOut({ metric, reason, baseline, system }: Contrast['leftOut'][number]): string {
  const scores = Object.entries({ baseline, system }).flatMap(([side, own]) =>
    own ? `the ${side}'s ${own.label} is ${formatScore(metric, own.score)}` : [],
  );
  return `Not compared: ${list.format(scores)}, but ${reason}.`;
}
