import * as z from 'zod';
import { checkForges } from './forge-checks.ts';
import { defineOperation } from './operation.ts';

export const doctorTool = defineOperation({
  name: 'check_daemon',
  title: 'Test what the daemon can do',
  description: "Runs the checks of `muster doctor` with the daemon's own environment and permissions.",
  effect: 'changes',
  forPeople: true,
  input: z.strictObject({}),
  returns: '`checks`, each with `name`, `result` and `detail`',
  async run(team, _input, call) {
    const found = await Promise.all([
      team.daemon.checkItself((advice) => call.progress(50, advice)),
      checkForges(team),
    ]);
    return { checks: found.flat() };
  },
});
