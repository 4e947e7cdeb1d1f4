import type { AttentionSettings, KeysAndValues } from './attention.ts';
import type { Feeds, Session } from './backend.ts';
import { Dropout } from './dropout.ts';
import type { Graph, Size, Tensor } from './graph.ts';
import { Grid, type Heads, keyHeads } from './grid.ts';
import * as op from './ops.ts';
import { EXACT, type Room } from './room.ts';
import { movedPlaces, RowSelection } from './row-selection.ts';
import { integers, type Values } from './shape.ts';
import type { View } from './view.ts';
import { Variable } from './variable.ts';

/**
 * The cache's next capacity. Attention reads all of it and growing it means a copy; steps of 8 balance the two. Where
 * each capacity is also a compilation, it starts long enough for most sentences, and doubles.
 */
export function grownCapacity(capacity: number, { pads }: Room): number {
  return pads ? Math.max(64, 2 * capacity) : capacity + 8;
}

/** The cache as a step finds it. */
export interface CacheLayout {
  /** How many tokens each hypothesis has had. */
  position: number;
  capacity: number;
  rows: number;
  /** As it was numbered at the start. An empty seat stands for some other's. */
  sourceOfSeat: readonly number[];
}

/**
 * One new token of each hypothesis. The keys and values of earlier tokens and of the sources stay on the device.
 * Each source has a seat there, and each seat equally many rows for hypotheses. With padding, seats may be empty.
 */
export abstract class CachedView implements View {
  readonly ids: Tensor;
  readonly positions: Tensor;
  readonly dropout = new Dropout(null);
  /** What it holds for one token of one sequence. */
  readonly bytesPerToken: number;

  protected readonly sourceCache: KeysAndValues<Variable>[]; // [seats, groups, source length, head width]
  protected readonly sourceGrid: Grid;
  private readonly targetCache: KeysAndValues<Variable>[]; // [rows, groups, capacity, head width]
  private readonly groups: number;
  private readonly inputs: Record<'rows' | 'capacity' | 'newCells' | 'firstCells' | 'cells', Tensor>;
  private readonly programs: Record<'emptyTargets' | 'copyTargets', Tensor>;
  private readonly selections: Record<'targets' | 'sources', RowSelection>;

  private room = EXACT;
  private position = 0;
  private capacity = 0;
  private rows = 0;
  private rowOfHypothesis: readonly number[] = [];
  private seatOfSource: readonly number[] = [];
  private sourceOfSeat: readonly number[] = [];

  constructor(
    graph: Graph,
    protected readonly heads: Heads,
    layers: number,
  ) {
    const { count: groups, width } = keyHeads(heads);
    this.groups = groups;
    this.bytesPerToken = layers * 2 * groups * width * 4;
    this.ids = graph.input('int32', [-1]);
    this.positions = graph.input('int32', [-1]);
    this.sourceGrid = new Grid(graph, keyHeads(heads));
    const inputs = (this.inputs = {
      rows: graph.size(),
      capacity: graph.size(),
      newCells: graph.input('int32', [-1]),
      firstCells: graph.input('int32', [-1, 1, 1]),
      cells: graph.input('int32', [1, groups, -1]),
    });
    this.targetCache = newCache(graph, heads, layers);
    this.sourceCache = newCache(graph, heads, layers);
    const targets = this.targetCache.flat();
    const copied = op.add(inputs.firstCells, inputs.cells);
    this.programs = {
      emptyTargets: emptied(targets, inputs.rows, inputs.capacity),
      copyTargets: graph.done(
        targets.map((part) => part.assign(op.gather(op.reshape(part.value, [-1, width]), copied))),
      ),
    };
    this.selections = {
      targets: new RowSelection(graph, targets),
      sources: new RowSelection(graph, this.sourceCache.flat()),
    };
  }

  abstract relativeBias(table: Tensor, reach: number): Tensor;

  abstract selfAttention(projected: Tensor, settings: AttentionSettings, bias?: Tensor): Tensor;

  /** Continues from the hypotheses `parents`, which belong to the sources `sources`. Cheap where few change place. */
  rearrange(session: Session, parents: readonly number[], sources: readonly number[]): void {
    const { room } = this;
    const seats = room.size('seats', sources.length);
    this.seatOfSource = sources.map((source) => this.seatOfSource[source]!);
    if (seats !== this.sourceOfSeat.length) this.closeUpSeats(session, seats);

    const each = parents.length / sources.length;
    const rowOfHypothesis = parents.map(
      (_, at) => this.seatOfSource[Math.floor(at / each)]! * each + (at % each),
    );
    const chosen = Array.from({ length: seats * each }, (_, row) => (row < this.rows ? row : 0));
    parents.forEach((parent, at) => (chosen[rowOfHypothesis[at]!] = this.rowOfHypothesis[parent]!));
    const capacity = this.position === this.capacity ? grownCapacity(this.capacity, room) : this.capacity;
    const moved = movedPlaces(chosen);
    if (moved.length > 0 || chosen.length !== this.rows || capacity !== this.capacity) {
      // A row that moves in place is copied twice, and each number of such rows is another shape.
      const inPlace = !room.pads && chosen.length <= this.rows && 2 * moved.length <= chosen.length;
      if (inPlace && capacity === this.capacity) this.selections.targets.run(session, chosen, moved);
      else this.copyTargets(session, chosen, capacity);
    }
    [this.capacity, this.rows, this.rowOfHypothesis] = [capacity, chosen.length, rowOfHypothesis];
  }

