// The verifier's page.

import { useRef, useState } from "preact/hooks";
import type { Progress } from "quorate";
import type { Report } from "../checker/report.ts";
import { Thread } from "../checker/thread.ts";
import { Holder } from "../checker/threads.ts";
import type { VerifierTasks } from "../checker/verifier-tasks.ts";
import { Recounting } from "../result/progress.tsx";
import { Disclosure } from "../ui/controls.tsx";
import { accessIn } from "../ui/credential.ts";
import { useDrop } from "../ui/drop.ts";
import { FileButton, TextField } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { mount } from "../ui/mount.ts";
import { Problem, statusOf } from "../ui/problem.tsx";
import { Findings } from "./findings.tsx";
import { rehearse } from "./rehearsal.tsx";

// Laying out more than this in a text box would freeze the page.
const LONGEST_PASTE_SHOWN = 20_000;

/** The second is larger, and loads only for a record that the first leaves to it. */
const THREADS = ["./verifier-thread.js", "./paged-verifier-thread.js"].map(
  (script) => new Thread<VerifierTasks>(script),
);

interface Result {
  report?: Report;
  /** The one that holds what the report is of. */
  thread?: Thread<VerifierTasks>;
  error?: unknown;
  isBusy?: boolean;
  progress?: Progress;
}

function Verifier() {
  const [source, setSource] = useState<string | File>("");
  const [keys, setKeys] = useState("");
  /** Undefined until a room has asked for one. */
  const [secret, setSecret] = useState<string>();
  const [result, setResult] = useState<Result>({});
  /** Counts changes to the form, so that a check of what it held earlier is not shown. */
  const edits = useRef(0);
  const loaded = useLoaded(async () => {
    await THREADS[0].start();
    rehearse(THREADS[0]);
    return true;
  }, []);

  function clear() {
    edits.current++;
    setResult({});
  }

  function hold(next: string | File) {
    setSource(next);
    // A credential that was entered for one room must not be sent to the next.
    setSecret(undefined);
    clear();
  }

  async function verify(given: string | File) {
    const turn = ++edits.current;
    setResult({ isBusy: true });
    try {
      const input = typeof given === "string" ? given.trim() : given;
      if (!input) throw new Error("paste a room’s URL or a receipt, or choose a file");
      const access = secret ? accessIn(secret) : {};
      const onProgress = (progress: Progress) => {
        if (turn === edits.current) setResult({ isBusy: true, progress });
      };
      for (const thread of THREADS) {
        const report = await thread.ask("verify", input, access, keys.trim(), onProgress);
        if (turn !== edits.current) return;
        if (report !== "has pages") return setResult({ report, thread });
      }
    } catch (error) {
      if (turn !== edits.current) return;
      const isFirstRefusal = [401, 403].includes(statusOf(error)) && !secret;
      if (isFirstRefusal) setSecret("");
      setResult({
        error: isFirstRefusal ? "this room needs a member’s token or its password" : error,
      });
    }
  }

  function take(file: File) {
    hold(file);
    verify(file);
  }

  function onPaste(event: ClipboardEvent) {
    const text = event.clipboardData?.getData("text") ?? "";
    if (text.length <= LONGEST_PASTE_SHOWN) return;
    event.preventDefault();
    take(new File([text], `Pasted text, ${counted(text.length, "character")}`));
  }

  function onSubmit(event: Event) {
    event.preventDefault();
    verify(source);
  }

  const [isHovering, isLoading] = [useDrop(take), !loaded.value && !loaded.error];
  const { report, thread = THREADS[0] } = result;
  const isFile = source instanceof File;
  return (
    <Holder.Provider value={thread}>
      <form class={isHovering ? "card stack dropping" : "card stack"} onSubmit={onSubmit}>
        <div class="field">
          <label for="source">Room URL, receipt or record</label>
          <textarea
            id="source"
            class="code"
            rows={4}
            spellcheck={false}
            autocapitalize="off"
            autocomplete="off"
            aria-describedby="source-hint"
            placeholder={
              isFile
                ? `${source.name}\nType here to check something else.`
                : "https://host.example/r/…"
            }
            value={isFile ? "" : source}
            onInput={(event) => hold(event.currentTarget.value)}
            onPaste={onPaste}
          />
          <p id="source-hint" class="hint">
            Paste a room’s link, a receipt, the body of <code>/outcome</code> or the output of{" "}
            <code>grp outcome --json</code>. Or drop a file, such as minutes, anywhere on this page.
          </p>
        </div>
        {secret !== undefined && (
          <TextField type="password" label="Token or password" value={secret} set={setSecret} />
        )}
        <Disclosure summary="Use keys that I already have">
          <TextField
            label="Public keys"
            hint="A JWKS, or a saved copy of a host’s /.well-known/grp.json. Left empty, the keys are fetched from the host that the receipts name."
            rows={3}
            spellcheck={false}
            value={keys}
            set={(text) => {
              setKeys(text);
              clear();
            }}
          />
        </Disclosure>
        <div class="row">
          <button id="verify" type="submit" class="button primary" disabled={isLoading}>
            Verify
          </button>
          <FileButton id="file" label="Choose a file" take={take} />
          <span class="hint" role="status">
            {isLoading ? "Loading the verifier…" : result.isBusy && "Verifying…"}
          </span>
          {result.progress && <Recounting {...result.progress} />}
        </div>
        <Problem id="problem" error={edits.current === 0 ? loaded.error : result.error} />
      </form>
      {report && <Findings report={report} thread={thread} />}
    </Holder.Provider>
  );
}

mount(<Verifier />);
