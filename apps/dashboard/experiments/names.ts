import type { SweepState } from '../../../lib/client/index.ts';
import type { SettingName } from '../../../lib/domain/spec.ts';
import { axesIn, sweepSchema } from '../../../lib/domain/sweep.ts';

export { namer, shortModel } from '../../../lib/client/names.ts';

/** The settings that a sweep varies. */
export function axesOf(sweep: SweepState | undefined): SettingName[] {
  const file = sweepSchema.safeParse(sweep?.definition).data;
  return file ? axesIn(file) : [];
}
