import { existsSync } from 'node:fs';
import { installFromCondaForge, prefixOf } from './conda-forge.mjs';

const FOLDER = `${prefixOf('kubernetes')}/bin`;
const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl'];

export const HOW_TO_GET_KUBERNETES = 'To run them, install micromamba on Linux, and run `npm test` again.';

/** The folder that has its programs, or null. */
export const findKubernetes = () => (PROGRAMS.every((name) => existsSync(`${FOLDER}/${name}`)) ? FOLDER : null);

export function ensureKubernetes() {
  if (findKubernetes()) return;
  installFromCondaForge('kubernetes', ['kubernetes-server=1.34.3', 'kubernetes-client=1.34.3', 'etcd']);
  if (findKubernetes()) return;
  const outcome = process.env.CI ? 'fail, since CI is set' : 'be skipped';
  console.error(`Kubernetes is not installed, so the tests of pods will ${outcome}. ${HOW_TO_GET_KUBERNETES}`);
}
