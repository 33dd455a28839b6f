export type Variables = Readonly<Record<string, string | undefined>>;

/** macOS announces its display in no variable. */
export const hasDisplay = (env: Variables, platform: NodeJS.Platform): boolean =>
  platform === 'darwin' || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
