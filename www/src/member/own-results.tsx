import { useState } from "preact/hooks";
import { Results } from "../room/results.tsx";
import { Counted } from "./counted.tsx";
import { useSeat } from "./seat.ts";
import { unchecked } from "./sent.ts";

/** The results, each with what became of the seat's own response. */
export function OwnResults() {
  const { seat, kept } = useSeat();
  const [pinned] = useState(() => unchecked(kept));
  return (
    <Results
      own={(receipt) => <Counted receipt={receipt} />}
      pinned={pinned}
      isOrganiser={seat.is_organiser}
    />
  );
}
