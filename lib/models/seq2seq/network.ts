import type { DecodingSettings } from '../../domain/spec.ts';
import type { Backend } from '../../engine/backend.ts';
import { Graph } from '../../engine/graph.ts';
import { Parameters, type Weights } from '../../engine/parameters.ts';
import { steadyRoom } from '../../engine/room.ts';
import type { OpenOptions, Training } from '../family.ts';
import { objectivesFor } from '../objective.ts';
import type { Schedule } from '../schedules.ts';
import { Trainable } from '../training.ts';
import type { Architecture } from './architecture.ts';
import { searchInBatches } from './batches.ts';
import { beamSearch } from './beam.ts';
import { greedySearch } from './greedy.ts';
import { type Pair, TeacherForcing } from './objective.ts';
import { OutputClasses } from './output-classes.ts';
import type { Generated } from './search.ts';
import { type Decoding, EncodedDecoding, PromptedDecoding } from './stepper.ts';

/**
 * A decoding batch is sized so that its cache stays near this while outputs are a little longer than their sources.
 * Each step reads all of the decoder's weights however few rows are left, so few large batches are the fastest.
 * A decoder alone spends much of its time on reading prompts, which gains nothing by them, so it takes half.
 */
const CACHE_BYTES = { cpu: 768 * 2 ** 20, gpu: 3 * 2 ** 30 };

export interface GenerationSettings extends DecodingSettings {
  /** Further tokens that end an output. The one that did is the last of its ids. */
  stops?: Iterable<number>;
}

export interface NetworkOptions {
  weights: Weights;
  define: (parameters: Parameters) => Architecture;
  /** The output matrix has `rows` rows, of which only the first `tokens` stand for a token. */
  vocabulary: { rows: number; tokens: number };
  recipe: OpenOptions['recipe'];
  /** Unless the recipe names one. */
  schedule?: Schedule;
}

/** A model on the device, which learns from token ids and writes them. */
export class Network {
  readonly architecture: Architecture;
  readonly classes: OutputClasses;
  readonly objective: TeacherForcing;
  readonly model: Trainable<Pair>;
  private readonly decoding: Decoding;

  constructor(
    backend: Backend,
    private readonly options: NetworkOptions,
  ) {
    const { recipe } = options;
    const graph = new Graph(recipe.precision);
    const parameters = new Parameters(graph, options.weights);
    const architecture = (this.architecture = options.define(parameters));
    this.classes = new OutputClasses(graph, options.vocabulary, recipe.outputVocabulary === 'training');
    const objectives = objectivesFor(
      recipe,
      (regularizers) => new TeacherForcing(graph, architecture, this.classes, regularizers),
    );
    this.objective = objectives.trained;
    this.decoding =
      'encode' in architecture
        ? new EncodedDecoding(graph, architecture, this.classes)
        : new PromptedDecoding(graph, architecture, this.classes);
    this.model = new Trainable(backend, parameters, objectives, recipe);
  }

  startTraining(pairs: readonly Pair[]): Training {
    // With the sources' tokens too, since a sentence mostly copies its question.
    this.classes.choose(tokensOf(pairs));
    return this.model.startTraining(pairs, this.options.schedule);
  }

  generate(
    sources: readonly (readonly number[])[],
    { beams, maxNewTokens, stops = [] }: GenerationSettings,
    onProgress?: (done: number) => void,
  ): Generated[] {
    if (sources.length === 0) return [];
    const { session, backend } = this.model;
    const room = steadyRoom(backend);
    const { tokens } = this.architecture;
    const settings = {
      tokens: { ...tokens, stops: [...(tokens.stops ?? []), ...stops] },
      beams,
      maxNewTokens,
    };
    const search = beams > 1 ? beamSearch : greedySearch;
    const prepared = this.decoding.prepare(session, sources, room);
    const bytes = CACHE_BYTES[backend.onGpu ? 'gpu' : 'cpu'] / ('encode' in this.architecture ? 1 : 2);
    const outputs = searchInBatches(
      (batch, own) => search(prepared.start(batch), batch.length, { ...settings, ...own }),
      {
        lengths: prepared.lengths,
        caps: prepared.caps.map((cap) => Math.min(maxNewTokens, cap)),
        cacheTokens: bytes / this.decoding.cache.bytesPerToken,
        beams,
        room,
        onProgress,
      },
    );
    this.decoding.cache.clear(session);
    return outputs;
  }
}

function* tokensOf(pairs: readonly Pair[]): Generator<number> {
  for (const { source, target } of pairs) yield* [...source, ...target];
}
