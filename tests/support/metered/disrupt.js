// Makes calls to objects fail as they do on Cloudflare, which local workerd never does by itself.

/** A room calls the index and the audit log by other names, and at any time. */
const SLUG = /^[2-9a-z]{18}$/;

let faults = [];
let isInstalled = false;

/**
 * Each fault in the request's body befalls one call to a room. `flags` go on the exception, which is thrown
 * after the object has acted if `acts`. With `version`, the call comes as another release's would.
 * Answers with how many of the previous faults were never met.
 */
export async function disrupt(request, env) {
  if (!isInstalled) install(Object.getPrototypeOf(env.ROOMS));
  const unused = faults.length;
  faults = await request.json();
  return Response.json({ unused });
}

function install(namespace) {
  isInstalled = true;
  const { getByName } = namespace;
  namespace.getByName = function (name) {
    const stub = getByName.call(this, name);
    // The fault belongs to the stub, so a retry on the same one fails again.
    const fault = SLUG.test(name) && faults.shift();
    return fault ? { fetch: (...args) => fail(stub, new Request(...args), fault) } : stub;
  };
}

async function fail(stub, request, { flags, acts, version }) {
  if (version !== undefined) {
    const message = request.headers.get("message") ?? (await request.text());
    return stub.fetch(request.url, { method: "POST", body: message.replace(/^v\d+ /, version) });
  }
  if (acts) await stub.fetch(request);
  throw Object.assign(new Error("Durable Object reset because its code was updated."), flags);
}
