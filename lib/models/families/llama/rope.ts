// The frequencies of rotary positions, rounded at each step as transformers rounds them.
import { z } from 'zod';
import { only, SIZE } from '../../pretrained/blueprint.ts';

const POSITIVE = z.number().positive();
const base = z.object({ rope_theta: POSITIVE, partial_rotary_factor: only(1) });

export const ropeParameters = z.discriminatedUnion(
  'rope_type',
  [
    base.extend({ rope_type: z.literal('default') }),
    base.extend({ rope_type: z.literal('linear'), factor: POSITIVE }),
    base.extend({
      rope_type: z.literal('llama3'),
      factor: POSITIVE,
      low_freq_factor: POSITIVE,
      high_freq_factor: POSITIVE,
      original_max_position_embeddings: SIZE,
    }),
  ],
  {
    error: ({ input }) =>
      `${JSON.stringify((input as { rope_type: unknown }).rope_type)} is not implemented, only default, linear and llama3`,
  },
);

export type Rope = z.infer<typeof ropeParameters>;

/** Moves what older configs call `rope_scaling` and `rope_theta` into `rope_parameters`. */
export function withRopeParameters(config: Record<string, unknown>): Record<string, unknown> {
  const given = (config.rope_scaling ?? config.rope_parameters ?? {}) as Record<string, unknown>;
  return {
    ...config,
    rope_parameters: {
      rope_type: given.type ?? 'default',
      rope_theta: config.rope_theta ?? 10_000,
      partial_rotary_factor: config.partial_rotary_factor,
      ...given,
      original_max_position_embeddings:
        config.original_max_position_embeddings ??
        given.original_max_position_embeddings ??
        config.max_position_embeddings,
    },
  };
}

function scaled(frequency: number, settings: Rope): number {
  if (settings.rope_type === 'default') return frequency;
  const slowed = frequency / settings.factor;
  if (settings.rope_type === 'linear') return slowed;
  // Pairs that turn often within the first training's length stay, slow ones are slowed, and those between are blended.
  const turns = (settings.original_max_position_embeddings * frequency) / (2 * Math.PI);
  const { low_freq_factor: low, high_freq_factor: high } = settings;
  if (turns <= low) return slowed;
  return turns >= high ? frequency : slowed + ((frequency - slowed) * (turns - low)) / (high - low);
}

export function frequenciesOf(settings: Rope, headWidth: number): number[] {
  return Array.from({ length: headWidth / 2 }, (_, pair) => {
    const period = Math.fround(settings.rope_theta ** Math.fround((2 * pair) / headWidth));
    return scaled(Math.fround(1 / period), settings);
  });
}
