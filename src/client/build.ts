import { fileURLToPath } from 'node:url';
import type { Build } from './protocol.ts';

declare const MUSTER_BUILD: Build;

/** Filled in by the build. */
export const BUILD: Build = MUSTER_BUILD;

/** The build puts every file side by side. */
export const builtFile = (name: 'muster.js' | 'daemon.js' | 'bridge.js' | 'web' | 'view.html'): string =>
  fileURLToPath(new URL(name, import.meta.url));
