// What a column's heading says that it holds.

import { searchable } from "../../ui/format.ts";

/** A `unit` is a flat or a lot, which names a member where nothing else does. */
export type Holds = "name" | "first" | "last" | "unit" | "email" | "weight" | "role" | "ignored";

export const EMAIL = /[^\s<>(),;:"@]{1,64}@[^\s<>(),;:"@.]+(?:\.[^\s<>(),;:"@.]+)+/;

const KINDS_OF_MEMBER =
  "members?|owners?|(share|lease)holders?|residents?|voters?|participants?|attendees?|person|mitglied|membre";

/** Each is a pattern for a whole heading, without its case, accents and punctuation. */
const HEADINGS: Record<Exclude<Holds, "ignored">, string[]> = {
  first: [
    "(first|given|christian|fore) ?names?",
    "first|vorname|prenom|voornaam|fornamn|fornavn|etunimi|imie",
  ],
  last: [
    "(last|family|sur) ?name",
    "last|nachname|familienname|nom de famille|apellidos?|achternaam|cognome|sobrenome",
    "efternamn|etternavn|sukunimi|nazwisko",
  ],
  name: [
    "((full|display|contact|members?|owners?|voters?|your) )?names?( of \\w+)?",
    KINDS_OF_MEMBER,
    "nom( complet)?|nombre( completo)?|naam|namn|navn|nome|nimi",
  ],
  unit: ["(flat|unit|apartment|apt|lot|plot|wohnung)( no| nr| number)?"],
  email: [
    "(your )?(e ?mail|mail|courriel|correo|e ?post)( 1)?( ?(address|adresse|adres|value|electronico))?",
  ],
  weight: [
    "((no|number) of |voting |vote )?(shares?|votes|weight)( held| owned| ordinary)?|shareholding",
    "(unit )?entitlement|stimmen|anteile|tantiemes|voix|votos",
  ],
  role: ["role"],
};

const PATTERNS = Object.entries(HEADINGS).map(
  ([holds, patterns]) => [holds as Holds, new RegExp(`^(${patterns.join("|")})$`)] as const,
);

/** Such a word can head a column of names, but can also be what someone in a row is. */
export function isKindOfMember(cell: string) {
  return new RegExp(`^(${KINDS_OF_MEMBER})$`).test(searchable(cell));
}

export function speaksOfVotes(heading: string) {
  return /share|vot|weight|stimm|anteil|parts/.test(searchable(heading));
}

export function roleOf(heading: string): Holds {
  const words = searchable(heading)
    .replace(/['’]/g, "")
    .replace(/[^\p{L}\d]+/gu, " ")
    .trim();
  return PATTERNS.find(([, pattern]) => pattern.test(words))?.[0] ?? "ignored";
}
