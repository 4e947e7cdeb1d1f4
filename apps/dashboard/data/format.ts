import { describeScore, inScoreOrder, type ScoreName } from '../../../lib/metrics/descriptions.ts';
import { METRIC_NAMES } from '../../../lib/metrics/scores.ts';

export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

/** The five and these, where chrF has its plain name. */
export function metricChoices(added: readonly ScoreName[] = []): { value: ScoreName; label: string }[] {
  return inScoreOrder([...METRIC_NAMES, ...added]).map((value) => ({
    value,
    label: describeScore(value).label,
  }));
}

/** `unseenAnswers` as `unseen answers`. */
export function spaced(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}
