// The built Worker behind the meter, which `/meter` reads.

import { memories, meter, metered } from "./meter.js";

const built = await import("../../../worker/build/index.js");

export const RoomObject = metered(built.RoomObject);
export const ClientObject = metered(built.ClientObject);
export const AuditLogObject = metered(built.AuditLogObject);
export const RegistryObject = metered(built.RegistryObject);

export default {
  fetch(request, env, context) {
    if (request.url.endsWith("/meter")) {
      return Response.json({ ...meter, wasmBytes: memories.at(-1).buffer.byteLength });
    }
    meter.requests++;
    return new built.default(context, env).fetch(request);
  },
};
