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
    const count = rows.length;
    const data = new Float32Array(count * count).map((_, at) => Number(at % (count + 1) === 0));
    // For each row of the table, 1 in the column of the wanted row that it is.
    const marks = scatterAdd(
      fill(graph, [table.shape[0]!, count], 0),
      graph.constant({ shape: [count, 1], data: Int32Array.from(rows) }),
      graph.constant({ shape: [count, count], data }),
    );
    return matMul(gather(marks, part.rows), part.values, { transposeA: true });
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
