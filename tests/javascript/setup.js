// Lets Node load the browser's modules as they are served.
import { register } from "node:module";

// No package.json lies beside them, so older versions of Node would take them for CommonJS.
const hook = `export const load = (url, context, next) =>
  next(url, url.endsWith(".js") ? { ...context, format: "module" } : context);`;
register(`data:text/javascript,${encodeURIComponent(hook)}`);

// Node 18, which Debian 12 and Ubuntu 24.04 carry, lacks these.
globalThis.crypto ??= (await import("node:crypto")).webcrypto;
String.prototype.toWellFormed ??= function () {
  return Buffer.from(this).toString();
};
