// Beam search as transformers does it with `length_penalty=1` and `early_stopping=False`.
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

interface Hypothesis extends Generated {
  /** The sum of its tokens' log-probabilities, or once finished their mean. */
  score: number;
  /** Its row in the step that made it. */
  parent: number;
}

interface Beam {
  running: Hypothesis[];
  finished: Hypothesis[];
}

const best = (hypotheses: Hypothesis[], count: number): Hypothesis[] =>
  hypotheses.sort((a, b) => b.score - a.score).slice(0, count);

/** Takes the candidates of one step, and says whether the search can still improve. */
function advance(beam: Beam, candidates: Hypothesis[], length: number, settings: SearchSettings): boolean {
  const { beams, maxNewTokens, tokens } = settings;
  const stops = ({ ids }: Hypothesis): boolean => ids.at(-1) === tokens.end || length === maxNewTokens;
  const mean = ({ score }: Hypothesis): number => Math.fround(score / length);
  // Twice the beam, so that it can be refilled however many of them stop.
  const ranked = best(candidates, 2 * beams);
  const stopped = ranked.slice(0, beams).filter(stops);
  beam.finished = best([...beam.finished, ...stopped.map((done) => ({ ...done, score: mean(done) }))], beams);
  beam.running = ranked.filter((candidate) => !stops(candidate)).slice(0, beams);
  const leader = beam.running[0];
  return leader !== undefined && (beam.finished.length < beams || mean(leader) > beam.finished.at(-1)!.score);
}

export function beamSearch(stepper: Stepper, sources: number, settings: SearchSettings): Generated[] {
  return runNow(beamSteps(stepper, sources, settings));
}

export function* beamSteps(stepper: LateStepper, sources: number, settings: SearchSettings): Steps {
  const { start, end } = settings.tokens;
  const all = Array.from({ length: sources }, (_, parent): Beam => ({
    running: [{ ids: [], score: 0, parent, stopReason: 'length' }],
    finished: [],
  }));
  let open = all;
  for (let length = 1; open.length > 0; length++) {
    const rows = open.flatMap(({ running }) => running);
    const next = yield* answered(
      stepper.likeliest(
        rows.map(({ ids }) => ids.at(-1) ?? start),
        2 * settings.beams,
      ),
    );
    const width = next.ids.length / rows.length;
    const forced = forcedToken(length, settings);
    const continuations = rows.map(({ ids, score }, parent) =>
      Array.from({ length: forced === undefined ? width : 1 }, (_, rank): Hypothesis => {
        const chosen = next.ids[parent * width + rank]!;
        const id = forced ?? chosen;
        const gain = forced === undefined ? next.logProbabilities[parent * width + rank]! : 0;
        const stopReason = id === end && chosen === end ? 'end' : 'length';
        return { ids: [...ids, id], score: Math.fround(score + gain), parent, stopReason };
      }),
    );
    const perSource = rows.length / open.length;
    const kept = [...open.keys()].filter((source) => {
      const candidates = continuations.slice(source * perSource, (source + 1) * perSource).flat();
      return advance(open[source]!, candidates, length, settings);
    });
    open = kept.map((source) => open[source]!);
    const parents = open.flatMap(({ running }) => running.map(({ parent }) => parent));
    if (open.length > 0) stepper.rearrange(parents, kept);
  }
  return all.map(({ finished: [winner] }) => ({ ids: winner!.ids, stopReason: winner!.stopReason }));
}
