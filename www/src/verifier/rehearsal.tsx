// A browser compiles code and loads fonts at their first use, which takes longer than verifying a
// small record. So the page goes through a sample while it waits for the reader's.

import { render } from "preact";
import type { Thread } from "../checker/thread.ts";
import { Holder } from "../checker/threads.ts";
import type { VerifierTasks } from "../checker/verifier-tasks.ts";
import { Receipts, Verdicts } from "./findings.tsx";

/** The sample comes and goes within one task, so it is never painted or announced. */
export async function rehearse(thread: Thread<VerifierTasks>) {
  const report = await thread.ask("verifySample");
  const stage = document.body.appendChild(document.createElement("div"));
  try {
    render(
      <Holder.Provider value={thread}>
        <Verdicts report={report} thread={thread} />
        <Receipts report={report} />
      </Holder.Provider>,
      stage,
    );
    // Measuring lays it out, which loads its fonts.
    stage.getBoundingClientRect();
  } finally {
    render(null, stage);
    stage.remove();
  }
}
