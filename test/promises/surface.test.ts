import { describe, expect, test } from 'vitest';
import { describeApi } from '../../apps/api/http/openapi.ts';
import { routes } from '../../apps/api/routes/index.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { lossesBetween } from './floor.ts';
import { releases } from './probes.ts';
import { surfaceOf } from './surface.ts';

const today = JSON.parse(JSON.stringify(surfaceOf(packagePath(), describeApi(routes, false))));

test.each(releases())('all that $version offered to programs is still there', ({ read }) => {
  expect(lossesBetween(read('surface'), today)).toEqual([]);
});

describe('the floor', () => {
  function lossesAfter(change) {
    const later = structuredClone(today);
    const { paths, components } = later.openapi;
    change({
      ...later,
      ...components.schemas,
      paths,
      sweeps: paths['/v1/sweeps'],
      run: later.commands['verbalab run'],
    });
    return lossesBetween(today, later).join('\n');
  }

  test.each([
    ['route /v1/workers is gone', ({ paths }) => delete paths['/v1/workers']],
    ['get query limit is gone', ({ sweeps }) => sweeps.get.parameters.shift()],
    ['query limit is now required', ({ sweeps }) => (sweeps.get.parameters[0].required = true)],
    ['limit: its default changed', ({ sweeps }) => (sweeps.get.parameters[0].schema.default = 5)],
    ['its description changed', ({ sweeps }) => (sweeps.get.description = 'Needs the admin role.')],
    ['application/yaml is gone', ({ sweeps }) => delete sweeps.post.requestBody.content['application/yaml']],
    ['it takes fewer bytes', ({ sweeps }) => (sweeps.post.requestBody.description = 'At most 9 bytes')],
    ['beams: its maximum is stricter', ({ Settings }) => Settings.properties.beams.maximum--],
    ['masking: answer+entity is gone', ({ Settings }) => Settings.properties.masking.enum.splice(2, 1)],
    ['testLimit: its type changed', ({ Settings }) => Settings.properties.testLimit.anyOf.pop()],
    ['name is now required', ({ SweepFile }) => (SweepFile.required = ['name'])],
    ['meteor is gone', ({ Scores }) => Scores.required.pop()],
    ['score: its type changed', ({ Score }) => (Score.properties.score.type = ['number', 'null'])],
    ['command verbalab demo is gone', ({ commands }) => delete commands['verbalab demo']],
    ['--detach is gone', ({ run }) => delete run.flags['--detach']],
    ['--detach: its value changed', ({ run }) => (run.flags['--detach'].value = 'required')],
    ['argument 1 is now required', ({ run }) => run.arguments.push({ required: true })],
    ['VERBALAB_HOME is gone', ({ variables }) => variables.splice(variables.indexOf('VERBALAB_HOME'), 1)],
    ['Client.dryRun is gone', ({ exports }) => exports['.'].splice(exports['.'].indexOf('Client.dryRun'), 1)],
  ])('finds that %s', (loss, change) => {
    expect(lossesAfter(change)).toContain(loss);
  });

  test('lets anything be added', () => {
    const losses = lossesAfter(
      ({ paths, sweeps, Settings, Experiment, commands, run, variables, exports }) => {
        paths['/v1/more'] = sweeps;
        sweeps.get.parameters.push({ name: 'tag', in: 'query', required: false, schema: { type: 'string' } });
        Settings.properties.masking.enum.push('target');
        Settings.properties.beams.maximum++;
        Settings.properties.case = Experiment.properties.note = { type: 'string' };
        Experiment.required.push('note');
        commands['verbalab more'] = run;
        run.flags['--more'] = { value: 'none' };
        run.arguments.push({ required: false });
        variables.push('VERBALAB_MORE');
        exports['./more'] = [];
      },
    );
    expect(losses).toBe('');
  });
});
