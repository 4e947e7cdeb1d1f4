import { Option, type Command } from 'commander';
import type { ResultFilter } from '../../lib/client/index.ts';
import { statusSchema } from '../../lib/domain/status.ts';
import { FILTER_NAMES, type FilterName } from '../../lib/protocol/results.ts';

/** The help lists these, and only mentions that the others exist. */
const HELP: Partial<Record<FilterName, string>> = {
  sweep: 'the id or the name of a sweep',
  tag: 'a tag of a sweep',
  status: statusSchema.options.join(', '),
  model: 'a model, or uploaded:NAME',
  dataset: 'the dataset trained on',
  protocol: 'standard or published',
};

/** A setting is spelt as in a sweep file, or with dashes like the other flags. */
function flagsOf(name: FilterName): string {
  const dashed = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return dashed === name ? `--${name}` : `--${dashed}, --${name}`;
}

export function withFilters(command: Command, except: FilterName[] = []): Command {
  for (const name of FILTER_NAMES.filter((one) => !except.includes(one))) {
    command.addOption(
      new Option(`${flagsOf(name)} <value>`, HELP[name])
        .argParser((value: string, earlier?: string[]) => [...(earlier ?? []), value])
        .helpGroup(
          'Filters; every setting is one, as in --learningRate 0.001. Repeat one for several values:',
        )
        .hideHelp(!HELP[name]),
    );
  }
  return command;
}

/** The values stay text, which the API reads and checks. */
export function filterIn(options: ResultFilter): ResultFilter {
  return Object.fromEntries(FILTER_NAMES.flatMap((name) => (name in options ? [[name, options[name]]] : [])));
}
