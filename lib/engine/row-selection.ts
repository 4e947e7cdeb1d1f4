import type { Graph, Tensor } from './graph.ts';
import * as op from './ops.ts';
import { integers, type Session } from './session.ts';
import type { Variable } from './variable.ts';

/** The places in `chosen` that get a row other than their own. */
export function movedPlaces(chosen: readonly number[]): number[] {
  return [...chosen.keys()].filter((place) => chosen[place] !== place);
}

/** Keeps chosen rows of some variables, in their own memory: only the rows that change place are copied. */
export class RowSelection {
  private readonly from: Tensor;
  private readonly to: Tensor;
  private readonly count: Tensor;
  private readonly program: Tensor;

  constructor(graph: Graph, variables: readonly Variable[]) {
    this.from = graph.input('int32', [-1]);
    this.to = graph.input('int32', [-1]);
    this.count = graph.input('int32', [1]);
    this.program = graph.done(
      variables.map((variable) => {
        const moved = op.overwriteRows(variable.value, this.to, op.gather(variable.value, this.from));
        return variable.assign(op.firstRows(moved, this.count, variable.shape.length));
      }),
    );
  }

  /** The variables have `rows` rows now, and no more than that can be chosen. */
  run(session: Session, chosen: readonly number[], rows: number): void {
    const places = movedPlaces(chosen);
    if (places.length === 0 && chosen.length === rows) return;
    session.run(
      [
        [this.from, integers(places.map((place) => chosen[place]!))],
        [this.to, integers(places)],
        [this.count, integers([chosen.length])],
      ],
      [this.program],
    );
  }
}
