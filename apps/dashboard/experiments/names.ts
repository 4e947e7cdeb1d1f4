import type { SweepState } from '../../../lib/client/index.ts';
import { SETTING_NAMES, type SettingName } from '../../../lib/domain/spec.ts';
import { listOf, sweepSchema } from '../../../lib/domain/sweep.ts';

export { namer, shortModel } from '../../../lib/client/names.ts';

/** The settings that a sweep's grid varies. */
export function axesOf(sweep: SweepState | undefined): SettingName[] {
  const grid = sweepSchema.safeParse(sweep?.definition).data?.grid ?? {};
  return SETTING_NAMES.filter((name) => listOf<unknown>(grid[name]).length > 1);
}
