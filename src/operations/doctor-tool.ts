import * as z from 'zod';
import { defineOperation } from './operation.ts';

export const doctorTool = defineOperation({
  name: 'check_daemon',
  title: 'Test what the daemon can do',
  description: "Runs the checks of `muster doctor` with the daemon's own environment and permissions.",
  effect: 'changes',
  forPeople: true,
  input: z.strictObject({}),
  returns: '`checks`, each with `name`, `result` and `detail`',
  run: async ({ daemon }, _input, call) => ({
    checks: await daemon.checkItself((advice) => call.progress(50, advice)),
  }),
});
