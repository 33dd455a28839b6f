/** A repository on a forge, as a git remote's URL names it. */
export interface ForgeAddress {
  /** In lower case, with the port if the URL is http or https and has one. */
  host: string;
  owner: string;
  name: string;
}

export interface Remote extends ForgeAddress {
  /** Git's name for it, such as origin. */
  remote: string;
}

const SCP_FORM = /^(?:[^@/]+@)?([^:/]+):(?!\/\/)(.+)$/;

/** Null if the URL names no host, owner and repository. A user name or password in it is dropped. */
export function forgeAddressOf(remoteUrl: string): ForgeAddress | null {
  const url = URL.parse(remoteUrl.replace(SCP_FORM, 'ssh://$1/$2'));
  if (!url?.hostname) return null;
  const path = url.pathname.replace(/(\.git)?\/*$/, '');
  // A forge may be served under a path of its own, which comes before these two.
  const [owner, name] = path.split('/').filter(Boolean).slice(-2);
  const host = (url.protocol.startsWith('http') ? url.host : url.hostname).toLowerCase();
  return owner && name ? { host, owner, name } : null;
}
