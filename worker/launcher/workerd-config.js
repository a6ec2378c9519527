/** The names by which workerd's command line supplies the address and the storage folder. */
export const SOCKET = "http";
export const STORAGE = "storage";
/** The same folder, in which the Worker finds rooms without opening them, and removes damaged ones. */
export const OBJECT_FILES = "OBJECT_FILES";

/**
 * Addresses that the Worker can reach through a binding of this name, and through no other.
 * @typedef {object} Network
 * @property {string} name
 * @property {string[]} allow
 * @property {string[]} [certificates] To trust in place of the usual authorities.
 */

/**
 * workerd's Cap'n Proto configuration for one Worker. Settings appear by name only: workerd reads
 * their values from its environment, so no secret reaches this file.
 * @param {import("./deployment.js").Deployment} deployment
 * @param {{settingNames: string[], allowLoopback: boolean, network?: Network}} options
 */
export function workerdConfig(deployment, { settingNames, allowLoopback, network }) {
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
    ...(network ? [`(name = ${quote(network.name)}, service = ${quote(network.name)})`] : []),
    ...settingNames.map((name) => `(name = ${quote(name)}, fromEnvironment = ${quote(name)})`),
  ];
  // Object ids and folder names derive from uniqueKey: changing it orphans every room.
  const namespaces = [...new Set(deployment.durableObjects.map(({ className }) => className))].map(
    (name) => `(className = ${quote(name)}, uniqueKey = ${quote(name)}, enableSql = true)`,
  );
  const internet = { name: "internet", allow: allowLoopback ? ["public", "local"] : ["public"] };
  const networks = (network ? [internet, network] : [internet]).map(networkService);

  return `# Written at each start; edits are lost.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  sockets = [(name = "${SOCKET}", http = (), service = "main")],
  services = [
    (name = "main", worker = .worker),
    (name = "${STORAGE}", disk = (writable = true)),
    (name = "${OBJECT_FILES}", disk = (writable = true)),
    ${networks.join(",\n    ")},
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

/** @param {Network} network */
function networkService({ name, allow, certificates }) {
  const trust = certificates
    ? `trustedCertificates = ${quote(certificates)}`
    : "trustBrowserCas = true";
  return `(name = ${quote(name)}, network = (allow = ${quote(allow)}, tlsOptions = (${trust})))`;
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
