import { importedSweepSchema } from '../../../lib/protocol/sweeps.ts';
import { exportSweep } from '../../../lib/store/archive/export.ts';
import { importSweep } from '../../../lib/store/archive/import.ts';
import { findSweep, getSweep } from '../../../lib/store/queries/sweeps.ts';
import { streamBody } from '../http/bodies.ts';
import { created, download } from '../http/replies.ts';
import { route } from '../http/route.ts';
import { offload } from '../threads/offload.ts';
import { byId } from './params.ts';

const MAX_ARCHIVE_BYTES = 20_000_000_000;

export const archiveRoutes = [
  route({
    method: 'get',
    path: '/v1/sweeps/:id/archive',
    id: 'exportSweep',
    summary: "Download a sweep's results as one file",
    role: 'read',
    staysOpen: true,
    params: byId,
    replies: { 200: { description: 'The archive', content: { 'application/gzip': null } } },
    async handle({ store, params, signal }) {
      const { id } = await findSweep(store, params.id);
      return download(`${id}.verbalab.gz`, 'application/gzip', exportSweep(store, id), signal);
    },
  }),
  route({
    method: 'post',
    path: '/v1/archives',
    id: 'importSweep',
    summary: 'Import an archive as a sweep',
    // Later sweeps of every user reuse imported results without running them.
    role: 'admin',
    body: streamBody({ 'application/octet-stream': null }, MAX_ARCHIVE_BYTES),
    result: importedSweepSchema.describe('The sweep was here already, and has gained ratings or scores'),
    replies: {
      201: { description: 'The sweep is stored', content: { 'application/json': importedSweepSchema } },
    },
    async handle({ store, caller, body, signal }) {
      const { id, ...outcome } = await importSweep(store, await body(), {
        owner: caller.name,
        outlineOf: (path) => offload('readOutline', [path], { signal }),
      });
      const sweep = { ...(await getSweep(store, id)), ...outcome };
      return outcome.merged ? sweep : created(`/v1/sweeps/${id}`, sweep);
    },
  }),
];
