// The parts whose libraries load only when they are shown.

import { lazy } from "../ui/lazy.tsx";

export const ListField = lazy(async () => (await import("./list/list-field.tsx")).ListField);
export const QrCode = lazy(async () => (await import("../ui/qr.tsx")).QrCode);
