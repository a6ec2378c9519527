// Calls REST operations by name, with MCP's arguments, by reading the served OpenAPI document.

import { send } from "./http.js";

export function restOperations(openapi) {
  const listed = Object.entries(openapi.paths).flatMap(([path, verbs]) =>
    Object.entries(verbs).map(([verb, operation]) => ({
      path,
      method: verb.toUpperCase(),
      ...operation,
    })),
  );
  return new Map(listed.map((operation) => [operation.operationId, operation]));
}

/** Like an MCP client's `attempt`: resolves to `{isError, body}`, and also `status`. */
export function overRest(openapi, origin = openapi.servers[0].url) {
  const operations = restOperations(openapi);
  return async (name, { token, confirm, ...args }, meta = {}) => {
    const { path, method } = operations.get(name);
    const take = (key) => {
      const value = args[key];
      delete args[key];
      return value;
    };
    let url = origin + path.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(take(key)));
    const password = method === "GET" && take("password");
    const headers = {
      ...(confirm && { "x-confirm-delete": confirm }),
      ...(password && { "x-room-password": password }),
      ...(meta.mandate && { "x-mandate": meta.mandate }),
    };
    if (method === "GET") url += `?${new URLSearchParams(args)}`;
    const body = method === "GET" ? undefined : args;
    const response = await send(url, { method, token, headers, body });
    return { isError: response.status !== 200, status: response.status, body: response.body };
  };
}
