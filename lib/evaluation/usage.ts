import type { Answer } from '../domain/endpoint.ts';
import type { ModelOutput } from '../domain/example.ts';
import type { EvaluationResult } from '../domain/results.ts';
import { whole } from '../platform/numbers.ts';

function total(answers: readonly Answer[], field: 'promptTokens' | 'completionTokens'): number | null {
  const counts = answers.map((answer) => answer[field]);
  return counts.every((count) => count !== null) ? counts.reduce((sum, count) => sum + count, 0) : null;
}

/** What a result gains where an endpoint wrote its outputs. */
export function usageOf(
  test: readonly ModelOutput[],
  validation: readonly ModelOutput[],
): Pick<EvaluationResult, 'endpoint' | 'warnings'> {
  const given = [...test, ...validation].flatMap(({ answer }) => answer ?? []);
  const answers = [...new Map(given.map((answer) => [answer.request, answer])).values()];
  if (answers.length === 0) return {};
  const models = [...new Set(answers.flatMap(({ model }) => model ?? []))].toSorted();
  const counts = Object.entries({
    empty: test.filter(({ empty }) => empty).length,
    refused: test.filter(({ refused }) => refused).length,
  }).flatMap(([flag, count]) => (count > 0 ? `${whole(count)} ${flag}` : []));
  const warnings = [
    counts.length > 0 &&
      `the scores count ${counts.join(' and ')} of the endpoint's ${whole(test.length)} answers`,
    models.length > 1 &&
      `the endpoint's answers come from ${models.length} models, which the provenance names`,
  ].filter((warning) => warning !== false);
  return {
    endpoint: {
      models,
      requests: answers.length,
      promptTokens: total(answers, 'promptTokens'),
      completionTokens: total(answers, 'completionTokens'),
    },
    ...(warnings.length > 0 && { warnings }),
  };
}
