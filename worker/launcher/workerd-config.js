/** The names by which workerd's command line supplies the address and the storage folder. */
export const SOCKET = "http";
export const STORAGE = "storage";
/** The same folder, read-only, in which the Worker sees whether a room exists without opening it. */
export const OBJECT_FILES = "OBJECT_FILES";

/**
 * workerd's Cap'n Proto configuration for one Worker. Settings appear by name only: workerd reads
 * their values from its environment, so no secret reaches this file.
 * @param {import("./deployment.js").Deployment} deployment
 * @param {{settingNames: string[], allowLoopback: boolean}} options
 */
export function workerdConfig(deployment, { settingNames, allowLoopback }) {
  const modules = deployment.modules.map((name) => {
    const kind = name.endsWith(".wasm") ? "wasm" : "esModule";
    // A leading slash searches the import path, which is the deployment's folder.
    return `(name = ${quote(name)}, ${kind} = embed ${quote(`/${name}`)})`;
  });
  const bindings = [
    ...deployment.durableObjects.map(
      ({ name, className }) =>
        `(name = ${quote(name)}, durableObjectNamespace = ${quote(className)})`,
    ),
    `(name = "${OBJECT_FILES}", service = "${OBJECT_FILES}")`,
    ...settingNames.map((name) => `(name = ${quote(name)}, fromEnvironment = ${quote(name)})`),
  ];
  // Object ids and folder names derive from uniqueKey: changing it orphans every room.
  const namespaces = [...new Set(deployment.durableObjects.map(({ className }) => className))].map(
    (name) => `(className = ${quote(name)}, uniqueKey = ${quote(name)}, enableSql = true)`,
  );
  const networks = allowLoopback ? ["public", "local"] : ["public"];

  return `# Written at each start; edits are lost.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  sockets = [(name = "${SOCKET}", http = (), service = "main")],
  services = [
    (name = "main", worker = .worker),
    (name = "${STORAGE}", disk = (writable = true)),
    (name = "${OBJECT_FILES}", disk = (writable = false)),
    (name = "internet", network = (allow = ${quote(networks)}, tlsOptions = (trustBrowserCas = true))),
  ],
);

const worker :Workerd.Worker = (
  compatibilityDate = ${quote(deployment.compatibilityDate)},
  compatibilityFlags = ${quote(deployment.compatibilityFlags)},
  modules = ${list(modules)},
  bindings = ${list(bindings)},
  durableObjectNamespaces = ${list(namespaces)},
  durableObjectStorage = (localDisk = "${STORAGE}"),
);
`;
}

/**
 * Cap'n Proto writes strings, and lists of them, as JSON does.
 * @param {string | string[]} value
 */
function quote(value) {
  return JSON.stringify(value);
}

/** @param {string[]} items */
function list(items) {
  return `[\n${items.map((item) => `    ${item}`).join(",\n")}\n  ]`;
}
