import { Component, type ReactNode } from 'react';
import { isTransient } from '../../../lib/client/index.ts';
import { probe, serverAnswers } from '../data/session.ts';
import { Failure } from '../parts/states.tsx';

/** Reloading mends the likeliest cause: a server that was upgraded under an open page. */
export class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  #shown = false;

  override componentDidMount(): void {
    this.#shown = true;
  }

  override componentWillUnmount(): void {
    this.#shown = false;
  }

  /** Code that is loaded late, as the charts' is, fails in an outage, and a browser never asks for it again. */
  override componentDidCatch(): void {
    probe().catch(async (error: Error) => {
      if (!isTransient(error)) return;
      this.setState({ error });
      await serverAnswers();
      if (this.#shown) location.reload();
    });
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
