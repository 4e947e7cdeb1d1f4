// Beam search as transformers does it with `length_penalty=1` and `early_stopping=False`.
import {
  answered,
  type Candidates,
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

interface Hypothesis extends Generated {
  /** The sum of its tokens' log-probabilities, or once finished their mean. */
  score: number;
  /** Its row in the step that made it. */
  parent: number;
}

interface Beam {
  settings: SearchSettings;
  running: Hypothesis[];
  finished: Hypothesis[];
}

const best = (hypotheses: Hypothesis[], count: number): Hypothesis[] =>
  hypotheses.sort((a, b) => b.score - a.score).slice(0, count);

/** Takes the candidates of one step, and says whether the search can still improve. */
function advance(beam: Beam, candidates: Hypothesis[], length: number, ends: ReadonlySet<number>): boolean {
  const { beams, maxNewTokens } = beam.settings;
  const stops = ({ ids }: Hypothesis): boolean => ends.has(ids.at(-1)!) || length === maxNewTokens;
  const mean = ({ score }: Hypothesis): number => Math.fround(score / length);
  const ranked = best(candidates, Infinity);
  const stopped = ranked.slice(0, beams).filter(stops);
  beam.finished = best([...beam.finished, ...stopped.map((done) => ({ ...done, score: mean(done) }))], beams);
  beam.running = ranked.filter((candidate) => !stops(candidate)).slice(0, beams);
  const leader = beam.running[0];
  return leader !== undefined && (beam.finished.length < beams || mean(leader) > beam.finished.at(-1)!.score);
}

export function beamSearch(stepper: Stepper, sources: number, settings: SearchSettings): Generated[] {
  return runNow(beamSteps(stepper, sources, settings));
}

/** The best ways on from the hypothesis in row `parent`: enough to refill its beam, whichever of them stop. */
function continuations(
  { ids, score }: Hypothesis,
  parent: number,
  next: Candidates & { width: number },
  settings: SearchSettings,
  ends: ReadonlySet<number>,
): Hypothesis[] {
  const extended = (id: number, gain: number, chosen = id): Hypothesis => ({
    ids: [...ids, id],
    score: Math.fround(score + gain),
    parent,
    stopReason: ends.has(id) && chosen === id ? 'end' : 'length',
  });
  const first = parent * next.width;
  const forced = forcedToken(ids.length + 1, settings);
  if (forced !== undefined) return [extended(forced, 0, next.ids[first])];
  const found: Hypothesis[] = [];
  for (let at = first, goingOn = 0; at < first + next.width && goingOn < settings.beams; at++) {
    found.push(extended(next.ids[at]!, next.logProbabilities[at]!));
    if (!ends.has(next.ids[at]!)) goingOn++;
  }
  return found;
}

export function* beamSteps(stepper: LateStepper, sources: number, settings: SearchSettings): Steps {
  const { beams, tokens } = settings;
  const ends = endsOf(tokens);
  const all = Array.from({ length: sources }, (_, parent): Beam => ({
    settings: settingsFor(parent, settings),
    running: [{ ids: [], score: 0, parent, stopReason: 'length' }],
    finished: [],
  }));
  let open = all;
  for (let length = 1; open.length > 0; length++) {
    const last = open.flatMap(({ running }) => running.map(({ ids }) => ids.at(-1) ?? tokens.start));
    const next = yield* answered(stepper.likeliest(last, beams + Math.max(beams, ends.size)));
    const width = next.ids.length / last.length;
    const perSource = last.length / open.length;
    const kept = [...open.keys()].filter((source) => {
      const beam = open[source]!;
      const candidates = beam.running.flatMap((hypothesis, at) =>
        continuations(hypothesis, source * perSource + at, { ...next, width }, beam.settings, ends),
      );
      return advance(beam, candidates, length, ends);
    });
    open = kept.map((source) => open[source]!);
    const parents = open.flatMap(({ running }) => running.map(({ parent }) => parent));
    if (open.length > 0) stepper.rearrange(parents, kept);
  }
  return all.map(({ finished: [winner] }) => ({ ids: winner!.ids, stopReason: winner!.stopReason }));
}
