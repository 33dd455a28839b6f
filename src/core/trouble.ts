const FULL_DISK = /No space left on device|Dis[ck] quota exceeded|\b(ENOSPC|EDQUOT)\b/;
const NO_NETWORK =
  /Could not resolve host|Temporary failure in name resolution|nodename nor servname|Network is (unreachable|down)|\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|ENETDOWN|EHOSTUNREACH)\b|npm (ERR!|error) network/i;

/** A failed command's output speaks of a full disk or a lost network, so the same command may pass later. */
export const isMachineTrouble = (output: string): boolean => FULL_DISK.test(output) || NO_NETWORK.test(output);
