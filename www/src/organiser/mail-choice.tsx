// Whether the host is to mail a list's links.

import { CheckField } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { type List, membersOf } from "./list/list.ts";

export const addressesIn = (list: List | undefined) =>
  membersOf(list).filter((it) => it.email).length;

/** Nothing, for a list with no address. */
export function MailChoice(props: {
  list: List | undefined;
  value: boolean;
  set(value: boolean): void;
}) {
  const { list, ...choice } = props;
  const without = membersOf(list).length - addressesIn(list);
  if (addressesIn(list) === 0) return null;
  const rest =
    without > 0 ? ` You hand out the links of ${counted(without, "member")} with no address.` : "";
  const hint = `The host also sends a reminder and the result. You never see those links, so nobody has to trust you with them.${rest}`;
  return <CheckField label="Email members their links" hint={hint} {...choice} />;
}