  /**
   * Appends a token to each hypothesis, and gives each one's row of `fetches`. `rearrange` makes room for the next.
   */
  step(session: Session, ids: readonly number[], feeds: Feeds, fetches: readonly Tensor[]): number[][] {
    const { capacity, rows, rowOfHypothesis, sourceOfSeat } = this;
    const position = this.position++;
    const idOfRow = new Int32Array(rows);
    ids.forEach((id, hypothesis) => (idOfRow[rowOfHypothesis[hypothesis]!] = id));
    const newCells = new Int32Array(rows * this.groups).map((_, group) => group * capacity + position);
    const ofHypotheses = (values: Values): number[] => {
      const width = values.length / rows;
      return rowOfHypothesis.flatMap((row) => [...values.subarray(row * width, (row + 1) * width)]);
    };
    const own = this.stepFeeds({ position, capacity, rows, sourceOfSeat }, idOfRow);
    return session
      .run([...own, [this.inputs.newCells, integers(newCells)], ...feeds], fetches)
      .map(ofHypotheses);
  }

  /** Gives the cache's memory back. */
  clear(session: Session): void {
    session.release([...this.targetCache, ...this.sourceCache].flat());
  }

  /** The ids and positions of a step, and what its attention needs. */
  protected abstract stepFeeds(layout: CacheLayout, idOfRow: Int32Array): Feeds;

  /** Stores the new tokens' keys and values, and gives all of the layer's. */
  protected appended(projected: Tensor, layer: number): KeysAndValues {
    const { count, width } = this.heads;
    const size = this.groups * width;
    const part = (index: 0 | 1): Tensor => {
      const values = op.reshape(op.slice(projected, 1, count * width + index * size, size), [-1, width]);
      return this.targetCache[layer]![index].overwriteRows(this.inputs.newCells, values);
    };
    return [part(0), part(1)];
  }

  /** Leaves one empty hypothesis for each source, and gives the number of seats, whose keys are yet to be stored. */
  protected seat(session: Session, sources: number, room: Room): number {
    const seats = room.size('seats', sources);
    [this.room, this.position, this.capacity, this.rows] = [room, 0, grownCapacity(0, room), seats];
    this.rowOfHypothesis = this.seatOfSource = [...Array(sources).keys()];
    this.sourceOfSeat = Array.from({ length: seats }, (_, seat) => this.seatOfSource[seat] ?? 0);
    session.release([...this.targetCache, ...this.sourceCache].flat());
    const { inputs, programs } = this;
    session.run(
      [
        [inputs.rows, seats],
        [inputs.capacity, this.capacity],
      ],
      [programs.emptyTargets],
    );
    return seats;
  }

  /** For `sourceGrid` to give each of some sources, which lie end to end, a row. */
  protected sourceFeeds(lengths: readonly number[], rows: number, length: number): Feeds {
    const slots = lengths.flatMap((count, row) =>
      Array.from({ length: count }, (_, at) => row * length + at),
    );
    return this.sourceGrid.spreadFeeds({ rows, length, slotOfToken: Int32Array.from(slots) });
  }

  private closeUpSeats(session: Session, seats: number): void {
    const chosen = Array.from({ length: seats }, (_, seat) => this.seatOfSource[seat] ?? 0);
    this.selections.sources.run(session, chosen, this.room.pads ? [...chosen.keys()] : undefined);
    this.sourceOfSeat = chosen.map((seat) => this.sourceOfSeat[seat]!);
    this.seatOfSource = [...this.seatOfSource.keys()];
  }

  private copyTargets(session: Session, rows: readonly number[], capacity: number): void {
    const { groups } = this;
    const firstCells = rows.map((row) => row * groups * this.capacity);
    const cells = new Int32Array(groups * capacity).map(
      (_, cell) => Math.floor(cell / capacity) * this.capacity + Math.min(cell % capacity, this.capacity - 1),
    );
    session.run(
      [
        [this.inputs.firstCells, integers(firstCells, [rows.length, 1, 1])],
        [this.inputs.cells, integers(cells, [1, groups, capacity])],
      ],
      [this.programs.copyTargets],
    );
  }
}

export function newCache(graph: Graph, heads: Heads, layers: number): KeysAndValues<Variable>[] {
  const part = (): Variable => new Variable(graph, [-1, keyHeads(heads).count, -1, heads.width]);
  return Array.from({ length: layers }, () => [part(), part()]);
}

/** The program that gives the parts of a cache so many rows of zeros. */
export function emptied(parts: readonly Variable[], rows: Size, length: Size): Tensor {
  const { graph, shape } = parts[0]!;
  return graph.done(
    parts.map((part) => part.assign(op.fill(graph, [rows, shape[1]!, length, shape[3]!], 0))),
  );
}
