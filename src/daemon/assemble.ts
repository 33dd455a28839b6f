// Plugs the real adapters into the ports.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { builtFile } from '../client/build.ts';
import { isAtLeast } from '../core/security.ts';
import { createContext, type Context } from '../engine/context.ts';
import { programLink } from '../engine/program-link.ts';
import { forgesOn } from '../forges/forges.ts';
import type { Machine } from '../host/machine.ts';
import { systemClock } from '../host/system-clock.ts';
import { gitLanding } from '../landing/git-landing.ts';
import { HEADLESS } from '../operations/headless.ts';
import { TEAM_TOOLS, useTeamTool } from '../operations/team-tools.ts';
import { TmuxPlace } from '../places/tmux-place.ts';
import type { Desktop } from '../ports/desktop.ts';
import type { Log } from '../ports/log.ts';
import type { Place } from '../ports/place.ts';
import type { ProgramLink } from '../ports/program-link.ts';
import type { SettingsSource } from '../ports/settings.ts';
import type { Site } from '../ports/site.ts';
import { isSandboxLitter, SANDBOX_PLACEHOLDERS } from '../programs/claude/confined-git.ts';
import { HeadlessClaude } from '../programs/claude/headless/headless-program.ts';
import { ClaudeInstallation } from '../programs/claude/installation.ts';
import { CLAUDE_RULES } from '../programs/claude/rules.ts';
import { ClaudeInTerminal } from '../programs/claude/terminal-program.ts';
import { claudeSettingsFor } from '../settings/settings.ts';
import type { Store } from '../store/store.ts';
import { taskListsOn } from '../task-files/task-lists.ts';

/** The mod's code, as this daemon's build has it. */
export const BRIDGE_SOURCE = `const TEAM_TOOLS = ${JSON.stringify(TEAM_TOOLS)};\n${readFileSync(builtFile('bridge.js'), 'utf8')}`;

export const linkFor = (context: Context, host: string | null): ProgramLink =>
  programLink(context, host, (agent, call) => useTeamTool(context, agent, call));

/** `context` is a function because this machine's site is a part of it. */
export function siteOn(machine: Machine, place: Place, settings: SettingsSource, context: () => Context): Site {
  const { host, stateDir, name } = machine;
  const claude = new ClaudeInstallation(machine, () =>
    name === null ? settings.current() : claudeSettingsFor(settings.current(), name),
  );
  return {
    place,
    program: new ClaudeInTerminal(claude, BRIDGE_SOURCE),
    alternatives: {
      [HEADLESS]: new HeadlessClaude(claude, () => ({
        link: linkFor(context(), name),
        tools: TEAM_TOOLS,
        log: context().log,
      })),
    },
    landing: (level) =>
      gitLanding(async () => {
        const hardened = isAtLeast(level, 'HIGH');
        const placeholders = hardened ? SANDBOX_PLACEHOLDERS : [];
        return { host, env: await claude.environment(), stateDir, hardened, placeholders, isLitter: isSandboxLitter };
      }),
    taskLists: taskListsOn(machine),
  };
}

interface Parts {
  store: Store;
  settings: SettingsSource;
  desktop: Desktop;
  log: Log;
}

export function contextOn(machine: Machine, parts: Parts): Context {
  const context: Context = createContext({
    ...parts,
    clock: systemClock,
    uuid: () => randomUUID(),
    rules: CLAUDE_RULES,
    forges: forgesOn(machine, parts.settings),
    local: siteOn(machine, new TmuxPlace(machine), parts.settings, () => context),
  });
  return context;
}
