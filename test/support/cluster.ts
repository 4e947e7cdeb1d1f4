import { beforeAll, onTestFinished } from 'vitest';
import { openLab } from './lab.ts';
import { hasServers, startPostgres, startRedis } from './servers.ts';

/** For tests that wait for a lease to run out, or for a chore to come round. */
export const SHORT_LEASE = { VERBALAB_LEASE_SECONDS: '2' };

/** A lab that closes with the test. */
export async function testLab(settings: Record<string, string> = {}) {
  const lab = await openLab(settings);
  onTestFinished(lab.close);
  return lab;
}

/** Whether `useStore` gives the embedded store. */
const embedded = process.env.VERBALAB_TEST_STORE === 'embedded' || !hasServers;

/** For tests that hold on either stack. */
export function useStore() {
  return embedded ? { lab: testLab } : useCluster();
}

/** One Postgres and one Redis for a test file. Each `lab()` has a database of its own. */
export function useCluster() {
  const servers = {} as {
    postgres: Awaited<ReturnType<typeof startPostgres>>;
    redis: Awaited<ReturnType<typeof startRedis>>;
  };
  if (hasServers) {
    beforeAll(async () => {
      [servers.postgres, servers.redis] = await Promise.all([startPostgres(), startRedis()]);
      return () => Promise.all([servers.postgres.stop(), servers.redis.stop()]);
    });
  }
  const lab = async (settings: Record<string, string> = {}) =>
    testLab({
      DATABASE_URL: await servers.postgres.createDatabase(),
      REDIS_URL: servers.redis.url,
      ...settings,
    });
  return Object.assign(servers, { lab });
}
