// Reads a crate's source just far enough to tell which of its modules use which.

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const COMMENT_OR_LITERAL = /\/\/.*|\br(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'/g;
const USE = /\b(pub(?:\([^)]*\))?\s+)?use\s+([^;]+);/g;
const DEFINITION = /\b(?:struct|enum|fn|const|static|type|trait|mod|macro_rules!)\s+(\w+)/g;

/** The paths that a `use` tree names, each with the name that it is given. */
function expand(tree) {
  const [imports, prefixes] = [[], []];
  let path = [];
  for (const [token, alias] of `${tree},`.matchAll(/as\s+(\w+)|[\w*]+|[{},]/g)) {
    if (token === "{") prefixes.push(path.splice(0));
    else if (!alias && !",}".includes(token)) path.push(token);
    else if (path.length > 0) {
      const whole = [...prefixes.flat(), ...path].filter((it, n) => n === 0 || it !== "self");
      imports.push({ path: whole, name: alias ?? whole.at(-1) });
      path = [];
    }
    if (token === "}") prefixes.pop();
  }
  return imports;
}

/** A file's module, with its descendants. Unit tests, which end a file, are left out. */
function readModule(file, name, parent) {
  const text = readFileSync(file, "utf8");
  const [code] = text.replace(COMMENT_OR_LITERAL, "").split("#[cfg(test)]");
  const body = code.replace(USE, "");
  const module = {
    name,
    parent,
    children: new Map(),
    defines: new Set([...body.matchAll(DEFINITION)].map((it) => it[1])),
    imports: [...code.matchAll(USE)].flatMap(([, isExport, tree]) =>
      expand(tree).map((it) => ({ ...it, isExport })),
    ),
    paths: [...body.matchAll(/\w+(?:::\w+)*/g)].map(([path]) => path.split("::")),
  };
  const ownsFolder = !parent || basename(file) === "mod.rs";
  const folder = ownsFolder ? dirname(file) : file.replace(/\.rs$/, "");
  for (const [, child] of body.matchAll(/\bmod (\w+);/g)) {
    const given = text.match(`#\\[path = "(.+)"\\]\\s+mod ${child};`)?.[1];
    const source = given
      ? [join(dirname(file), given)]
      : [`${child}.rs`, `${child}/mod.rs`].map((it) => join(folder, it));
    module.children.set(child, readModule(source.find(existsSync), `${name}::${child}`, module));
  }
  return module;
}

/** The module that defines what a path names, through any re-exports; none for another crate's. */
function resolve(module, [first, ...rest], asking = []) {
  if (first === undefined || first === "*") return module;
  if (first === "self") return resolve(module, rest, asking);
  if (first === "super") return resolve(module.parent ?? module, rest, asking);
  if (first === "crate") {
    return module.parent ? resolve(module.parent, [first, ...rest], asking) : resolve(module, rest);
  }
  if (module.children.has(first)) return resolve(module.children.get(first), rest, asking);
  const named = module.imports.find((it) => it.name === first && !asking.includes(it));
  if (named) return resolve(module, [...named.path, ...rest], [...asking, named]);
  if (module.defines.has(first)) return module;
  return module.imports
    .filter((it) => it.name === "*" && it.isExport && !asking.includes(it))
    .map((it) => resolve(module, [...it.path.slice(0, -1), first], [...asking, it]))
    .find(Boolean);
}

const descendants = (module) => [module, ...[...module.children.values()].flatMap(descendants)];
const ancestry = (module) => (module ? [...ancestry(module.parent), module] : []);

/**
 * A map from each module's name to the names of those that it uses. A use that crosses from one
 * folder to another also counts between the folders, under names that end in `::*`.
 */
export function moduleGraph(rootFile) {
  const graph = new Map();
  const add = (from, to) => graph.set(from, (graph.get(from) ?? new Set()).add(to));
  for (const module of descendants(readModule(rootFile, "crate"))) {
    const imported = module.imports.filter((it) => !it.isExport).map((it) => it.path);
    const exported = module.imports.filter((it) => it.isExport).map((it) => it.name);
    const written = module.paths.filter((path) => path.length > 1 || exported.includes(path[0]));
    for (const path of [...imported, ...written]) {
      const used = resolve(module, path);
      if (!used || used === module) continue;
      add(module.name, used.name);
      const [own, other] = [module, used].map(ancestry);
      const fork = own.findIndex((it, depth) => it !== other[depth]);
      if (other[fork]) add(`${own[fork].name}::*`, `${other[fork].name}::*`);
    }
  }
  return graph;
}

/** At least one cycle of each tangle in a graph, as `a → b → a`. */
export function cyclesOf(graph) {
  const [cycles, finished] = [[], new Set()];
  const visit = (node, trail) => {
    if (trail.includes(node)) cycles.push([...trail.slice(trail.indexOf(node)), node].join(" → "));
    else if (!finished.has(node)) {
      for (const next of graph.get(node) ?? []) visit(next, [...trail, node]);
      finished.add(node);
    }
  };
  for (const node of graph.keys()) visit(node, []);
  return cycles;
}
