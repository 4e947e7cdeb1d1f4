import { differentiable, type Tensor } from './graph.ts';
import { scale } from './layers.ts';
import * as op from './ops.ts';

/** Drawing is the costly part, so an element gets 16 bits and a rate is rounded to this many steps. */
const STEPS = 2 ** 16;

const droppedSteps = (rate: number): number => Math.min(Math.round(rate * STEPS), STEPS - 1);
const gain = (rate: number): number => STEPS / (STEPS - droppedSteps(rate));

/** Stateless dropout: every mask is a function of the fed seed and of the place where it is used. */
export class Dropout {
  private uses = 0;

  /** `seed` is two integers; without one, nothing is dropped. */
  constructor(private readonly seed: Tensor | null) {}

  /** Whether a layer that has been built so far drops anything. */
  get acts(): boolean {
    return this.uses > 0;
  }

  /** 0 or 1 / (1 − rate) for each element of `x`; null when nothing is dropped. */
  mask(x: Tensor, rate: number): Tensor | null {
    if (!this.seed || rate === 0) return null;
    const seed = op.add(this.seed, x.graph.int([this.uses++, 0]));
    const noise = op.randomShorts(x, seed);
    const lastDropped = droppedSteps(rate) - STEPS / 2 - 1;
    return op.clip(op.multiply(op.subtract(noise, lastDropped), gain(rate)), 0, gain(rate));
  }

  apply(x: Tensor, rate: number): Tensor {
    return scale(x, this.mask(x, rate) ?? 1);
  }

  /** Dropout after a ReLU. The output shows what either has zeroed, so the backward pass holds nothing else. */
  afterRelu(x: Tensor, rate: number): Tensor {
    const mask = this.mask(x, rate);
    const y = op.relu(mask ? op.multiply(x, mask) : x);
    return differentiable(y, (dy) => [[x, op.wherePositive(mask ? op.multiply(dy, gain(rate)) : dy, y)]]);
  }
}
