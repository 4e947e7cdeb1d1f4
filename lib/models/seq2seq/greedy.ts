import {
  answered,
  endsOf,
  forcedToken,
  type Generated,
  type LateStepper,
  runNow,
  type SearchSettings,
  settingsFor,
  type Stepper,
  type Steps,
} from './search.ts';

/** Stragglers are at most this share of a batch, and already twice as long as all its other outputs. */
const STRAGGLERS = 1 / 8;

/** The open rows, with the last of them in the places of finished ones, so that all others stay where they are. */
function fillGaps(isOpen: readonly boolean[]): number[] {
  const open = [...isOpen.keys()].filter((row) => isOpen[row]);
  return Array.from({ length: open.length }, (_, row) => (isOpen[row] ? row : open.pop()!));
}

export function greedySearch(stepper: Stepper, sources: number, settings: SearchSettings): Generated[] {
  return runNow(greedySteps(stepper, sources, settings));
}

export function* greedySteps(stepper: LateStepper, sources: number, settings: SearchSettings): Steps {
  const { start } = settings.tokens;
  const ends = endsOf(settings.tokens);
  const outputs = Array.from({ length: sources }, (): Generated => ({ ids: [], stopReason: 'length' }));
  let rows = outputs.map((output, source) => ({ output, own: settingsFor(source, settings) }));
  let crowdedUntil = 0;
  for (let length = 1; ; length++) {
    const open = fillGaps(
      rows.map(({ output, own }) => length <= own.maxNewTokens && !ends.has(output.ids.at(-1) ?? -1)),
    );
    if (open.length > STRAGGLERS * sources) crowdedUntil = length;
    if (open.length === 0 || (settings.leavesStragglers && length > 2 * crowdedUntil)) return outputs;
    stepper.rearrange(open, open);
    rows = open.map((row) => rows[row]!);
    const best = yield* answered(stepper.best(rows.map(({ output }) => output.ids.at(-1) ?? start)));
    for (const [row, { output, own }] of rows.entries()) {
      const id = forcedToken(length, own) ?? best[row]!;
      output.ids.push(id);
      if (ends.has(id) && best[row] === id) output.stopReason = 'end';
    }
  }
}
