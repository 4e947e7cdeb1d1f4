// Settings that a cell's model cannot act on. One sweep may hold models of every kind, so they are taken from the cell.
import { isEndpoint } from '../domain/endpoint.ts';
import { DEFAULTS, namesWhere, type Objection, type SettingName, type Spec } from '../domain/spec.ts';
import { isUploaded } from '../domain/upload.ts';
import type { ModelIdentity } from '../models/family.ts';
import { familyFor } from '../models/lookup.ts';
import { anyPretrained } from '../models/pretrained/index.ts';

interface Rule {
  settings: readonly SettingName[];
  /** Why the cell has no use for them, if it has none. */
  reason: (cell: Spec) => string | false;
}

export const isCheckpoint = (model: string): boolean =>
  !isUploaded(model) && !isEndpoint(model) && familyFor(model) === anyPretrained;

const OF_TRAINING: SettingName[] = [
  ...namesWhere(({ group }) => group === 'recipe').filter((name) => name !== 'seed'),
  'evalEvery',
  'keepBest',
  'patience',
];

/** Each sees the cell as those before it have left it. */
const RULES: Rule[] = [
  {
    settings: ['prompt', 'shots'],
    reason: ({ model }) => !isCheckpoint(model) && !isEndpoint(model) && `${model} takes no prompt`,
  },
  {
    settings: OF_TRAINING,
    reason: ({ model }) => isEndpoint(model) && `${model} cannot be trained or set up from here`,
  },
  { settings: ['beams'], reason: ({ model }) => isEndpoint(model) && `${model} has no beam search` },
  {
    settings: ['adapter', 'loraRank'],
    reason: ({ model, epochs }) =>
      isCheckpoint(model)
        ? epochs === 0 && `${model} is not trained with epochs: 0`
        : `${model} takes no adapter`,
  },
  {
    settings: ['loraRank'],
    reason: ({ adapter }) => adapter === 'none' && 'there is no rank without adapter: lora',
  },
];

const inWords = (names: Iterable<string>): string => new Intl.ListFormat('en-GB').format(names);

export class UnusedSettings {
  /** For each setting, the first cell that lost it. */
  private readonly lost = new Map<SettingName, { cell: Spec; reason: string }>();
  private readonly kept = new Set<SettingName>();
  private readonly byReason = new Map<string, Set<SettingName>>();

  /** The cell with the defaults in their place. */
  takeFrom(cell: Spec, { defaults }: ModelIdentity): Spec {
    const usual: Partial<Spec> = { ...DEFAULTS, ...defaults };
    let spec = cell;
    for (const rule of RULES) {
      const given = rule.settings.filter((name) => spec[name] !== usual[name]);
      const reason = given.length > 0 && rule.reason(spec);
      if (!reason) continue;
      for (const name of given) {
        spec = { ...spec, [name]: usual[name] };
        if (!this.lost.has(name)) this.lost.set(name, { cell, reason });
        this.byReason.set(reason, (this.byReason.get(reason) ?? new Set()).add(name));
      }
    }
    // An adapter has brought a rate of its own.
    if (spec.adapter !== cell.adapter && spec.epochs === 0)
      spec = { ...spec, learningRate: defaults.learningRate };
    for (const name of RULES.flatMap(({ settings }) => settings)) {
      if (spec[name] !== usual[name]) this.kept.add(name);
    }
    return spec;
  }

  /** To the settings that no cell of the sweep has a use for. */
  objections(): [cell: Spec, objection: Objection][] {
    return [...this.lost]
      .filter(([setting]) => !this.kept.has(setting))
      .map(([setting, { cell, reason }]) => [
        cell,
        { setting, message: `no cell can use ${setting}: ${reason}` },
      ]);
  }

  warnings(): string[] {
    return [...this.byReason].map(([reason, names]) => `some cells leave out ${inWords(names)}: ${reason}`);
  }
}
