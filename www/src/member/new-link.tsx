// Asking the host to mail a new personal link.

import { useState } from "preact/hooks";
import { Client } from "../room/client.ts";
import { Disclosure } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { useAction, useLoaded } from "../ui/hooks.ts";
import { discover, sendsMail } from "../ui/host.ts";
import { Problem } from "../ui/problem.tsx";

/** Nothing, on a host that sends no mail. */
export function NewLink({ slug }: { slug: string }) {
  const { value: host } = useLoaded(discover, []);
  if (!sendsMail(host)) return null;
  return (
    <Disclosure summary="I was invited by email, and need a new link">
      <Asking slug={slug} />
    </Disclosure>
  );
}

function Asking({ slug }: { slug: string }) {
  const [email, setEmail] = useState("");
  const [askedFor, setAskedFor] = useState<string>();
  const { submit, error, isBusy } = useAction();
  const ask = submit(async () => {
    setAskedFor(undefined);
    await new Client(slug).requestLink(email);
    setAskedFor(email);
  });
  return (
    <form class="stack" onSubmit={ask}>
      <TextField
        type="email"
        label="Your email address"
        autocomplete="email"
        required
        value={email}
        set={setEmail}
      />
      <Problem error={error} />
      <p class="notice verified" role="status">
        {askedFor &&
          `If ${askedFor} was invited to this room, a link is on its way. Only the newest works, and you can ask three times a day.`}
      </p>
      <button type="submit" class="button" aria-busy={isBusy}>
        Send me a new link
      </button>
    </form>
  );
}
