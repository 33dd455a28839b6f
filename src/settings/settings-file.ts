import { readFileSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { checkInput, isRecord } from '../core/checked-input.ts';
import { codeOf, messageOf, MusterError, resourceError, validationError } from '../core/errors.ts';
import { BrokenSettings } from '../core/passing-errors.ts';
import { decodeText, holdsNoData, parseHandEditedJson, withEntries, type JsonEntry } from './json-file.ts';
import { expandHome } from './paths.ts';
import { PRIVATE_MODE, replaceFile } from './replace-file.ts';
import { settingsSchema, type Settings } from './settings.ts';

const DEFAULTS = settingsSchema.parse({});

/** `config.json`, read again whenever it has changed. */
export class SettingsFile {
  readonly #copyPath: string;
  #version: string | undefined;
  /** The last contents that were valid. Null if there have been none. */
  #good: { bytes: Buffer; settings: Settings } | null | undefined;
  #lack: 'missing' | 'empty' | null = null;

  /** `onGood` hears of each valid version of the file, and where a copy of it belongs. */
  constructor(
    readonly path: string,
    private readonly onGood: (copyPath: string, bytes: Buffer) => void = () => {},
  ) {
    this.#copyPath = join(dirname(path), 'config.last-good.json');
  }

  /** Throws if the file is broken, so that nothing starts with settings that the user did not mean. */
  current(): Settings {
    const stats = statSync(this.path, { throwIfNoEntry: false, bigint: true });
    const version = stats ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : '';
    if (version !== this.#version) {
      const bytes = readIfThere(this.path);
      this.#lack = bytes === null ? 'missing' : holdsNoData(bytes) ? 'empty' : null;
      if (bytes && !this.#lack) {
        this.#good = { bytes, settings: parseSettings(bytes, this.path) };
        this.onGood(this.#copyPath, bytes);
      }
      this.#version = version;
    }
    return this.#remembered()?.settings ?? DEFAULTS;
  }

  /** For background work, which goes on while the user mends the file. */
  lastGood(): Settings {
    try {
      return this.current();
    } catch {
      return this.#remembered()?.settings ?? DEFAULTS;
    }
  }

  /** The contents that `lastGood` comes from. */
  lastGoodBytes(): Buffer | null {
    return this.#remembered()?.bytes ?? null;
  }

  /** Says so if the settings in force are not those of the file. */
  warning(): string | null {
    const settings = this.lastGood();
    if (this.#lack && !isDeepStrictEqual(settings, DEFAULTS)) {
      return `${this.path} is ${this.#lack}, so the last good settings still apply. They are in ${this.#copyPath}. For the defaults, write {} in config.json.`;
    }
    return this.#lack === 'empty' && !this.#good
      ? `${this.path} is empty, so the default settings apply. If that is meant, write {} in it.`
      : null;
  }

  /** The user's own ADDER+ prompt, or null if they have none. */
  async readPrompt(): Promise<string | null> {
    const file = this.current().adder_prompt_file;
    if (!file) return null;
    try {
      const path = resolve(dirname(this.path), expandHome(file, homedir()));
      return decodeText(await readFile(path)).replaceAll('\r\n', '\n');
    } catch (error) {
      throw validationError(
        `adder_prompt_file in config.json cannot be read (${messageOf(error)}). Correct or remove it.`,
      );
    }
  }

  /** Changes those entries, and keeps the rest of the file as it is written. */
  async save(entries: readonly JsonEntry[]): Promise<void> {
    this.current();
    const refusal = (why: string) => validationError(`${this.path} is unchanged, since ${why}.`);
    const stats = statSync(this.path, { throwIfNoEntry: false });
    if (stats && !(stats.mode & 0o200)) throw refusal('it is read-only. Make it writable');
    // A file with no data stands for the last good one, whose settings must not be lost.
    const comments = this.#lack
      ? decodeText(readIfThere(this.path) ?? Buffer.alloc(0))
          .replaceAll('\0', '')
          .trim()
      : '';
    const before = [comments, decodeText(this.lastGoodBytes() ?? Buffer.from('{}\n'))].filter(Boolean).join('\n');
    if (before.includes('\uFFFD')) throw refusal('it is not UTF-8. Save it as that');
    const text = withEntries(before, entries);
    parseSettings(Buffer.from(text), this.path);
    const saved = parseHandEditedJson(Buffer.from(text), this.path);
    const valueAt = (path: string[]) => path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), saved);
    const lost = entries.find(({ path, value }) => JSON.stringify(valueAt(path)) !== JSON.stringify(value));
    if (lost) throw refusal(`it has ${lost.path.join(' or ')} twice. Remove one`);
    await replaceFile(this.path, text, stats?.mode ?? PRIVATE_MODE).catch((error: unknown) => {
      throw resourceError(`${this.path} could not be written, and is unchanged: ${messageOf(error)}`);
    });
  }

  #remembered() {
    if (this.#good !== undefined) return this.#good;
    try {
      const bytes = readFileSync(this.#copyPath);
      return (this.#good = { bytes, settings: parseSettings(bytes, this.#copyPath) });
    } catch {
      return (this.#good = null);
    }
  }
}

function readIfThere(path: string): Buffer | null {
  try {
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw new BrokenSettings(`${path} cannot be read: ${messageOf(error)}`);
  }
}

function parseSettings(bytes: Buffer, path: string): Settings {
  try {
    const parsed = parseHandEditedJson(bytes, path);
    // Editors use this key to find a schema; it is no setting.
    if (isRecord(parsed)) delete parsed.$schema;
    return checkInput(settingsSchema, parsed, `${path}: `);
  } catch (error) {
    throw error instanceof MusterError ? new BrokenSettings(error.message, error.details) : error;
  }
}
