import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Short files that load an engine or simulate. */
const SLOW =
  /test\/(docs\/tutorial|e2e\/|engine\/(runtime|padding)|faults\/resume|metrics\/significance|models\/(engines|parity|transformers)|promises\/stores|verbalizer\/export|worker\/xla)/;

/** On a new machine Vitest knows only sizes, and would end on a short, slow file with the other core idle. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((first, second) => rank(first) - rank(second));
  }
}
