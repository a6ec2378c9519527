import type { FunctionComponent } from "preact";
import { Pending } from "./controls.tsx";
import { useLoaded } from "./hooks.ts";

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<FunctionComponent<Props>>) {
  let known: FunctionComponent<Props> | undefined;
  return (props: Props) => {
    const { error } = useLoaded(async () => {
      known = await load();
    }, []);
    const Loaded = known;
    if (Loaded) return <Loaded {...props} />;
    // A browser never fetches a module twice, and drafts survive a reload.
    const failure = error && new Error("this part of the page did not load");
    return <Pending error={failure} retry={() => location.reload()} />;
  };
}
