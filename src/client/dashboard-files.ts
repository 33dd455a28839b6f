import { join } from 'node:path';

/** Both hold the dashboard's token. */
export const dashboardFiles = (stateFolder: string) => ({
  address: join(stateFolder, 'dashboard.json'),
  redirect: join(stateFolder, 'dashboard.html'),
});
