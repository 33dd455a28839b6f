export const GOALS = ['demo', 'test'];

/** kitty opens these at run time, so Debian's package does not depend on them. */
const KITTY_ON_X11 = [
  'libgl1',
  'libgl1-mesa-dri',
  'libfontconfig1',
  'fonts-dejavu-core',
  'libxcursor1',
  'libxi6',
  'libxinerama1',
];

/** A row without `platforms` holds on all of them. */
const PROGRAMS = [
  { program: 'tmux', goals: GOALS, apt: ['tmux'], brew: 'tmux' },
  { program: 'ps', goals: GOALS, apt: ['procps'], brew: 'procps', platforms: ['linux'] },
  { program: 'git', goals: ['test'], apt: ['git'], brew: 'git' },
  // kitty's tests need a display of their own, which only Xvfb gives, so a Mac skips them.
  { program: 'kitty', goals: ['test'], apt: ['kitty', ...KITTY_ON_X11], platforms: ['linux'] },
  { program: 'Xvfb', goals: ['test'], apt: ['xvfb', 'xauth'], brew: 'xorg-server', platforms: ['linux'] },
  { program: 'bwrap', goals: ['test'], apt: ['bubblewrap'], brew: 'bubblewrap', platforms: ['linux'] },
  { program: 'direnv', goals: ['test'], apt: ['direnv'], brew: 'direnv' },
  { program: 'socat', goals: ['test'], apt: ['socat'], brew: 'socat', platforms: ['linux'] },
  // On a Mac the tests use the Chrome or Chromium in /Applications.
  { program: 'chromium', goals: ['test'], apt: ['chromium'], brew: 'chromium', platforms: ['linux'] },
  {
    program: 'sshd',
    alsoAt: '/usr/sbin/sshd',
    goals: ['test'],
    apt: ['openssh-server'],
    brew: 'openssh',
    platforms: ['linux'],
  },
  { program: 'ip', alsoAt: '/usr/sbin/ip', goals: ['test'], apt: ['iproute2'], brew: 'iproute2', platforms: ['linux'] },
  { program: 'lsof', goals: ['test'], apt: ['lsof'], brew: 'lsof', platforms: ['linux'] },
];

export const programsFor = (goal, platform) =>
  PROGRAMS.filter(({ goals, platforms = [platform] }) => goals.includes(goal) && platforms.includes(platform));
