// Runs in each Node process of a server that is started in a checkout of a git ref.
// It logs what the process reads and starts.
"use strict";
const childProcess = require("child_process");
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { fileURLToPath } = require("url");
const { isMainThread } = require("worker_threads");

const LOG = path.join(__dirname, "log");
const READS = ["open", "readFile", "readdir", "opendir"];
// A package manager reads every manifest, and only starts the server.
const LAUNCHER = /^(npm|npx|yarn|pnpm|pnpx|corepack)(-cli|-[\d.]+)?(\.c?js)?$/;

const descriptor = fs.openSync(LOG, "a");
const log = (kind, value) => fs.writeSync(descriptor, JSON.stringify([kind, value]) + "\n");

function logRead(file, flags) {
  if (typeof flags === "string" && /^[wa]x?$/.test(flags)) return;
  if (file instanceof URL && file.protocol === "file:") file = fileURLToPath(file);
  if (typeof file === "string" || Buffer.isBuffer(file)) log("read", path.resolve(String(file)));
}

function logStart(argv, variables) {
  const watched = String(variables ?? process.env.NODE_OPTIONS).includes("watch.cjs");
  log("start", { argv: argv.map(String), watched });
}

function watch(owner, name, listener) {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      listener(...args);
      return Reflect.apply(original, self, args);
    },
  });
}

function watchImports() {
  if (Module.registerHooks) {
    Module.registerHooks({
      resolve(specifier, context, next) {
        const resolved = next(specifier, context);
        if (resolved.url.startsWith("file:")) logRead(new URL(resolved.url));
        return resolved;
      },
    });
  } else if (isMainThread) {
    const hooks = `
      import { appendFileSync } from "node:fs";
      import { fileURLToPath } from "node:url";
      export async function resolve(specifier, context, next) {
        const resolved = await next(specifier, context);
        if (resolved.url.startsWith("file:")) {
          const line = JSON.stringify(["read", fileURLToPath(resolved.url)]);
          appendFileSync(${JSON.stringify(LOG)}, line + "\\n");
        }
        return resolved;
      }`;
    Module.register(`data:text/javascript,${encodeURIComponent(hooks)}`);
  }
}

// Before 18.19, Node cannot report imports. It then logs nothing, and the listing is refused.
if (Module.register && !LAUNCHER.test(path.basename(process.argv[1] ?? ""))) {
  watchImports();
  watch(Module.prototype, "load", logRead);
  for (const name of READS) {
    watch(fs, name, logRead);
    watch(fs, `${name}Sync`, logRead);
    watch(fs.promises, name, logRead);
  }
  watch(childProcess.ChildProcess.prototype, "spawn", (o) => logStart(o.args, o.envPairs));
  for (const name of ["spawnSync", "execFileSync"]) {
    watch(childProcess, name, (file, ...rest) => {
      const env = rest.find((argument) => argument?.env)?.env;
      logStart([file, ...(rest.find(Array.isArray) ?? [])], env && Object.values(env));
    });
  }
  Module.syncBuiltinESMExports();
}
