// The built Worker behind the meter, which `/meter` reads. `/fill-log` hands its body to the audit
// log as a room would, since sealing a million decisions takes too long. `/next-day` moves the
// Worker's clock. `/disrupt` takes a list of faults for the next calls to objects.

import { disrupt } from "./disrupt.js";
import { memories, meter, metered } from "./meter.js";

const built = await import("../../../worker/build/index.js");

export const RoomObject = metered(built.RoomObject, { isRoom: true });
export const ClientObject = metered(built.ClientObject);
export const AuditLogObject = metered(built.AuditLogObject);
export const IndexObject = metered(built.IndexObject);
export const RegistryObject = metered(built.RegistryObject);
export const MailObject = metered(built.MailObject);
export const SignInObject = metered(built.SignInObject);

export default {
  fetch(request, env, context) {
    if (request.url.endsWith("/meter")) {
      return Response.json({ ...meter, wasmBytes: memories.at(-1).buffer.byteLength });
    }
    if (request.url.endsWith("/fill-log")) return env.AUDIT_LOG.getByName("log").fetch(request);
    if (request.url.endsWith("/disrupt")) return disrupt(request, env);
    if (request.url.endsWith("/next-day")) {
      const { now } = Date;
      Date.now = () => now() + 86_400_000;
      return Response.json({});
    }
    meter.requests++;
    return new built.default(context, env).fetch(request);
  },
};
