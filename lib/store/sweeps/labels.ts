import { noteOf, type SweepLabels } from '../../domain/sweep.ts';
import { storableText } from '../../platform/storable.ts';
import type { Store } from '../database/store.ts';

/** The definition stays as it was submitted, because a repeated request is recognised by it. */
export async function relabelSweep(
  { db }: Store,
  id: string,
  { name, tags, note }: Partial<SweepLabels>,
): Promise<void> {
  await db.sweep.updateMany({
    where: { id },
    data: { name, tags, note: note === undefined ? undefined : noteOf(note && storableText(note)) },
  });
}
