import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useMay } from '../data/caller.ts';
import { Empty } from '../parts/states.tsx';

/** For a store that has nothing to show yet. */
export function NoResults({ title, children }: { title: string; children: string }): ReactNode {
  const may = useMay();
  return (
    <Empty title={title}>
      {children} {may('write') && <Link href="/sweeps/new">Start a sweep</Link>}
    </Empty>
  );
}
