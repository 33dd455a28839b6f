// A chat's client: the MCP Apps SDK's own host, around a sandboxed frame under the specification's default policy.
import { build } from 'esbuild';
import { CHECKOUT } from '../support/files.ts';

const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src 'self' data:; connect-src 'none'";
export const SHOWS_APPS = {
  capabilities: { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } } },
};

const HOST = `
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';
Object.assign(window, { messages: [], links: [], bridges: [] });
window.mount = async ({ html, sandbox, input, context }) => {
  const frame = Object.assign(document.createElement('iframe'), { title: 'Muster', sandbox });
  frame.style = 'display: block; width: 100%; border: 0';
  document.body.append(frame);
  const hostContext = { displayMode: 'inline', availableDisplayModes: ['inline', 'fullscreen'], ...context };
  const can = { serverTools: {}, openLinks: {}, message: { text: {} } };
  const bridge = new AppBridge(null, { name: 'chat', version: '1' }, can, { hostContext });
  bridge.oncalltool = (params) => window.callTool(params);
  bridge.onmessage = async ({ content }) => (messages.push(content[0].text), {});
  bridge.onopenlink = async ({ url }) => (links.push(url), {});
  bridge.onsizechange = ({ height }) => hostContext.displayMode === 'inline' && (frame.style.height = height + 'px');
  bridge.onrequestdisplaymode = async ({ mode }) => {
    hostContext.displayMode = mode;
    if (mode === 'fullscreen') frame.style.height = '100vh';
    bridge.sendHostContextChange({ displayMode: mode });
    return { mode };
  };
  bridge.oninitialized = () => bridge.sendToolInput({ arguments: input });
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  bridges.push(bridge);
  frame.srcdoc = html;
};`;

/** `intercept` gets each of the view's calls, and the function that would pass it on. */
export async function openChat(page, rig, { intercept = (_, passOn) => passOn() } = {}) {
  const { client } = await rig.connect({}, ['--brief'], SHOWS_APPS);
  const { tools } = await client.listTools();
  const uri = tools.find(({ name }) => name === 'show_team')._meta.ui.resourceUri;
  const [{ text }] = (await client.readResource({ uri })).contents;
  const html = text.replace('<head>', `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
  const stdin = { contents: HOST, resolveDir: CHECKOUT };
  const { outputFiles } = await build({ stdin, bundle: true, write: false });
  await page.exposeFunction('callTool', (params) => intercept(params.arguments, () => client.callTool(params)));
  // It is answered here, and no request is made.
  await page.route('http://127.0.0.1/', (route) =>
    route.fulfill({ contentType: 'text/html', body: '<!doctype html><body style="margin: 0">' }),
  );
  await page.goto('http://127.0.0.1/');
  await page.addScriptTag({ content: outputFiles[0].text });
  return {
    client,
    /** What show_team does in such a client. Gives the new frame. */
    async mount({ sandbox = 'allow-scripts', input = {}, context = {} } = {}) {
      await page.evaluate((options) => globalThis.mount(options), { html, sandbox, input, context });
      await page.locator('iframe').last().contentFrame().locator('main').waitFor();
      return (await page.locator('iframe').last().elementHandle()).contentFrame();
    },
    setTheme: (theme) =>
      page.evaluate(`bridges.forEach((bridge) => bridge.sendHostContextChange({ theme: '${theme}' }))`),
  };
}
