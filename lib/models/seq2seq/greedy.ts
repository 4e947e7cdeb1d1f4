import {
  answered,
  forcedToken,
  type Generated,
  type LateStepper,
  runNow,
  type SearchSettings,
  type Stepper,
  type Steps,
} from './search.ts';

/** The open rows, with the last of them in the places of finished ones, so that all others stay where they are. */
function fillGaps(isOpen: readonly boolean[]): number[] {
  const open = [...isOpen.keys()].filter((row) => isOpen[row]);
  return Array.from({ length: open.length }, (_, row) => (isOpen[row] ? row : open.pop()!));
}

export function greedySearch(stepper: Stepper, sources: number, settings: SearchSettings): Generated[] {
  return runNow(greedySteps(stepper, sources, settings));
}

export function* greedySteps(stepper: LateStepper, sources: number, settings: SearchSettings): Steps {
  const { start, end } = settings.tokens;
  const outputs = Array.from({ length: sources }, (): Generated => ({ ids: [], stopReason: 'length' }));
  let rows = outputs;
  for (let length = 1; length <= settings.maxNewTokens; length++) {
    const open = fillGaps(rows.map(({ ids }) => ids.at(-1) !== end));
    if (open.length === 0) break;
    stepper.rearrange(open, open);
    rows = open.map((row) => rows[row]!);
    const best = yield* answered(stepper.best(rows.map(({ ids }) => ids.at(-1) ?? start)));
    for (const [row, output] of rows.entries()) {
      const id = forcedToken(length, settings) ?? best[row]!;
      output.ids.push(id);
      if (id === end && best[row] === end) output.stopReason = 'end';
    }
  }
  return outputs;
}
