/** What ssh said, as a cause with its fix. */
export function explainSsh(stderr: string, destination: string): string {
  const said = stderr.trim().split(/\r?\n/).at(-1) ?? '';
  if (/HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed/.test(stderr)) {
    return 'its host key has changed. Find out why before you replace the key in known_hosts.';
  }
  if (stderr.includes('Host key verification failed')) {
    return `its host key is unknown. Run \`ssh ${destination}\` once in a terminal, and check the fingerprint.`;
  }
  if (/Permission denied \(|Too many authentication failures/.test(stderr)) {
    return `it refused your key. Run \`ssh-copy-id ${destination}\`, and \`ssh-add\` if the key has a passphrase: Muster never prompts.`;
  }
  if (/ssh: (command )?not found/.test(said)) return 'ssh is not installed on this machine. Install OpenSSH.';
  return `${said.replace(/\.$/, '') || 'the connection ended'}. Check that \`ssh ${destination}\` works.`;
}
