import { differentiable, type Node, type RowGradient, type Tensor } from './graph.ts';
import { add, concat, fill, gather, matMul, reshape, scatterAdd, sizesOf, slice } from './ops.ts';
import type { Variable } from './variable.ts';

type Contribution = Tensor | RowGradient;

/** The tables of whose gradient only these rows are wanted. */
const wantedRows = new WeakMap<Tensor, readonly number[]>();

/** A frozen table in which `values` stand for some rows. They are written into it, since a copy would be large. */
export function withTrainedRows(table: Variable, rows: readonly number[], values: Tensor): Tensor {
  const whole = table.overwriteRows(table.graph.int(rows), values);
  wantedRows.set(whole, rows);
  return differentiable(whole, (ofRows) => [[values, ofRows]]);
}

/** Some rows of a contribution, without computing the others. */
function rowsOf(part: Contribution, table: Tensor, rows: readonly number[]): Tensor {
  const { graph } = table;
  if ('rows' in part) {
    // A small table with a row for each wanted one, and a last that takes all the rest.
    const places = new Int32Array(table.shape[0]!).fill(rows.length);
    rows.forEach((row, place) => (places[row] = place));
    const at = gather(graph.constant({ shape: [places.length], data: places }), part.rows);
    const sums = scatterAdd(
      fill(graph, [rows.length + 1, table.shape[1]!], 0),
      reshape(at, [-1, 1]),
      part.values,
    );
    return slice(sums, 0, 0, rows.length);
  }
  const { op: kind, inputs, attributes } = part.node as Node<'matMul'>;
  if (kind !== 'matMul' || !attributes.transposeA) return gather(part, graph.int(rows));
  const columns = rows.map((row) => slice(inputs[0]!, 1, row, 1));
  return matMul(concat(columns, 1), inputs[1]!, attributes);
}

function total(of: Tensor, contributions: readonly Contribution[]): Tensor {
  const wanted = wantedRows.get(of);
  if (wanted)
    return contributions.map((part) => rowsOf(part, of, wanted)).reduce((sum, part) => add(sum, part));
  const dense = contributions.filter((part) => 'graph' in part);
  // Pairwise, because an engine's sum of many may order its terms by which buffer is free, and so round unevenly.
  const gradient =
    dense.length > 0 ? dense.reduce((sum, part) => add(sum, part)) : fill(of.graph, sizesOf(of), 0);
  const sparse = contributions.filter((part) => 'rows' in part);
  if (sparse.length === 0) return gradient;
  // All at once, because each scatter copies the matrix.
  const [rows, values] = [
    sparse.map((part) => reshape(part.rows, [-1, 1])),
    sparse.map((part) => part.values),
  ];
  return scatterAdd(gradient, concat(rows, 0), concat(values, 0));
}

/** Builds the gradients of the scalar `loss` with respect to `inputs`, by walking the tape backwards. */
export function gradients(loss: Tensor, inputs: readonly Tensor[]): Tensor[] {
  const pending = new Map<Tensor, Contribution[]>([[loss, [loss.graph.float(1)]]]);
  for (const { output, backward } of loss.graph.tape.toReversed()) {
    const contributions = pending.get(output);
    if (!contributions) continue;
    for (const [input, gradient] of backward(total(output, contributions))) {
      pending.set(input, [...(pending.get(input) ?? []), gradient]);
    }
  }
  return inputs.map((input) => {
    const contributions = pending.get(input);
    if (!contributions)
      throw new Error(`the loss does not depend on node ${input.node.id} through any layer`);
    return total(input, contributions);
  });
}
